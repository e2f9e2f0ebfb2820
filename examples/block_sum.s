; Each workgroup adds up 256 floats: with DPP inside each wave, then through LDS.
; It has two faults, each marked, and --fix repairs both.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
    .text
    .globl block_sum
    .p2align 8
    .type block_sum,@function
block_sum:
    s_load_dwordx4 s[4:7], s[0:1], 0x0      ; values, sums
    v_lshl_add_u32 v1, s2, 8, v0
    v_lshlrev_b32 v1, 2, v1
    s_waitcnt lgkmcnt(0)
    global_load_dword v2, v1, s[4:5]
    v_lshrrev_b32 v3, 6, v0
    v_lshlrev_b32 v3, 2, v3                 ; the wave's slot in LDS
    v_and_b32 v1, 63, v0
    s_waitcnt vmcnt(0)

    ; The wave's sum ends up in lane 63.
    v_add_f32_dpp v2, v2, v2 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
    s_nop 1
    v_add_f32_dpp v2, v2, v2 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
    s_nop 1
    v_add_f32_dpp v2, v2, v2 row_shr:4 row_mask:0xf bank_mask:0xf bound_ctrl:1
    s_nop 1
    v_add_f32_dpp v2, v2, v2 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
    s_nop 1
    v_add_f32_dpp v2, v2, v2 row_bcast:15 row_mask:0xa bank_mask:0xf
    v_cmp_eq_u32 vcc, 63, v1
    ; Fault (hazard): the compare is one wait state, and DPP needs two.
    v_add_f32_dpp v2, v2, v2 row_bcast:31 row_mask:0xc bank_mask:0xf

    s_and_saveexec_b64 s[8:9], vcc
    ds_write_b32 v3, v2
    s_mov_b64 exec, s[8:9]
    ; Fault (barrier): s_barrier does not wait for the write.
    s_barrier

    ; The first work-item adds up the four slots.
    v_cmp_eq_u32 vcc, 0, v0
    s_and_b64 exec, exec, vcc
    s_cbranch_execz .Ldone
    ds_read_b128 v[4:7], v0
    v_lshlrev_b32_e64 v1, 2, s2
    s_waitcnt lgkmcnt(0)
    v_add_f32 v4, v4, v5
    v_add_f32 v6, v6, v7
    v_add_f32 v4, v4, v6
    global_store_dword v1, v4, s[6:7]
.Ldone:
    s_endpgm
.Lend:
    .size block_sum, .Lend - block_sum

    .rodata
    .p2align 6
    .amdhsa_kernel block_sum
        .amdhsa_group_segment_fixed_size 16
        .amdhsa_kernarg_size 16
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_x 1
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 10
        .amdhsa_accum_offset 8
    .end_amdhsa_kernel

    .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: block_sum
    .symbol: block_sum.kd
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 16
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .vgpr_count: 8
    .sgpr_count: 16
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: values, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: sums, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
...
    .end_amdgpu_metadata
