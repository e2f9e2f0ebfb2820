"""The directives that llvm-mc 22 and 23 know, and suggestions for misspelt words."""

from collections.abc import Iterable


def _words(text: str, prefix: str = ".") -> frozenset[str]:
    return frozenset(prefix + word for word in text.split())


DATA_WIDTHS = {
    name: width
    for width, names in (
        (1, "byte dc.b"),
        (2, "short 2byte value dc dc.w"),
        (4, "long int 4byte dc.l float single dc.s"),
        (8, "quad 8byte double dc.d dc.a"),
        (16, "octa"),
    )
    for name in _words(names)
}

MAKE_BYTES = frozenset(DATA_WIDTHS) | _words(
    """
    fill zero space skip ascii asciz string base64 org sleb128 uleb128 reloc
    ds ds.b ds.d ds.l ds.p ds.s ds.w ds.x dcb dcb.b dcb.d dcb.l dcb.s dcb.w
    """
)

# Directives that change nothing that is checked. So does every `.cfi_*` and `.cv_*`.
INERT = _words(
    """
    addrsig addrsig_sym amd_amdgpu_isa amdgpu_lds amd_amdgpu_pal_metadata
    amdhsa_code_object_version bundle_align_mode bundle_lock bundle_unlock cg_profile cold comm
    common extern file hidden hsa_code_object_version ident internal lcomm
    line loc loc_label local lto_discard lto_set_conditional memtag no_dead_strip print protected
    pseudoprobe reloc size sleb128 stabs symver uleb128 version warning weak weakref
    ascii asciz string base64 incbin org ds ds.b ds.d ds.l ds.p ds.s ds.w ds.x dcb dcb.b dcb.d
    dcb.l dcb.s dcb.w lazy_reference reference private_extern symbol_resolver weak_definition
    hsatext hsadata_global_program hsarodata_readonly_agent weak_reference weak_def_can_be_hidden
    """
)
INERT_PREFIXES = (".cfi_", ".cv_")

DESCRIPTOR_FIELDS = _words(
    """
    accum_offset dx10_clamp enable_private_segment exception_fp_denorm_src
    exception_fp_ieee_div_zero exception_fp_ieee_inexact exception_fp_ieee_invalid_op
    exception_fp_ieee_overflow exception_fp_ieee_underflow exception_int_div_zero
    float_denorm_mode_16_64 float_denorm_mode_32 float_round_mode_16_64 float_round_mode_32
    forward_progress fp16_overflow group_segment_fixed_size ieee_mode inst_pref_size kernarg_size
    memory_ordered named_barrier_count next_free_sgpr next_free_vgpr private_segment_fixed_size
    reserve_flat_scratch reserve_vcc reserve_xnack_mask round_robin_scheduling shared_vgpr_count
    system_sgpr_private_segment_wavefront_offset system_sgpr_workgroup_id_x
    system_sgpr_workgroup_id_y system_sgpr_workgroup_id_z system_sgpr_workgroup_info
    system_vgpr_workitem_id tg_split user_sgpr_count user_sgpr_dispatch_id user_sgpr_dispatch_ptr
    user_sgpr_flat_scratch_init user_sgpr_kernarg_preload_length user_sgpr_kernarg_preload_offset
    user_sgpr_kernarg_segment_ptr user_sgpr_private_segment_buffer user_sgpr_private_segment_size
    user_sgpr_queue_ptr uses_dynamic_stack wavefront_size32 workgroup_processor_mode
    """,
    prefix=".amdhsa_",
)


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that was most likely meant."""
    import difflib

    # Most candidates share too few pairs of letters to be worth the full comparison.
    pairs = {word[at : at + 2] for at in range(min(len(word), 80) - 1)}
    near = [name for name in known if abs(len(name) - len(word)) <= 6]
    near.sort(
        key=lambda name: (-sum([pair in name for pair in pairs]), abs(len(name) - len(word)), name)
    )
    return next(iter(difflib.get_close_matches(word[:80], near[:40], 1, 0.7)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a clause that suggests a correction, or nothing."""
    meant = closest(word, known)
    return f"; did you mean `{meant}`?" if meant else ""
