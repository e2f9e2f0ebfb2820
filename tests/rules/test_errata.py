"""Instructions that one processor gets wrong, and waits that seldom matter."""

import pytest
from builds import kernel
from snippets import findings


@pytest.mark.parametrize(
    ("line", "faulty", "sound"),
    [
        ("v_mad_u64_u32 v[0:1], null, v0, v2, v[4:5]", "gfx1100", "gfx1150"),
        ("v_mad_i64_i32 v[4:5], null, v0, v2, v[4:5]", "gfx11-generic", "gfx1030"),
        ("scratch_load_dword v0, off, s4 offset:-16", "gfx906", "gfx1010"),
        ("scratch_load_dword v0, v1, off offset:-3", "gfx1010", "gfx1030"),
        ("flat_load_dword v0, v[2:3] offset:16", "gfx1010", "gfx1030"),
        ("s_inst_prefetch 1", "gfx1012", "gfx1030"),
    ],
)
def test_an_erratum_is_reported_on_its_own_processors(line, faulty, sound):
    assert [found.code for found in findings(line, faulty)] == ["kernel/erratum"]
    assert findings(line, sound) == []


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("v_mad_u64_u32 v[6:7], null, v0, v2, v[4:5]", "gfx1100"),
        ("v_mad_u64_u32 v[1:2], null, s14, s26, v[0:1]", "gfx1100"),
        ("scratch_load_dword v0, v1, off offset:-16", "gfx906"),
        ("scratch_load_dword v0, v1, off offset:-4", "gfx1010"),
        ("global_load_dword v0, v[2:3], off offset:16", "gfx1010"),
    ],
)
def test_the_way_round_an_erratum_is_clean(line, target):
    assert findings(line, target) == []


def test_gfx1250s_first_memory_instruction_must_not_be_in_a_clause():
    body = "s_clause 1\nglobal_load_b32 v2, v0, s[0:1]\nglobal_load_b32 v3, v0, s[0:1]\ns_endpgm"
    (found,) = findings(kernel(body, target="gfx1250"), "gfx1250")
    assert (found.code, "global_wb" in found.message) == ("kernel/erratum", True)
    assert findings(kernel(f"global_wb\nv_nop\n{body}", target="gfx1250"), "gfx1250") == []
    assert findings(body, "gfx1250") == []  # a fragment may come after anything


@pytest.mark.parametrize(
    ("lines", "severity"),
    [
        ("ds_store_b32 v1, v2\nv_mov_b32 v2, 0", "error"),
        ("v_mov_b32 v3, v2\nds_load_b32 v2, v1", "warning"),
        ("global_prefetch_b8 v2, s[0:1]\nv_mov_b32 v2, 0", "hint"),
    ],
)
def test_an_overwrite_in_expert_mode_is_graded_by_its_harm(lines, severity):
    text = f"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2\n{lines}"
    (found,) = findings(text, "gfx1250:xnack-", select="waitcnt")
    assert found.severity == severity
