; C = alpha * A * transpose(B), for row-major f16 A (m x k) and B (n x k), and f32 C.
; A workgroup of four waves makes a 32 x 32 tile of C; k is a positive multiple of 16.
; This is gemm.s without its faults.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    .text
    .globl gemm
    .p2align 8
    .type gemm,@function
gemm:
    s_load_dwordx4 s[4:7], s[0:1], 0x0      ; a, b
    s_load_dwordx2 s[8:9], s[0:1], 0x10     ; c
    s_load_dwordx2 s[10:11], s[0:1], 0x18   ; n, k
    s_load_dword s12, s[0:1], 0x20          ; alpha
    s_lshl_b32 s2, s2, 5                    ; the tile's first column
    s_lshl_b32 s3, s3, 5                    ; and first row

    ; Each work-item copies one dword of each 32 x 16 tile. A row takes 32 bytes of LDS.
    ; The swizzle XORs a row's four 8-byte columns with (row / 4) % 4.
    v_lshrrev_b32 v1, 3, v0                 ; row
    v_and_b32 v2, 7, v0
    v_lshlrev_b32 v2, 2, v2                 ; byte in the row
    v_bfe_u32 v3, v1, 2, 2
    v_lshlrev_b32 v3, 3, v3
    v_xor_b32 v3, v3, v2
    v_lshl_add_u32 v4, v1, 5, v3            ; where A goes
    v_lshl_add_u32 v5, v1, 5, v3            ; where B goes
    s_waitcnt lgkmcnt(0)
    s_lshl_b32 s13, s11, 1                  ; bytes in a row of A or B
    v_add_u32 v6, s3, v1
    v_add_u32 v7, s2, v1
    v_mad_u32_u24 v6, v6, s13, v2           ; where A comes from
    v_mad_u32_u24 v7, v7, s13, v2           ; where B comes from

    ; Each wave owns a 16 x 16 quarter. A lane supplies four halves of row (lane % 16).
    v_and_b32 v1, 15, v0
    v_bfe_u32 v2, v0, 4, 2                  ; lane / 16
    v_bfe_u32 v3, v0, 2, 2
    v_xor_b32 v3, v3, v2                    ; the same, swizzled
    v_bfe_u32 v10, v0, 7, 1                 ; the wave's row
    v_bfe_u32 v11, v0, 6, 1                 ; and column
    v_lshl_add_u32 v8, v10, 4, v1
    v_lshl_add_u32 v11, v11, 4, v1
    v_lshlrev_b32 v8, 5, v8
    v_lshlrev_b32 v9, 5, v11
    v_lshl_add_u32 v8, v3, 3, v8            ; A's fragment
    v_lshl_add_u32 v9, v3, 3, v9            ; B's fragment

    ; A lane's results are four rows of one column of C.
    v_lshl_add_u32 v10, v10, 4, s3
    v_lshl_add_u32 v10, v2, 2, v10
    v_add_u32 v11, s2, v11
    v_mad_u32_u24 v10, v10, s10, v11
    v_lshlrev_b32 v10, 2, v10
    s_lshl_b32 s10, s10, 2                  ; bytes in a row of C
    v_mov_b64 v[16:17], 0
    v_mov_b64 v[18:19], 0

.Lnext_tile:
    global_load_dword v1, v6, s[4:5]
    global_load_dword v2, v7, s[6:7]
    v_add_u32 v6, 32, v6
    v_add_u32 v7, 32, v7
    s_waitcnt vmcnt(1)
    ds_write_b32 v4, v1
    s_waitcnt vmcnt(0)
    ds_write_b32 v5, v2 offset:1024
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b64 v[12:13], v8
    ds_read_b64 v[14:15], v9 offset:1024
    s_sub_u32 s11, s11, 16
    s_cmp_lg_u32 s11, 0
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_mfma_f32_16x16x16_f16 v[16:19], v[12:13], v[14:15], v[16:19]
    s_cbranch_scc1 .Lnext_tile

    v_add_u32 v1, s10, v10
    v_add_u32 v2, s10, v1
    v_add_u32 v3, s10, v2
    s_nop 2
    v_mul_f32 v16, s12, v16
    v_mul_f32 v17, s12, v17
    v_mul_f32 v18, s12, v18
    v_mul_f32 v19, s12, v19
    global_store_dword v10, v16, s[8:9]
    global_store_dword v1, v17, s[8:9]
    global_store_dword v2, v18, s[8:9]
    global_store_dword v3, v19, s[8:9]
    s_endpgm
.Lend:
    .size gemm, .Lend - gemm

    .rodata
    .p2align 6
    .amdhsa_kernel gemm
        .amdhsa_group_segment_fixed_size 2048
        .amdhsa_kernarg_size 36
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_x 1
        .amdhsa_system_sgpr_workgroup_id_y 1
        .amdhsa_next_free_vgpr 20
        .amdhsa_next_free_sgpr 14
        .amdhsa_accum_offset 20
    .end_amdhsa_kernel

    .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: gemm
    .symbol: gemm.kd
    .kernarg_segment_size: 36
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 2048
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .vgpr_count: 20
    .sgpr_count: 20
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: columns, .offset: 24, .size: 4, .value_kind: by_value }
      - { .name: depth, .offset: 28, .size: 4, .value_kind: by_value }
      - { .name: alpha, .offset: 32, .size: 4, .value_kind: by_value }
...
    .end_amdgpu_metadata
