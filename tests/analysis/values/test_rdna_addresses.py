"""Lane values and bank conflicts from gfx10 on, and on gfx900."""

import pytest
from lane_values import watch
from snippets import expect, findings, looped
from views import view_of

import asmlint
from asmlint.ide.hover.cards import hover
from asmlint.isa.registers import VGPR0
from asmlint.lint.session import LintSession

WAVE64 = """
.amdhsa_kernel k
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.amdhsa_wavefront_size32 0
.end_amdhsa_kernel
"""


def lanes(code, target="gfx1201", size=32, wave=0, wave64=False):
    """Return what v1 holds at the end of some lines, which are parted by `|`."""
    lines = [f"; asmlint: target={target} workgroup-size={size}", "k:", *code.split("|")]
    text = "\n".join([*lines, "s_endpgm", WAVE64 * wave64])
    context = LintSession(text, "k.s", asmlint.Linter().settings).context
    assert context.program.problems == []
    [kernel] = context.program.kernels
    return list(watch(kernel, kernel.indices[-1], VGPR0 + 1, False, 8)[wave])


@pytest.mark.parametrize(
    ("code", "formula"),
    [
        ("v_mov_b32 v1, 7|v_cmpx_gt_u32 4, v0|v_mov_b32 v1, 1", lambda n: 1 if n < 4 else 7),
        ("v_cmp_gt_u32 s5, 4, v0|v_cndmask_b32 v1, 7, 1, s5", lambda n: 1 if n < 4 else 7),
        (
            "v_mov_b32 v1, 0|v_cmp_gt_u32 vcc_lo, 4, v0|s_and_saveexec_b32 s3, vcc_lo|"
            "v_mov_b32 v1, 1|s_and_not1_b32 exec_lo, s3, exec_lo|v_mov_b32 v1, 2",
            lambda n: 1 if n < 4 else 2,
        ),
        ("v_mov_b32 v1, 9|v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", lambda n: n),
        ("v_dual_mul_f32 v0, v2, v2 :: v_dual_lshlrev_b32 v1, 2, v0", lambda n: 4 * n),
        ("v_mov_b32 v1, 3|v_add_nc_u16 v1.h, v0.l, 1", lambda n: n + 1 << 16 | 3),
        ("v_lshlrev_b16 v2.h, 2, v0.l|v_lshrrev_b32 v1, 16, v2", lambda n: 4 * n),
        ("v_mov_b16 v2.l, v0.l|v_cvt_f16_f32 v2.h, v3|v_and_b32 v1, 0xffff, v2", lambda n: n),
        ("v_mov_b16 v2.h, v0.l|v_mad_u32_u16 v1, v2.h, 3, 1", lambda n: 3 * n + 1),
        ("v_mov_b16 v1.l, v0.l", lambda n: None),
        ("v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", lambda n: n ^ 7),
        ("v_mov_b32 v1, v0 row_share:3", lambda n: n & 16 | 3),
        ("v_mov_b32 v1, v0 row_xmask:5", lambda n: n ^ 5),
        ("s_mov_b32 s0, 0x76543210|v_permlanex16_b32 v1, v0, s0, 0xfedcba98", lambda n: n ^ 16),
        ("v_permlane16_b32 v1, v0, 0, 0", lambda n: n & 16),
        ("v_mad_co_u64_u32 v[1:2], null, v0, 5, 2", lambda n: 5 * n + 2),
        ("s_and_b32 null, 1, 2|s_cselect_b32 s0, 4, 5|v_add_nc_u32 v1, s0, null", lambda n: 5),
        ("v_xor3_b32 v1, v0, 1, 2", lambda n: n ^ 3),
        ("scratch_store_b32 off, v0, off offset:8|scratch_load_b32 v1, off, off offset:8", int),
        ("v_mov_b32 v4, v0|s_mov_b32 m0, 2|v_movrels_b32 v1, v2", lambda n: n),
    ],
)
def test_waves_of_32(code, formula):
    assert lanes(code) == [formula(n) for n in range(32)]


@pytest.mark.parametrize(("table", "formula"), [(0x40, (6).__and__), (0x10, lambda n: 6 & ~n)])
def test_dual_truth_tables(table, formula):
    code = f"v_dual_mov_b32 v2, 0 :: v_dual_bitop2_b32 v1, 6, v0 bitop3:{table}"
    assert lanes(code, "gfx1250") == [formula(n) for n in range(32)]


def test_a_pair_in_another_vgpr_window():
    code = (
        "s_set_vgpr_msb 0x40|v_dual_mov_b32 v0, 5 :: v_dual_lshlrev_b32 v1, 1, v0|"
        "s_set_vgpr_msb 0x01|v_add_nc_u32 v1, v1, v0"
    )
    assert lanes(code, "gfx1250") == [3 * n for n in range(32)]


@pytest.mark.parametrize(
    ("target", "add", "upper"), [("gfx906", "v_add_u16", 0), ("gfx1030", "v_add_nc_u16", 1 << 16)]
)
def test_the_upper_half_is_kept_from_gfx10_on(target, add, upper):
    assert lanes(f"v_mov_b32 v1, 0x10000|{add} v1, v0, v0", target)[3] == upper | 6


def test_the_wave_id():
    assert lanes("s_bfe_u32 s0, ttmp8, 0x50019|v_mov_b32 v1, s0", size=128, wave=2) == [2] * 32
    assert lanes("v_mov_b32 v1, ttmp8") == [None] * 32


def test_gfx10_has_an_id_in_each_register():
    assert lanes("s_nop 0", "gfx1030", "16,4", wave=1) == [2] * 16 + [3] * 16


@pytest.mark.parametrize(("target", "upper"), [("gfx1100", 33), ("gfx1201", 1)])
def test_a_permute_in_a_wave_of_64(target, upper):
    code = "v_mov_b32 v2, 4|ds_bpermute_b32 v1, v2, v0"
    assert lanes(code, target, 64, wave64=True) == [1] * 32 + [upper] * 32


@pytest.mark.parametrize(
    ("target", "access", "ways", "basis", "severity"),
    [
        ("gfx1100", "ds_load_b32 v2, v1", 32, "measured", "warning"),
        ("gfx1201", "ds_load_b128 v[4:7], v1", 8, "measured", "warning"),
        ("gfx1201", "ds_store_b32 v1, v0", 32, "assumed", "hint"),
        ("gfx1030", "ds_read_b32 v2, v1", 32, "assumed", "hint"),
        ("gfx906", "ds_read_b32 v2, v1", 32, "assumed", "hint"),
        ("gfx908", "ds_read_b32 v2, v1", 32, "assumed", "warning"),
        ("gfx1250", "ds_load_b32 v2, v1", 16, "assumed", "hint"),
        ("gfx1250", "ds_load_tr16_b128 v[4:7], v1", 4, "assumed", "hint"),
    ],
)
def test_an_assumed_table_gives_hints(target, access, ways, basis, severity):
    [found] = findings(f"v_lshlrev_b32 v1, 7, v0\n{looped(access)}", target, workgroup_size=32)
    assert (found.data["ways"], found.data["basis"], found.severity) == (ways, basis, severity)
    assert ("assumed" in found.message) == (basis == "assumed")


def test_nothing_was_measured_in_waves_of_64():
    text = "k: v_lshlrev_b32 v1, 7, v0\nds_load_b32 v2, v1 ; expect: lds/bank-conflict\ns_endpgm"
    [found] = expect(text + WAVE64, "gfx1100", workgroup_size=64)
    assert (found.severity, found.data["extra_cycles"]) == ("hint", 62)


def hover_on_last_line(text, target):
    view = view_of(text, target=target, workgroup_size=32)
    return hover(view, text.count("\n") + 1, 1).text


def test_the_hover_draws_32_lanes_and_names_a_cure():
    code = "v_lshlrev_b32 v1, 7, v0\nds_store_b32 v1, v0\nds_load_b32 v2, v1"
    text = hover_on_last_line(code, "gfx1100")
    assert "`128*lane`" in text and "32-way" in text and "0-31" in text and "Cure" in text


def test_the_hover_gives_the_bytes_of_a_tile():
    words = {4: 1, 5: 256, 8: 0, 11: 64 << 16, 12: 2}
    code = "".join(f"s_mov_b32 s{number}, {word}\n" for number, word in words.items())
    text = hover_on_last_line(code + "tensor_load_to_lds s[4:7], s[8:15]", "gfx1250")
    assert "writes 128 bytes from 256 to 383" in text
