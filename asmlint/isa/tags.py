"""Every tag that an instruction can have. Tables and analyses name instructions by these.

Besides the tags here, an instruction has its opcode and its traits in the instruction table
(`valu`, `mfma`, `ds`, `load` and so on). Code outside `isa/` names no opcode, but a tag.
"""

from collections import defaultdict
from functools import cache

from asmlint.isa.renamed import gfx9_name

_LOW_OF_24 = "v_mul_u32_u24 v_mul_i32_i24 v_mad_u32_u24 v_mad_i32_i24"
_LOW_OF_32 = "v_mul_lo_u32 s_mul_i32 s_mulk_i32 v_mad_u32"
# Tags for groups of opcodes, by either their own names or those of gfx9. A `*` at the start or the
# end of a name stands for any characters.
OPCODE_TAGS = {
    # Doing nothing, and waiting.
    "nop": "s_nop",
    "vector_nop": "v_nop",
    "padding": "s_nop s_code_end",
    "any_wait": "s_wait*",
    "combined_wait": "s_waitcnt",  # with a field for each counter
    "dependency_wait": "s_waitcnt_depctr",
    "starts_clause": "s_clause",
    "delays_alu": "s_delay_alu",
    "sleeps": "s_sleep*",
    "timing_hint": "s_setprio s_sleep v_nop",  # they change nothing else
    "sets_priority": "s_setprio",
    # They change nothing that a kernel can see.
    "inert": "s_icache_inv s_gl1_inv s_prefetch_* s_buffer_prefetch_data "
    "s_set_inst_prefetch_distance "
    "s_version s_ttracedata* s_incperflevel s_decperflevel s_wakeup s_sleep_var ds_nop v_clrexcp",
    "scale_prefix": "v_mfma_ld_scale_b32 v_wmma_ld_scale_paired_b32 v_wmma_ld_scale16_paired_b64",
    # Barriers, and other ways in which a wave is seen from outside.
    "whole_barrier": "s_barrier",
    "barrier_signal": "s_barrier_signal s_barrier_signal_isfirst",
    "plain_signal": "s_barrier_signal",
    "tells_first": "s_barrier_signal_isfirst",
    "barrier_wait": "s_barrier_wait",
    "barrier_membership": "s_barrier_init s_barrier_join s_barrier_leave",
    "barrier_init": "s_barrier_init",
    "barrier_leave": "s_barrier_leave",
    "barrier_in_lds": "ds_atomic_barrier_arrive_rtn_b64 ds_atomic_async_barrier_arrive_b64",
    "message": "s_sendmsg*",
    "signal": "s_barrier* s_sendmsg* s_memtime s_memrealtime s_sethalt s_wakeup*",
    # Memory.
    "scalar_load": "s_load_*",
    "pointer_load": "s_load_dwordx2",
    "from_lds": "buffer_store_lds_dword global_store_async_from_lds_* tensor_store_from_lds",
    "cache_invalidate": "buffer_inv* buffer_wbinvl1* buffer_gl0_inv buffer_gl1_inv",  # not counted
    "counted_invalidate": "global_inv",
    "cache_control": "buffer_inv* buffer_wb* buffer_gl* global_inv global_wb* s_dcache_*",
    "invalidates": "buffer_inv* buffer_wbinvl1* buffer_gl0_inv buffer_gl1_inv global_inv "
    "global_wbinv s_dcache_inv*",
    "follows_barriers": "buffer_gl0_inv global_inv",  # in compiled code, for the workgroup
    "writes_back": "buffer_wbl2 global_wb global_wbinv",
    "multicast": "cluster_load_*",
    "bvh": "image_bvh*",
    "msaa_load": "image_msaa_load",
    "d16": "*_d16*",
    "d16_high": "*_d16_hi*",
    "formatted": "*format*",
    "adds_lane": "*_addtid_*",
    "swizzle": "ds_swizzle_b32",
    "lds_permute": "ds_permute* ds_bpermute*",
    # Hardware registers and modes.
    "getreg": "s_getreg_b32",
    "setreg": "s_setreg_b32 s_setreg_imm32_b32",
    "setreg_constant": "s_setreg_imm32_b32",
    "sets_window": "s_set_vgpr_msb",
    "vskip_switch": "s_setvskip",
    "indexing_on": "s_set_gpr_idx_on",
    "indexing_mode": "s_set_gpr_idx_on s_set_gpr_idx_mode",
    "indexing_index": "s_set_gpr_idx_idx",
    "indexing_off": "s_set_gpr_idx_off",
    "indexes": "s_set_gpr_idx_on s_movrel* v_movrel* v_swaprel*",
    "writes_anywhere": "s_set_gpr_idx_on s_movreld*",
    # Its result can differ between waves even when its inputs do not.
    "varies_by_wave": "s_getreg_b32 s_memtime s_memrealtime s_barrier_signal_isfirst "
    "s_barrier_leave s_get_barrier_state s_sendmsg_rtn_* s_get_shader_cycles_u64 "
    "s_get_waveid_in_workgroup s_scratch_load_*",
    # Jumps, and the arithmetic by which their addresses are computed.
    "plain_branch": "s_branch",
    "gets_pc": "s_getpc_b64",
    "sets_pc": "s_setpc_b64",
    "adds_to_pc": "s_add_pc_i64",
    "scalar_move": "s_mov_b32 s_mov_b64",
    "scalar_select": "s_cmov_b* s_cselect_b*",
    "scalar_add": "s_add_u32 s_add_i32 s_addk_i32 s_add_nc_u64",
    "signed_add": "s_add_i32",
    "scalar_subtract": "s_sub_u32 s_sub_i32",
    "scalar_or": "s_or_b32 s_or_b64",
    "merges_masks": "s_andn2_b32 s_andn2_b64 s_or_b32 s_or_b64 s_orn2_b32 s_orn2_b64",
    "saves_exec": "*_saveexec_b32 *_saveexec_b64",
    "widens_exec": "s_or_saveexec_*",
    "scalar_absolute": "s_abs_i32",
    "short_move": "s_movk_i32",
    "keeps_address": "v_mov_* v_pk_mov_* v_writelane_* v_cndmask_* v_cmp* s_cmp*",  # as it is
    # Additions of 32 bits, by what they do with a carry.
    "gives_carry": "s_add_u32 s_sub_u32 v_add_co_u32 v_sub_co_u32 v_subrev_co_u32",
    "takes_carry": "s_addc_u32 s_subb_u32 v_addc_co_u32 v_subb_co_u32 v_subbrev_co_u32",
    "gives_overflow": "s_add_i32 s_sub_i32 s_addk_i32",  # SCC is no carry
    "drops_carry": "v_add_u32 v_sub_u32 v_subrev_u32 v_add_i32 v_sub_i32 v_add3_u32 "
    "v_lshl_add_u32 v_mad_u32_u24",
    "subtracts": "s_sub* v_sub*",
    # What becomes of a pointer.
    "copies": "s_mov_b32 s_mov_b64 v_mov_b32 v_mov_b64 v_readfirstlane_b32 v_accvgpr_*",
    "keeps_pointer": "s_add* s_sub* v_add_* v_addc_* v_sub* v_add3_u32 s_and_b* s_andn2_b* s_or_b* "
    "v_and_b32 v_or_b32 v_or3_b32 s_cselect_* v_cndmask_b32",
    "multiplies_and_adds": "v_mad_u64_u32 v_mad_i64_i32 v_mad_u32_u24 v_mad_i32_i24 v_mad_u32 "
    "v_mad_nc_u64_u32 v_mad_nc_i64_i32",
    "shifts_and_adds": "v_lshl_add_u32 v_lshl_add_u64 v_lshl_or_b32",
    "scales": "s_mul_* s_mulk_i32 v_mul_* s_lshl_b* v_lshlrev_* v_add_lshl_u32",
    "shifts_left": "s_lshl_b* v_lshlrev_* v_add_lshl_u32",
    "extends_sign": "s_ashr_i32 v_ashrrev_i32",
    # The halves of a product, and the bits that they take from each factor.
    "low_of_24": _LOW_OF_24,
    "low_of_32": _LOW_OF_32,
    "low_product": f"{_LOW_OF_24} {_LOW_OF_32}",
    "high_of_24": "v_mul_hi_u32_u24 v_mul_hi_i32_i24",
    "high_of_32": "v_mul_hi_u32 v_mul_hi_i32 s_mul_hi_u32 s_mul_hi_i32",
    "multiplies_matrices": "v_mfma_f* v_mfma_i* v_mfma_scale_* v_smfmac_* v_wmma_f* v_wmma_bf* "
    "v_wmma_i* v_wmma_scale* v_swmmac_*",
    "from_f16": "*_f16 *x4f16 *x8f16 *x16f16",
    "from_bf16": "*bf16 *bf16_1k",
    "reads_accumulator": "v_accvgpr_read*",
    "reversed_shift": "v_lshlrev_b32 v_lshrrev_b32",
    "gives_f32": "v_add_f32 v_mul_f32 v_fma_f32 v_fmac_f32 v_mac_f32 v_max_f32 v_pk_add_f32 "
    "v_pk_mul_f32 v_pk_fma_f32 v_mfma_f32* v_wmma_f32*",
    "tests_equal": "s_cmp_eq_* s_cmpk_eq_*",
    "compares_and_swaps": "*_atomic_cmpswap*",
    "counts_down": "*_atomic_dec* *_atomic_sub*",
    # Lane masks.
    "narrows_exec": "s_and_saveexec_* v_cmpx_*",
    "keeps_lanes": "s_and_saveexec_* v_cmpx_* s_and_b32 s_and_b64 s_mov_b32 s_mov_b64",
    "scalar_and": "s_and_b32 s_and_b64 s_andn2_b32 s_andn2_b64",
    "skips_if_no_lane": "s_cbranch_execz",
    # Other arithmetic.
    "at_most": "v_cmp_le_u32 v_cmp_le_i32 v_cmpx_le_u32 v_cmpx_le_i32",  # src0, against src1
    "at_least": "v_cmp_ge_u32 v_cmp_ge_i32 v_cmpx_ge_u32 v_cmpx_ge_i32",
    "below": "v_cmp_lt_u32 v_cmp_lt_i32 v_cmpx_lt_u32 v_cmpx_lt_i32",
    "above": "v_cmp_gt_u32 v_cmp_gt_i32 v_cmpx_gt_u32 v_cmpx_gt_i32",
    "minimum": "v_min_u32 v_min_i32",
    "divides": "s_lshr_b32 s_ashr_i32",
    "tests_equality": "s_cmp_eq_* s_cmp_lg_* s_cmpk_eq_* s_cmpk_lg_* v_cmp_eq_* v_cmp_ne_*",
    "on_floats": "*_f16* *_bf16* *_f32* *_f64* v_accvgpr_read*",
    "float_arithmetic": "v_add_f* v_sub_f* v_mul_f* v_fma_f* v_fmac_f* v_mac_f* v_mad_f* "
    "v_pk_add_f* v_pk_mul_f* v_pk_fma_f*",
    "masks": "s_and_b32 v_and_b32",
    "scalar_compare": "s_cmp* s_bitcmp*",
    "vector_compare": "v_cmp*",
    "permlane": "v_permlane*",
    "reads_a_lane": "v_readlane_b32 v_readfirstlane_b32",
    "readlane": "v_readlane_b32",
    "indexed_move": "v_movrels_b32",
    # Its third source gives each lane a bit.
    "takes_mask": "*_cndmask_* v_addc_* v_subb* v_add_co_ci_* v_sub_co_ci_* v_subrev_co_ci_*",
    "dual_bitop": "v_bitop2_b32",
    "backward_permute": "ds_bpermute_b32 ds_bpermute_fi_b32",
    "fetches_inactive": "ds_bpermute_fi_b32",
    "forward_permute": "ds_permute_b32",
    "packed_move": "v_pk_mov_b32",
    "writelane": "v_writelane_b32",
    "wide_shift": "v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64",
    "extracts_field": "v_bfe_u32",
    "shifts_right": "v_lshrrev_b32",
    # They copy or merge bits, so compilers leave a source unset if its bits are not used.
    "passes_along": "*_mov* v_accvgpr* v_cndmask* s_cselect* s_cmov* v_writelane* v_bfi_b32 "
    "v_perm_b32 v_pack_* s_pack_* v_alignbit_b32 v_alignbyte_b32",
    # With one register for both sources, the result does not depend on what it holds.
    "cancels_itself": "*_xor_* *_sub_* *_subrev_* *_andn2_* *_cmp_eq_*",
    "dual_move": "v_dual_mov_b32",
    "dual_fmamk": "v_dual_fmamk_f32",
    # How a result is placed in its register. Measured with LLVM 22.
    "selects_byte": "v_cvt_sr_fp8_* v_cvt_sr_bf8_*",  # with op_sel[2] as well as op_sel[3]
    "always_partial": "v_cvt_scalef32_sr_pk_fp4_*",
    "low_by_default": "v_fma_mix* v_mad_mix* v_dot4_* v_dot8_*",  # op_sel_hi is 0 if left out
    # What takes the VALU longer.
    "packed_f32": "v_pk_add_f32 v_pk_mul_f32 v_pk_fma_f32",
    "on_f64": "*_f64",
    "multiplies_words": "v_mul_lo_u32 v_mul_hi_u32 v_mul_hi_i32 v_mad_u64_u32 v_mad_i64_i32",
    # The factors of a WMMA.
    "takes_iu4": "*_iu4",
    "takes_f16": "*_f16 *_bf16",
    "takes_fp8": "*_fp8 *_bf8",
    "takes_iu8": "*_iu8",
    "mixed": "*_f8f6f4",
    "wide_fp8": "*x128_fp8_* *x128_bf8_*",
    "wide_fp4": "*x128_f4",
}

# Tags that follow from the form or the operands. `program/decoding/tags.py` gives them.
OPERAND_TAGS = {
    "opaque": "data, or code that could not be read",
    "vmem": "any buffer, image, flat, global or scratch instruction",
    "buffer_to_lds": "`buffer_load ... lds`",
    "sampler": "an image instruction whose result comes by way of the sampler",
    "gds": "a DS instruction with the `gds` modifier",
    **dict.fromkeys(("to_pos", "to_param"), "an export of a position or a parameter"),
    "wide_store": "a store or atomic with more than 64 bits of data",
    "sgpr_offset": "such a store whose soffset is a register",
    "partial_write": "writes a part of a VGPR other than the lowest",
    "lowest_part": "SDWA that writes only the lowest byte or word",
    "packed_result": "VOP3P with `op_sel_hi[0]` set, which LLVM takes for a partial write",
    "keeps_half": "leaves the rest of its destination, without counting as a read in LLVM",
    "keeps_part": "DPP or a 16-bit result, which may leave some lanes or bits as they were",
    "dual": "a `v_dual` pair, which has the tags of both halves",
    **{f"passes_{n}": "a matrix instruction of so many passes" for n in (2, 4, 8, 16)},
    **{f"reads_{name}": "has it as an operand" for name in ("vccz", "execz", "lds_direct")},
    **dict.fromkeys(("gets_mode", "sets_vskip", "sets_trapsts"), "reads or writes those bits"),
}

_COUNTS = "vmcnt vscnt lgkmcnt expcnt loadcnt storecnt dscnt kmcnt samplecnt bvhcnt xcnt"
_FIELDS = "va_vdst va_sdst va_ssrc va_vcc sa_sdst vm_vsrc hold_cnt"
# Tags that take longer to work out, which only hazards, errata and timing can use.
# `program/decoding/rare_tags.py` gives them.
RARE_TAGS = {
    "waits": "any wait",
    "counter_wait": "a wait on counters",
    **{f"{name}_0": "a wait for 0 on it" for name in f"{_COUNTS} {_FIELDS}".split()},
    "s_waitcnt_0": "an `s_waitcnt` with every field 0",
    "idle": "an `s_waitcnt_depctr` with every field 0",
    **dict.fromkeys(("own_va_vdst_0", "own_vm_vsrc_0"), "its own modifier waits for that"),
    "control": "a scalar instruction that computes nothing: a wait, nop, branch or message",
    **dict.fromkeys(("reads_sgpr", "reads_vcc", "writes_exec", "writes_scalar"), "as it says"),
    "writes_mask": "has a carry-out or the result of a compare",
    **dict.fromkeys(("reads_base_lo", "reads_base_hi"), "reads that half of the scratch base"),
    **dict.fromkeys(("gets_status", "sets_mode", "sets_mode_bit_0"), "reads or writes those bits"),
    "xnack_state": "reads or writes gfx1250's XNACK_STATE_PRIV or XNACK_MASK",
    "deallocates": "the message that frees a wave's VGPRs",
    **dict.fromkeys(("mixed_with_fp8", "mixed_with_fp6"), "an f8f6f4 WMMA with such a factor"),
    "long_encoding": "an image instruction with more than five scattered addresses",
    "offset_2_or_4": "has one of these bits in its offset",
    **dict.fromkeys(("has_offset", "negative_offset", "unaligned_offset"), "of its `offset`"),
    "scalar_address": "its address has an SGPR in it",
    # Compilers leave the upper half of src2 undefined when they want only the lower result.
    "result_is_source": "its vector result overlaps a source, other than the upper half of src2",
}

_BY_NAME: dict[str, list[str]] = defaultdict(list)  # the tags of each name or pattern
for _tag, _names in OPCODE_TAGS.items():
    for _name in _names.split():
        _BY_NAME[_name].append(_tag)
_PATTERNS = [(name, name.strip("*")) for name in _BY_NAME if "*" in name]


@cache
def opcode_tags(opcode: str) -> frozenset[str]:
    """Return the tags of the groups that an opcode is in, by either of its names."""
    names = {opcode, gfx9_name(opcode)}
    names |= {p for name in names for p, text in _PATTERNS if text in name and _fits(p, text, name)}
    return frozenset(tag for name in names for tag in _BY_NAME.get(name, ()))


def _fits(pattern: str, text: str, opcode: str) -> bool:
    starts = pattern[0] == "*" or opcode.startswith(text)
    return starts and (pattern[-1] == "*" or opcode.endswith(text))
