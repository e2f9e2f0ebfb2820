; A seed that has one of everything that the text reader knows. It is not meant to run.
; asmlint: target=gfx942 workgroup-size=64,2 wave-size=64
; asmlint: ignore-file=perf -- a reason
.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.include "seed.inc"
.set PITCH, (32 + 1) * 4 << 0
.equiv FIRST, max(2, 'a' - 96) % 7
count = 0
.macro load to:req, from=0, rest:vararg
  ds_read_b32 v[\to], v[\from+1] offset:PITCH*\+ \rest
  .ifnb \rest
    .exitm
  .elseif \to > 3 && !0
skip\@\():
  .else
    s_nop 0 ; asmlint: ignore=hazard
  .endif
.endm
.text
.globl k
.p2align 8
.type k,@function
k: /* a block
      comment */
  s_load_dwordx2 s[4:5], s[0:1], 0x0 // asmlint: assume s4=128, s5=PITCH
  v_lshlrev_b32 v1, 2, v0
  .rept 2
    load FIRST+count
    .set count, count + 1
  .endr
  .irp n, 4, 5
    load from=0, to=\n
  .endr
  .irpc c, 67
    v_mov_b32 v\c, LATE
  .endr
  .altmacro
  load %(count+6), <0>
  .noaltmacro
  .purgem load
  ; asmlint: disable=waitcnt
1: s_waitcnt vmcnt(0) & lgkmcnt(0)
  ; asmlint: enable=waitcnt
  .ifc a, a
    v_fma_f32 v2, -|v3|, abs(v4), 1.0 clamp mul:2
  .endif
  .ifdef PITCH
    v_mov_b32_dpp v2, v3 quad_perm:[0,1,2,3] row_mask:0xf bound_ctrl:1
  .endif
  .if .amdgcn.gfx_generation_number == 9
    v_pk_add_f16 v2, v3, v4 op_sel:[0,1]
  .endif
  v_add_u32_sdwa v2, sext(v3), v4 dst_sel:WORD_1
  ds_swizzle_b32 v2, v3 offset:swizzle(BITMASK_PERM, "01pi0")
  s_getreg_b32 s6, hwreg(HW_REG_MODE, 0, 4)
  s_sendmsg sendmsg(MSG_INTERRUPT)
  tbuffer_load_format_x v2, off, [s8,s9,s10,s11], 0 format:[BUF_DATA_FORMAT_32]
  s_getpc_b64 s[6:7]
  s_add_u32 s6, s6, table@rel32@lo+4
  s_cbranch_scc1 1b
  s_cbranch_vccz 1
  .fill 1, 4, 0xbf800000
  .space 4
  .balign 16, 0, 8
  s_endpgm
.size k, .-k
.set LATE, 5
.pushsection .rodata, 1, "a"
table: .long 1, LATE
  .ascii "a\x00\n"
.popsection
.subsection 2
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 12
  .amdhsa_group_segment_fixed_size 1024
  .amdhsa_kernarg_size 8
  .amdhsa_user_sgpr_count 2
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_kernarg_preload_length 0
  .amdhsa_system_vgpr_workitem_id 1
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 12
    .max_flat_workgroup_size: 128
    .reqd_workgroup_size: [64, 2, 1]
    .args:
      - &first {.name: data, .offset: 0, .size: 8, .value_kind: global_buffer}
...
.end_amdgpu_metadata
