"""Descriptors, metadata and the code's use of its arguments."""

import pytest
from snippets import findings
from whole_kernels import whole

LOAD, USE = "s_load_dwordx2 s[4:5], s[0:1], {}\n", "global_store_byte v0, v0, s[4:5]"


def said(text, target="gfx942", **options):
    """Return each finding's name and grade, with the line that it points at."""
    found = findings(text, target, **{"select": "abi", **options})
    return [(one.code[4:], one.severity, one.span.line_text.strip()) for one in found]


def names(text, target="gfx942", **options):
    return [name for name, _, _ in said(text, target, **options)]


@pytest.mark.parametrize(
    ("target", "line", "is_beyond"),
    [
        ("gfx942", ".amdhsa_group_segment_fixed_size 65540", True),
        ("gfx950", ".amdhsa_group_segment_fixed_size 163840", False),
        ("gfx942", ".amdhsa_next_free_vgpr 512", False),
        ("gfx942", ".amdhsa_next_free_vgpr 520", True),
        ("gfx1100", ".amdhsa_next_free_vgpr 264", True),
        ("gfx942", ".amdhsa_next_free_sgpr 104", True),
        ("gfx942", ".amdhsa_accum_offset 30", True),
        ("gfx942", ".amdhsa_accum_offset 72", True),
        ("gfx942", ".amdhsa_user_sgpr_count 18", True),
    ],
)
def test_limits_of_the_target(target, line, is_beyond):
    found = said(whole("", target=target, fields=line), target)
    assert found == [("beyond-target", "error", line)] * is_beyond


@pytest.mark.parametrize(("size", "fits"), [(256, True), (512, False)])
def test_the_waves_of_a_workgroup_must_fit(size, fits):
    found = names(whole("", fields=".amdhsa_next_free_vgpr 264", size=size))
    assert found == ["beyond-target"] * (not fits)


@pytest.mark.parametrize(
    ("field", "key", "severity"),
    [
        ("group_segment_fixed_size 128", "group_segment_fixed_size: 256", "warning"),
        ("group_segment_fixed_size 256", "group_segment_fixed_size: 128", "warning"),
        ("group_segment_fixed_size 512", "group_segment_fixed_size: 256", "hint"),
        ("kernarg_size 16", "vgpr_count: 64", "warning"),
        ("kernarg_size 0", "vgpr_count: 64", None),
        ("wavefront_size32 1", "wavefront_size: 64", "warning"),
    ],
)
def test_the_descriptor_against_the_metadata(field, key, severity):
    code, line = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0", f".amdhsa_{field}"
    found = said(whole(code, "*a", "gfx1100", line, f".{key}"), "gfx1100")
    assert found == ([("metadata-mismatch", severity, line)] if severity else [])


def test_names_that_do_not_match():
    text = whole("", "*a")
    assert said(text.replace("k.kd", "j.kd")) == [("metadata-mismatch", "error", "- .symbol: j.kd")]
    assert names(text.replace("\nk:", "\nj:")) == ["metadata-mismatch"]


@pytest.mark.parametrize(
    ("old", "new", "severity"),
    [
        (".offset: 8, .size: 8", ".offset: 4, .size: 8", "warning"),
        (".offset: 8, .size: 8", ".offset: 8, .size: 4", "warning"),
        (".offset: 16, .size: 4", ".offset: 20, .size: 4", "warning"),
        (".max_flat_workgroup_size: 256", ".max_flat_workgroup_size: 2048", "error"),
        (".reqd_workgroup_size: [64, 1, 1]", ".reqd_workgroup_size: [64, 8, 1]", "error"),
    ],
)
def test_metadata_that_contradicts_itself(old, new, severity):
    sizes = ".max_flat_workgroup_size: 256\n  .reqd_workgroup_size: [64, 1, 1]"
    text = whole("", "*a *b in", metadata=sizes)
    assert said(text) == []
    [(name, grade, line)] = [one for one in said(text.replace(old, new)) if one[1] != "hint"]
    assert (name, grade, new in line) == ("invalid-metadata", severity, True)


def test_a_comment_on_a_directive_suppresses_its_finding():
    line = ".amdhsa_group_segment_fixed_size 70000 ; asmlint: ignore=abi/beyond-target"
    assert findings(whole("", fields=line)) == []


def test_entries_that_are_not_aligned():
    text = whole("", "*a")
    assert said(text.replace("k:", "s_nop 0\nk:")) == [("entry-alignment", "error", "k:")]
    assert said(text.replace(".p2align 8", "")) == [("entry-alignment", "warning", "k:")]
    assert said(whole("").replace(".p2align 8", "")) == []


@pytest.mark.parametrize(
    ("fields", "code", "is_wrong"),
    [
        (".amdhsa_user_sgpr_private_segment_buffer 1", LOAD.format(0), True),
        (".amdhsa_user_sgpr_kernarg_segment_ptr 0", LOAD.format(0), True),
        (".amdhsa_user_sgpr_queue_ptr 1", LOAD.format(0) + USE, True),
        (".amdhsa_user_sgpr_count 4", "s_lshl_b32 s8, s2, 6", True),
        (".amdhsa_user_sgpr_count 4", "s_lshl_b32 s8, s4, 6", False),
        (".amdhsa_user_sgpr_dispatch_ptr 1", "s_load_dword s8, s[0:1], 4", False),
        (".amdhsa_user_sgpr_kernarg_preload_length 2", "s_load_dword s8, s[2:3], 4", False),
    ],
)
def test_user_sgprs(fields, code, is_wrong):
    assert names(whole(code, fields=fields)) == ["user-sgprs"] * is_wrong


def test_a_work_item_id_that_is_turned_off():
    text = whole("v_bfe_u32 v1, v0, 10, 10", size="16,4")
    assert names(text) == ["user-sgprs"]
    assert (
        names(text.replace(".end_amdhsa", ".amdhsa_system_vgpr_workitem_id 1\n.end_amdhsa")) == []
    )


TWO_POINTERS = (
    "s_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dwordx2 s[6:7], s[0:1], {}\n"
    "global_load_dword v2, v1, s[4:5]\nglobal_store_dword v1, v2, s[6:7]"
)
MAYBE_CLEARED = "s_cbranch_vccz 1f\nv_mov_b32 v1, 0\n1: "
AS_INTEGER = "s_load_dword s8, s[0:1], 0\ns_mul_i32 s9, s8, s2\n"


@pytest.mark.parametrize(
    ("arguments", "code", "expected"),
    [
        ("*a in", "s_load_dwordx4 s[4:7], s[0:1], 0\n" + USE, []),
        ("*a in", "s_load_dwordx4 s[4:7], s[0:1], 0\ns_mul_i32 s8, s7, s2", ["argument-offset"]),
        ("in *a", "s_load_dword s8, s[0:1], 4\ns_mul_i32 s8, s8, s2", ["argument-offset"]),
        ("*a *b", LOAD.format(4) + USE, ["argument-kind"]),
        ("*a ln", LOAD.format(8) + USE, ["argument-kind"]),
        ("*a in", "s_load_dword s8, s[0:1], 0\ns_mul_i32 s8, s8, s2", ["argument-kind"]),
        ("im in *a", f"s_add_u32 s0, s0, 8\ns_addc_u32 s1, s1, 0\n{LOAD.format(0)}{USE}", []),
        ("*a in", "s_load_dword s8, s[0:1], 8\ns_lshl_b32 s8, s8, 1", ["unused-argument"]),
        ("*a in", "s_load_dword s8, s[0:1], 8", []),
        ("*a *b", TWO_POINTERS.format(0), ["unused-argument"]),
        ("*a *b", TWO_POINTERS.format(8), []),
        ("in", AS_INTEGER + "v_mul_f32 v1, s8, v1", ["argument-kind"]),
        ("in", AS_INTEGER + "v_cvt_f32_u32 v1, s8", []),
        ("in", AS_INTEGER + "v_mov_b32 v1, s8\nv_mul_f32 v2, v1, v2", ["argument-kind"]),
        ("in", AS_INTEGER + f"v_mov_b32 v1, s8\n{MAYBE_CLEARED}v_mul_f32 v2, v1, v2", []),
        ("la ln", LOAD.format(8) + USE, []),
        ("la ln", LOAD.format(4) + USE, ["argument-kind"]),
    ],
)
def test_uses_of_arguments(arguments, code, expected):
    assert names(whole(code, arguments)) == expected


@pytest.mark.parametrize(
    ("load", "expected"), [("x2 s[6:7], s[0:1], 0", []), (" s7, s[0:1], 4", ["argument-offset"])]
)
def test_a_compiler_may_use_the_padding_that_a_load_brings(load, expected):
    code = f"s_load_dword{load}\ns_or_b64 s[6:7], s[6:7], exec"
    assert names(whole(code, "in *a", metadata=".uses_dynamic_stack: false")) == expected


def test_a_compiler_may_pass_a_pointer_by_value():
    text = whole(LOAD.format(8) + USE, "*a ln", metadata=".uses_dynamic_stack: false")
    assert names(text) == []


def test_a_pointer_that_is_listed_as_a_number_and_padding_is_a_hint():
    assert [one[:2] for one in said(whole(LOAD.format(0) + USE, "ia ipad"))] == [
        ("argument-kind", "hint")
    ]
