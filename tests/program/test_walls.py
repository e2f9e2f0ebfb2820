"""An instruction whose effects are not fully known permits no edit that reaches across it."""

import pytest

import asmlint
from asmlint.isa.effects import Hidden
from asmlint.lint.session import LintSession
from asmlint.program.walls import walls_of

WAIT = "s_waitcnt lgkmcnt(0)\n"
INDEXING_ON = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 27, 1), 1"


def walls(text, target="gfx942"):
    program = LintSession(text, "k.s", asmlint.Linter(target=target).settings).context.program
    assert program.problems == []
    return dict(walls_of(program.kernels[0]))


def schedules(text, target="gfx942"):
    return {asmlint.reschedule(text, target=target, policy="random", seed=n) for n in range(6)}


LDS_READERS = [
    ("gfx908", "v_mov_b32 v4, lds_direct"),
    ("gfx908", "v_cmp_eq_u32 vcc, src_lds_direct, v5"),
    ("gfx908", "v_interp_mov_f32 v4, p0, attr0.x"),
    ("gfx900", "v_interp_p1ll_f16 v4, v5, attr0.x"),
    ("gfx900", "v_interp_p2_f16 v4, v5, attr0.x, v6"),
    ("gfx900", "ds_add_src2_u32 v1 offset:64"),
    ("gfx1030", "v_interp_p1_f32 v4, v5, attr0.x"),
    ("gfx1100", "lds_direct_load v4"),
    ("gfx1100", "lds_param_load v4, attr0.x"),
]


@pytest.mark.parametrize(
    ("target", "line", "hidden"),
    [
        *((target, line, Hidden.LDS) for target, line in LDS_READERS),
        ("gfx942", "s_movrels_b64 s[0:1], s[2:3]", Hidden.INDEXED),
        ("gfx1030", "s_movrelsd_2_b32 s0, s2", Hidden.INDEXED),
        ("gfx1030", "v_swaprel_b32 v0, v1", Hidden.INDEXED),
        ("gfx942", "s_trap 2", Hidden.ANYTHING),
        ("gfx942", "s_sethalt 1", Hidden.ANYTHING),
        ("gfx942", "ds_gws_barrier v0 gds", Hidden.ANYTHING),
        ("gfx942", "s_setreg_b32 hwreg(HW_REG_TRAPSTS), s0", Hidden.ANYTHING),
        ("gfx1030", "buffer_load_dword v[0:1], off, s[0:3], 0 tfe", Hidden.ANYTHING),
        ("gfx1030", "v_pipeflush", Hidden.ANYTHING),
        ("gfx1200", "s_alloc_vgpr 32", Hidden.ANYTHING),
        ("gfx942", "s_setprio 1", None),
        ("gfx942", "s_getpc_b64 s[0:1]", None),
        ("gfx942", "ds_bpermute_b32 v0, v1, v2", None),
        ("gfx942", "buffer_load_dword v0, s[0:3], 0 offen lds", None),
        ("gfx942", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s0", None),
        ("gfx1030", INDEXING_ON, None),
        ("gfx1100", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", None),
        ("gfx1250", "s_set_vgpr_msb 0", None),
    ],
)
def test_what_is_a_wall(target, line, hidden):
    assert walls(line, target).get(0) is hidden


@pytest.mark.parametrize(
    ("on", "off"),
    [
        (INDEXING_ON, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 27, 1), 0"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x8000000", "s_set_gpr_idx_off"),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 24, 4), s0", "s_setreg_imm32_b32 0xf801, 0"),
        ("s_set_gpr_idx_on s0, gpr_idx(DST)", "s_set_gpr_idx_off"),
        ("s_setvskip s0, 0", "s_setvskip 0, 0"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 27, 2), 2", "s_setvskip 1, 1"),
    ],
)
def test_a_mode_makes_walls_along_every_path(on, off):
    move = "v_mov_b32 v1, v0"
    lines = move, "s_branch b", f"a: {move}", off, move, "s_endpgm", f"b: {on}", "s_branch a"
    assert walls("\n".join(lines)).keys() & {0, 2, 4} == {2}


def test_nothing_moves_while_indexing_is_on():
    free = "s_mov_b32 m0, s4\n" + "".join(f"v_mov_b32 v{2 * n}, v{2 * n + 1}\n" for n in range(30))
    assert len(schedules(free)) > 1
    assert schedules(f"{INDEXING_ON}\n{free}") == {f"{INDEXING_ON}\n{free}"}


def test_a_wait_stays_while_indexing_is_on():
    text = f"ds_read_b32 v5, v0\n{WAIT}v_mov_b32 v2, v1\ns_endpgm\n"
    assert asmlint.fix(text, target="gfx942", select="perf").applied == 1
    assert asmlint.check(f"{INDEXING_ON}\n{text}", target="gfx942", select="perf") == []


@pytest.mark.parametrize(("target", "reader"), LDS_READERS)
def test_a_hidden_lds_access_keeps_the_wait_and_the_barrier(target, reader):
    text = f"v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\n{WAIT}s_barrier\n{{}}\ns_endpgm\n"
    linter = asmlint.Linter(target=target, workgroup_size=256, select="perf")
    assert len(linter.check(text.format("v_mov_b32 v4, 0"))) == 2
    assert linter.check(text.format(reader)) == []


@pytest.mark.parametrize("reader", [line for target, line in LDS_READERS if target == "gfx908"])
def test_a_hidden_lds_access_stays_between_the_stores(reader):
    text = f"ds_write_b32 v2, v3\n{WAIT}{reader}\nds_write_b32 v2, v7\ns_endpgm\n"
    assert schedules(text, "gfx908") == {text}


@pytest.mark.parametrize(
    ("target", "source", "is_safe"),
    [
        ("gfx942", "s_mov_b32 s6, s8", True),
        ("gfx942", "s_movrels_b32 s6, s8", False),
        ("gfx942", "s_mov_b32 s6, 0\ns_movreld_b32 s5, s9", False),
        ("gfx942", "s_mov_b32 s6, ttmp11", False),
        ("gfx908", "v_mov_b32 v5, lds_direct\nv_readfirstlane_b32 s6, v5", False),
        ("gfx1010", f"s_get_waveid_in_workgroup s6\n{WAIT}", False),
        ("gfx942", "v_mov_b32 v0, s8\ns_nop 0\nv_readlane_b32 s6, v0, 5", True),
        (
            "gfx942",
            "s_mov_b64 exec, 1\nv_mov_b32 v0, s8\ns_mov_b64 exec, -1\nv_readlane_b32 s6, v0, 5",
            False,
        ),
    ],
)
def test_a_barrier_is_safe_only_under_a_condition_that_all_waves_share(target, source, is_safe):
    text = f"""\
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
v_readfirstlane_b32 s9, v0
s_mov_b32 m0, 1
s_nop 0
{source}
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 out
ds_write_b32 v1, v1
{WAIT}ds_read_b32 v4, v2
{WAIT}out:
s_endpgm
"""
    found = asmlint.check(text, target=target, workgroup_size=256, select="barrier")
    assert any(one.fix and one.fix.safe for one in found) == is_safe


def test_an_indexed_read_may_use_what_seems_to_be_overwritten_unread():
    start = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\nds_write_b32 v1, v0\n"
    text = f"{start}ds_read_b32 v4, v2\n{WAIT}{{}} v9, v3\nv_mov_b32 v4, 0\ns_endpgm\n"
    linter = asmlint.Linter(target="gfx1030", workgroup_size=128, select="barrier")
    assert [len(linter.check(text.format(m))) for m in ("v_mov_b32", "v_movrels_b32")] == [0, 1]


@pytest.mark.parametrize(
    ("line", "code", "accesses"),
    [
        (INDEXING_ON, "coverage/indexed-registers", 1),
        ("v_mov_b32 v4, lds_direct", "coverage/lds-address", 2),
        ("v_interp_mov_f32 v4, p0, attr0.x", "coverage/lds-address", 2),
    ],
)
def test_what_is_hidden_does_not_look_checked(line, code, accesses):
    text = f"v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\n{line}\ns_endpgm\n"
    result = asmlint.Linter(target="gfx908", workgroup_size=128).examine(text)
    assert [(one.line, one.code) for one in result.findings] == [(3, code)]
    assert (result.lds_checked, result.lds_accesses) == (1, accesses)
