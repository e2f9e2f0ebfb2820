"""Operands and modifiers that the assembler takes, and those that it refuses."""

import pytest
from builds import assembled, kernel
from snippets import assembles, findings, underlined

import asmlint
from asmlint import host

F8F6F4 = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:9], v[12:19], v[0:3]"
VALID = [
    ("gfx1100", "image_load v0, v1, s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D a16"),
    ("gfx1100", "image_bvh_intersect_ray v[4:7], [v9, v10, v[11:13], v[14:16], v[17:19]], s[4:7]"),
    ("gfx90a", "global_atomic_add_f32 v0, v2, s[0:1] scc"),
    ("gfx906", "buffer_store_lds_dword s[4:7], src_scc lds"),
    ("gfx906", "s_and_b32 s2, 0xffffff00, -256"),
    ("gfx906", "v_pk_add_u16 v1, 0xffffffff, v2"),
    ("gfx906", "v_add_f32_sdwa v5, v2, -|0.5| dst_unused:0 src0_sel:5"),
    ("gfx906", "v_readfirstlane_b32 s0, lds_direct"),
    ("gfx906", "exp null off, off, off, off done"),
    ("gfx950", "ds_read_b96_tr_b6 v[1:3], v0"),
    ("gfx950", f"{F8F6F4} cbsz:2"),
    ("gfx1250", "v_pk_mul_f32 v[2:3], s[8:9], v[4:5] op_sel_hi:[0,1]"),
    ("gfx1250", "v_add_f32_e64 v3, 0x40490fdb, neg(0x40490fdb)"),
    ("gfx1150", "s_fmaak_f32 s5, 0x11213141, s2, 0x11213141"),
    ("gfx1100", "v_dual_fmamk_f32 v1, v4, 0x1234, v7 :: v_dual_add_f32 v2, v5, v7"),
    ("gfx1201", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v8"),
    ("gfx1250", "v_dual_add_f32 v0, v4, v5 :: v_dual_add_f32 v2, v6, v7"),
    ("gfx1201", "global_store_b32 v0, v1, s[0:1] th:TH_STORE_BYPASS scope:SCOPE_SYS"),
    ("gfx942", "s_sendmsg sendmsg(MSG_GS, GS_OP_CUT, 1)"),
    ("gfx942", 'ds_swizzle_b32 v1, v2 offset:swizzle(BITMASK_PERM, "01pip")'),
]
INVALID = [
    ("gfx950", F8F6F4, "needs cbsz"),
    ("gfx950", f"{F8F6F4} cbsz:4", "one of 2, 3"),
    ("gfx942", "s_buffer_load_dword s0, s[4:7], -4", "0 to 1048575"),
    ("gfx942", "v_pk_add_f16 v1, v2, -v3", "negated"),
    ("gfx942", "v_pk_add_u16 v1, v2, v3 op_sel:[2,0]", "bits"),
    ("gfx942", "v_madak_f16 v0, 0x1234, v0, 0x4321", "one literal"),
    ("gfx942", "s_load_dword m0, s[0:1], 0", "cannot be m0"),
    ("gfx942", "s_getreg_b32 s1, hwreg(HW_REG_HW_ID1)", "gfx942 has no hardware register"),
    ("gfx942", "ds_swizzle_b32 v1, v2 offset:swizzle(SWAP, 3)", "SWAP"),
    ("gfx1030", "v_fmaak_f32 v0, 0x1234, v0, 0x4321", "one literal"),
    ("gfx1030", "buffer_load_dword v0, off, null, 0", "cannot be null"),
    ("gfx1030", "image_load v0, v1, s[8:15] dmask:1", "dim:"),
    ("gfx1100", "v_add_f16_e32 v200.l, v1.l, v2.l", "below v128"),
    ("gfx1100", "v_add_f32 v0, v1.l, v2", "half"),
    ("gfx1100", "s_mov_b32 s0, vccz", "does not have vccz"),
    ("gfx1100", "exp param0 v0, v0, v0, v0", "export target"),
    ("gfx1100", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)", "no message"),
    ("gfx1100", "s_waitcnt_depctr depctr_va_vdst(0) depctr_va_vdst(1)", "twice"),
    ("gfx1100", "v_dual_add_f32 v0, v4, v5 :: v_dual_add_f32 v2, v6, v7", "vdst"),
    ("gfx1100", "v_dual_add_f32 v0, v4, v5 :: v_dual_add_f32 v1, v8, v7", "src0"),
    ("gfx1100", "v_dual_add_f32 v0, s4, v5 :: v_dual_cndmask_b32 v1, s8, v7", "2 SGPRs"),
    ("gfx1100", "v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v3, v4", "second half"),
    ("gfx1201", "global_load_b32 v0, v1, s[0:1] th:TH_STORE_NT", "th takes"),
    ("gfx1201", "v_wmma_i32_16x16x16_iu8 v[4:11], v[0:1], v[2:3], v[4:11] neg_lo:[0,0,1]", "bit 2"),
]


@pytest.mark.parametrize(("target", "line"), VALID)
def test_a_valid_line_is_accepted(target, line):
    assert findings(line, target, select="syntax") == []


@pytest.mark.parametrize(("target", "line", "cause"), INVALID)
def test_an_invalid_line_is_refused_with_its_cause(target, line, cause):
    (found,) = findings(line, target, select="syntax")
    assert cause in found.message


def test_the_assembler_agrees(llvm):
    cases = [case[:2] for case in VALID + INVALID]
    assert [(target, line) for target, line in cases if assembles(line, target)] == VALID


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("gfx1250", "tensor_load_to_lds s[0:3], s[4:11], null, null"),
        ("gfx1250", "v_ashr_pk_i8_i32 v2.l, s4, v7, v8"),
        ("gfx1250", "v_tanh_bf16_e64 v5, v1 clamp"),
        ("gfx1250", "s_sendmsg_rtn_b32 s1, sendmsg(MSG_RTN_SAVE_WAVE_HAS_TDM)"),
        ("gfx1201", "v_dual_add_f32 v2, v2, v5 :: v_dual_mul_f32 v3, v2, v5"),
        ("gfx1201", "s_wait_event { export_ready: 1 }"),
        ("gfx1030", "buffer_load_dword v1, off, s[8:11], s3 nolds"),
    ],
)
def test_what_only_llvm_23_takes_is_accepted(target, line):
    assert findings(line, target, select="syntax") == []


def test_an_instruction_that_is_newer_than_the_table_is_unchecked():
    (found,) = findings("s_nop 0\nv_pk_add_f64 v[4:7], v[8:11], v[12:15]\ns_endpgm", "gfx1251")
    assert (found.line, found.code) == (2, "coverage/unsupported-target")


def test_a_line_is_not_judged_by_an_earlier_one_that_looks_alike():
    lines = "s_buffer_load_dword s0, s[4:7], 0xffffc\ns_buffer_load_dword s1, s[4:7], 0x100000\n"
    lines += "ds_read_b32 v1, v0 offset:65532\nds_read_b32 v2, v0 offset:65536\n"
    assert [found.line for found in findings(lines, select="syntax")] == [2, 4]


def test_machine_code_that_the_assembler_would_refuse_is_checked_as_it_is(llvm):
    word = ".long 0xd1010001, 0x00000200"  # v_add_f32 v1, s0, s1, which reads two scalars
    text = kernel(f"global_load_dword v1, v0, s[0:1]\n{word}\ns_endpgm")
    for form in (text, host.decode(assembled(text))):
        codes = [found.code for found in asmlint.check(form, target="gfx942")]
        assert codes == ["waitcnt/overwrite-before-wait"]
    assert word in asmlint.expand(text, target="gfx942").text.splitlines()


@pytest.mark.parametrize("target", ["gfx908", "gfx1030"])
@pytest.mark.parametrize(
    "line",
    ["buffer_load_dword v1, v2, s[4:7], 0 offen lds", "global_load_dword v1, v2, s[4:5] lds"],
)
def test_a_load_into_lds_is_told_to_drop_its_destination(llvm, target, line):
    (found,) = findings(line, target, select="syntax")
    assert underlined(line, found.span) == "v1"
    assert "writes LDS and no register; remove this operand" in found.message
    assert not assembles(line, target) and assembles(line.replace("v1, ", ""), target)


def test_where_no_load_has_lds_the_modifier_is_at_fault():
    (found,) = findings("buffer_load_dword v1, v2, s[4:7], 0 offen lds", "gfx1100", select="syntax")
    assert found.message == "`lds` is not a modifier of buffer_load_dword"
