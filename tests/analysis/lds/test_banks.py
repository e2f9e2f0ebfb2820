"""Bank conflicts."""

import pytest
from snippets import findings, looped

B32, B64, B128 = "ds_read_b32 v4, v1", "ds_read_b64 v[4:5], v1", "ds_read_b128 v[4:7], v1"


def conflict(target, setup, access):
    found = findings(f"{setup}\n{access}", target, workgroup_size=64)
    assert [finding.code for finding in found] in ([], ["lds/bank-conflict"])
    return found[0] if found else None


@pytest.mark.parametrize(
    ("target", "access", "stride", "ways", "extra_cycles"),
    [
        ("gfx942", B32, 0, 1, 0),
        ("gfx942", B32, 4, 1, 0),
        ("gfx942", B32, 8, 2, 2),
        ("gfx942", B32, 128, 32, 62),
        ("gfx942", B32, 132, 1, 0),
        ("gfx942", B64, 8, 1, 0),
        ("gfx942", B64, 32, 4, 12),
        ("gfx942", B128, 16, 1, 0),
        ("gfx942", B128, 128, 8, 56),
        ("gfx950", B64, 8, 1, 0),
        ("gfx950", B64, 256, 32, 62),
        ("gfx950", B128, 256, 16, 60),
        ("gfx950", "ds_read_b64_tr_b16 v[4:5], v1", 8, 1, 0),
        ("gfx950", "ds_write_b64 v1, v[4:5]", 16, 2, 4),
        ("gfx942", "ds_write_b128 v1, v[4:7]", 32, 2, 8),
        ("gfx942", "ds_read_u8 v4, v1", 1, 1, 0),
        ("gfx942", "ds_read_u16 v4, v1 offset:2", 8, 2, 2),
        ("gfx942", "ds_read2_b32 v[4:5], v1 offset1:32", 4, 1, 0),
        ("gfx942", "ds_read2_b32 v[4:5], v1 offset1:1", 8, 2, 4),
        ("gfx942", "ds_write2st64_b64 v1, v[4:5], v[6:7] offset1:4", 16, 2, 8),
        ("gfx942", "ds_bpermute_b32 v4, v1, v0", 128, 1, 0),
    ],
)
def test_strides(target, access, stride, ways, extra_cycles):
    found = conflict(target, f"v_mul_u32_u24 v1, {stride}, v0", access)
    assert ((found.data["ways"], found.data["extra_cycles"]) if found else (1, 0)) == (
        ways,
        extra_cycles,
    )
    assert found is None or found.severity == "hint"


@pytest.mark.parametrize(("stride", "severity"), [(8, "hint"), (16, "warning")])
def test_four_ways_are_a_warning_in_a_loop(stride, severity):
    assert conflict("gfx942", f"v_mul_u32_u24 v1, {stride}, v0", looped(B32)).severity == severity


@pytest.mark.parametrize(
    ("target", "access", "other", "collides"),
    [
        ("gfx942", B32, 31, True),
        ("gfx942", B32, 32, False),
        ("gfx942", B128, 4, False),
        ("gfx942", B128, 20, True),
        ("gfx950", B128, 12, True),
        ("gfx950", B128, 16, False),
        ("gfx942", "ds_write_b128 v1, v[4:7]", 4, True),
    ],
)
def test_only_active_lanes_of_one_phase_collide(target, access, other, collides):
    mask = 1 | 1 << other
    setup = f"v_lshlrev_b32 v1, 8, v0\ns_mov_b32 exec_lo, {mask % 2**32}\n"
    setup += f"s_mov_b32 exec_hi, {mask >> 32}"
    found = conflict(target, setup, f"{access} offset:16")
    assert (found and (found.data["lanes"], found.data["bank"])) == (
        ([0, other], 4) if collides else None
    )


def test_a_disputed_table_reports_only_what_both_readings_show():
    setup = "v_and_b32 v1, 31, v0\nv_lshlrev_b32 v1, 3, v1"
    assert conflict("gfx942", setup, B32).data["ways"] == 2
    assert conflict("gfx950", setup, B32) is None


def test_an_assumed_table_says_so():
    assert "assumed" in conflict("gfx908", "v_lshlrev_b32 v1, 3, v0", B32).message
    assert "assumed" not in conflict("gfx942", "v_lshlrev_b32 v1, 3, v0", B32).message


def test_a_misaligned_access_is_not_priced():
    (found,) = findings(f"v_mul_u32_u24 v1, 132, v0\n{B64}", workgroup_size=64)
    assert (found.code, found.data["lane"], found.data["address"]) == ("lds/misaligned", 1, 132)


def test_the_worst_wave_decides():
    text = "v_lshrrev_b32 v2, 6, v0\nv_lshl_add_u32 v2, v2, 1, 2\nv_lshlrev_b32 v1, v2, v0\n" + B32
    assert findings(text, workgroup_size=64) == []
    assert findings(text, workgroup_size=128)[0].data["ways"] == 4


@pytest.mark.parametrize(
    ("target", "access", "basis"),
    [
        ("gfx942", B32, "measured"),
        ("gfx942", "ds_read_u8 v4, v1", "assumed"),
        ("gfx942", "ds_read2_b32 v[4:5], v1 offset1:1", "assumed"),
        ("gfx942", "ds_read2_b64 v[4:7], v1 offset1:1", "documented"),
        ("gfx950", "ds_read2_b64 v[4:7], v1 offset1:1", "assumed"),
    ],
)
def test_only_what_was_measured_is_called_so(target, access, basis):
    assert conflict(target, "v_lshlrev_b32 v1, 8, v0", access).data["basis"] == basis
