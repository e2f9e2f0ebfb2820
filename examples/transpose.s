; Transposes a square matrix of floats, one 16 x 16 tile for each workgroup.
; Its one fault costs time only. Moving data is the author's choice, so there is no fix.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx950"
    .text
    .globl transpose
    .p2align 8
    .type transpose,@function
transpose:
    s_load_dwordx4 s[4:7], s[0:1], 0x0      ; source, destination
    s_load_dword s8, s[0:1], 0x10           ; side
    v_and_b32 v1, 15, v0                    ; column
    v_lshrrev_b32 v2, 4, v0                 ; row
    v_lshl_add_u32 v3, s2, 4, v1
    v_lshl_add_u32 v4, s3, 4, v2
    v_lshl_add_u32 v5, s3, 4, v1
    v_lshl_add_u32 v6, s2, 4, v2
    s_waitcnt lgkmcnt(0)
    v_mad_u32_u24 v3, v4, s8, v3
    v_lshlrev_b32 v3, 2, v3                 ; where the element comes from
    global_load_dword v7, v3, s[4:5]
    v_mad_u32_u24 v5, v6, s8, v5
    v_lshlrev_b32 v5, 2, v5                 ; where its mirror image goes

    v_lshlrev_b32 v3, 2, v0                 ; tile[row][column]
    v_lshl_add_u32 v4, v1, 4, v2
    v_lshlrev_b32 v4, 2, v4                 ; tile[column][row]
    s_waitcnt vmcnt(0)
    ds_write_b32 v3, v7
    s_waitcnt lgkmcnt(0)
    s_barrier
    ; Fault (lds): rows are 64 bytes apart, so a column lies in few banks.
    ds_read_b32 v7, v4
    s_waitcnt lgkmcnt(0)
    global_store_dword v5, v7, s[6:7]
    s_endpgm
.Lend:
    .size transpose, .Lend - transpose

    .rodata
    .p2align 6
    .amdhsa_kernel transpose
        .amdhsa_group_segment_fixed_size 1024
        .amdhsa_kernarg_size 20
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_x 1
        .amdhsa_system_sgpr_workgroup_id_y 1
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 9
        .amdhsa_accum_offset 8
    .end_amdhsa_kernel

    .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: transpose
    .symbol: transpose.kd
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .vgpr_count: 8
    .sgpr_count: 15
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: source, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: destination, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: side, .offset: 16, .size: 4, .value_kind: by_value }
...
    .end_amdgpu_metadata
