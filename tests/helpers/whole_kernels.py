"""Wrap some code in a descriptor, and in metadata if it has arguments."""

from snippets import text_of

_KINDS = {"*": (8, "global_buffer"), "i": (4, "by_value"), "l": (8, "by_value")}


def whole(body, arguments="", target="gfx942", fields="", metadata="", size=64):
    """`arguments` is such as `*a *b in`: a pointer, or a number of 4 (i) or 8 (l) bytes."""
    listed, end = "", 0
    for word in arguments.split():
        width, kind = _KINDS[word[0]]
        start = -(-end // width) * width
        listed += (
            f"  - {{.name: {word[1:]}, .offset: {start}, .size: {width}, .value_kind: {kind}}}\n"
        )
        end = start + width
    split = ".amdhsa_accum_offset 32\n" if target in ("gfx90a", "gfx942", "gfx950") else ""
    text = (
        f"{text_of(body).rstrip()}\ns_endpgm\n.amdhsa_kernel k\n"
        ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_sgpr 48\n"
        f".amdhsa_next_free_vgpr 64\n{split}{fields}\n.end_amdhsa_kernel\n"
    )
    if arguments or metadata:
        text += (
            ".amdgpu_metadata\namdhsa.kernels:\n- .symbol: k.kd\n  .kernarg_segment_size: "
            f"{end}\n  {metadata}\n  .args:\n{listed}.end_amdgpu_metadata\n"
        )
    return f"; asmlint: workgroup-size={size}\n.p2align 8\nk:\n{text}"
