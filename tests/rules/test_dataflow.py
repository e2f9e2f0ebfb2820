"""Each faulty shape of the `dataflow/` rules, beside the sound code that is most like it."""

import pytest
from snippets import expect, expect_fix, findings
from whole_kernels import whole

POINTER = "s_load_dwordx2 s[4:5], s[0:1], 0\n"
MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], a[0:3]"
AGAIN = "s_sub_u32 s20, s20, 1\ns_cbranch_scc0 top"


def check(code, rule, target="gfx942"):
    """A line that ends in `!` has the finding. `|` parts lines."""
    text = code.replace("|", "\n").replace("!", f"; expect: dataflow/{rule}")
    return expect(text, target, select="dataflow")


@pytest.mark.parametrize(
    "code",
    [
        "s_cmp_eq_u32 s4, 0|s_lshl_b32 s5, s5, 1|s_cselect_b32 s6, 1, 2 !",
        "s_cmp_eq_u32 s4, 0|s_add_u32 s6, s6, s8|s_addc_u32 s7, s7, 0|s_cbranch_scc1 1f !|1: "
        "s_nop 0",
        "s_cmp_eq_u32 s4, 0|s_cselect_b32 s6, 1, 2|s_add_u32 s5, s5, 64|s_cselect_b32 s7, 1, 2 !",
        "top: s_sub_u32 s4, s4, 1|s_add_u32 s6, s6, s8|s_addc_u32 s7, s7, 0|s_cbranch_scc0 top !",
        "v_cmp_eq_u32 vcc, 0, v0|v_add_co_u32 v2, vcc, v2, v3|v_cndmask_b32 v4, v5, v6, vcc !",
        "s_cmp_eq_u32 s4, 0|s_cmp_lt_u32 s5, 4|s_cselect_b32 s6, 1, 2|s_cbranch_scc1 1f !|1: "
        "s_nop 0",
        "s_cmp_eq_u32 s4, 0|s_mov_b32 s5, 1|s_mul_i32 s7, s7, 3|s_cselect_b32 s6, 1, 2",
        "s_cmp_eq_u32 s4, 0|s_cselect_b32 s6, 1, 2|s_and_b32 s5, s5, 3|s_cselect_b32 s7, 1, 2",
        "s_cmp_eq_u32 s4, 0|s_cselect_b32 s6, 1, 2|s_sub_u32 s5, s5, 1|s_cbranch_scc1 1f|1: s_nop "
        "0",
        "s_cmp_eq_u32 s4, 0|s_cmp_lt_u32 s5, 4|s_cselect_b32 s6, 1, 2",
    ],
)
def test_lost_conditions(code):
    check(code, "lost-condition")


@pytest.mark.parametrize(("first_test", "mark"), [("s_cbranch_scc0 1f", ""), ("s_nop 0", "!")])
def test_the_borrow_of_a_wide_subtraction_is_a_condition(first_test, mark):
    wide = "s_sub_u32 s6, s6, s8|s_subb_u32 s7, s7, 0"
    code = f"s_cmp_ge_u32 s4, s5|{first_test}|{wide}|s_cbranch_scc1 1f {mark}|1: s_nop 0"
    check(code, "lost-condition")


def test_a_lost_compare_is_repeated_only_on_request_and_only_if_it_gives_the_same():
    lost = "  s_cmp_eq_u32 s4, 0\n  s_add_u32 {}, s5, 64\n{}  s_cselect_b32 s6, 1, 2\n"
    expect_fix(lost.format("s5", "+ s_cmp_eq_u32 s4, 0\n"), unsafe=True)
    assert not findings(lost.format("s5", ""))[0].fix.safe
    assert findings(lost.format("s4", ""))[0].fix is None


USE = "|s_load_dword s6, s[4:5], 0"


@pytest.mark.parametrize(
    "code",
    [
        "s_add_u32 s4, s4, s8|s_lshl_b32 s9, s9, 1|s_addc_u32 s5, s5, 0 !" + USE,
        "s_add_u32 s4, s8, s9|s_add_u32 s10, s10, 4|s_addc_u32 s5, s11, 0 !" + USE,
        "s_sub_u32 s4, s4, s8|s_addc_u32 s5, s5, 0 !" + USE,
        "s_addk_i32 s4, 0x400 !|s_addc_u32 s5, s5, 0" + USE,
        "v_cmp_eq_u32 vcc, 0, v0|v_add_u32 v2, v2, v1|v_addc_co_u32 v3, vcc, 0, v3, vcc !"
        "|global_load_dword v4, v[2:3], off",
        "s_add_u32 s4, s4, s8|s_mov_b32 s9, 1|s_addc_u32 s5, s5, 0" + USE,
        "s_add_i32 s4, s4, 1|s_cmp_lg_u32 s8, 0|s_addc_u32 s5, s5, 0",
        "v_add_co_u32 v2, s[8:9], v2, v1|v_add_co_u32 v6, vcc, v6, v1"
        "|v_addc_co_u32 v3, s[8:9], 0, v3, s[8:9]|global_load_dword v4, v[2:3], off",
    ],
)
def test_wrong_carries(code):
    check(code, "wrong-carry")


@pytest.mark.parametrize(("target", "kind"), [("gfx942", "add"), ("gfx1201", "add_co")])
def test_an_overflow_becomes_a_carry_and_keeps_its_symbols(target, kind):
    expect_fix(
        f"  .set step, 64\n- s_{kind}_i32 s4, s4, step\n+ s_{kind}_u32 s4, s4, step\n"
        "  s_addc_u32 s5, s5, 0\n  s_load_dword s6, s[4:5], 0\n",
        target,
    )


@pytest.mark.parametrize(
    "code",
    [
        "s_add_u32 s4, s4, s2 !|s_add_u32 s5, s5, 0" + USE,
        "s_add_u32 s8, s4, s2 !|s_and_b32 s9, s5, 0xffff|buffer_load_dword v1, v0, s[8:11], 0 "
        "offen",
        "v_add_u32 v2, s4, v0 !|v_mov_b32 v3, s5|global_load_dword v4, v[2:3], off",
        f"top: s_load_dword s6, s[4:5], 0|s_add_u32 s4, s4, 64 !|{AGAIN}",
        "s_add_u32 s8, s2, 4|s_add_u32 s4, s4, s8|s_addc_u32 s5, s5, 0" + USE,
        "s_or_b32 s4, s4, 4" + USE,
        "s_sub_i32 s8, 0, s4|s_and_b32 s8, s8, 15|s_add_u32 s4, s4, s8|s_addc_u32 s5, s5, 0" + USE,
        "s_and_b32 s8, s4, 15|s_sub_i32 s8, 16, s8|s_add_u32 s4, s4, s8|s_addc_u32 s5, s5, 0" + USE,
        "s_add_u32 s4, s4, 15 !|s_and_b32 s4, s4, -16" + USE,
        "v_mov_b32 v1, 0|v_add_u32 v0, 4, v0|v_lshl_add_u64 v[2:3], v[0:1], 0, s[4:5]"
        "|global_load_dword v4, v[2:3], off",
    ],
)
def test_missing_carries(code):
    check(POINTER + code, "missing-carry")


def test_a_message_has_the_name_of_the_argument():
    [found] = findings(
        whole(f"{POINTER}s_add_u32 s4, s4, s2\n{USE[1:]}", "*bias"), select="dataflow"
    )
    assert "lower half of bias" in found.message


@pytest.mark.parametrize(
    "code",
    [
        "v_mul_u32_u24 v4, s10, v2 !|v_mul_hi_u32 v5, v2, s10",
        "v_mul_lo_u32 v4, s10, v2|v_mul_hi_u32_u24 v5, s10, v2 !",
        "v_mul_u32_u24 v4, s10, v2|v_mul_hi_u32_u24 v5, s10, v2",
        "v_mul_u32_u24 v4, s10, v2|v_add_u32 v2, 1, v2|v_mul_hi_u32 v5, s10, v2",
        "s_and_b32 s10, s10, 0xffff|v_mul_u32_u24 v4, s10, v0|v_mul_hi_u32 v5, s10, v0",
    ],
)
def test_product_halves(code):
    check(code, "product-halves")


def test_a_multiply_is_widened_only_where_that_moves_no_code():
    expect_fix(
        "- v_mul_u32_u24_e64 v4, s10, v2\n+ v_mul_lo_u32 v4, s10, v2\n  v_mul_hi_u32 v5, s10, v2\n"
    )
    assert findings("v_mul_u32_u24 v4, s10, v2\nv_mul_hi_u32 v5, s10, v2")[0].fix is None


STORE = "global_store_dword v1, v2, s[0:1]"
BUFFER = "s_mov_b32 s6, 1024|s_mov_b32 s7, 0x20000|"
THROUGH = "buffer_load_dword v2, v1, s[4:7], 0 offen"


@pytest.mark.parametrize(
    "code",
    [
        f"global_load_dword v2, v1, s[0:1]|v_mov_b32 v2, 0 !|{STORE}",
        f"ds_read_b64 v[4:5], v1|ds_read_b64 v[4:5], v3 !|{MFMA}",
        f"{MFMA}|v_mfma_f32_16x16x16_f16 a[0:3], v[8:9], v[6:7], 0 !|v_accvgpr_read_b32 v2, a0",
        f"top: v_accvgpr_write_b32 a0, 0 !|{MFMA}|{AGAIN}|v_accvgpr_read_b32 v2, a0",
        f"{POINTER}s_mov_b32 s4, 8 !|top: s_sub_u32 s4, s4, 1|{THROUGH}|s_cbranch_scc0 top",
        f"{BUFFER}s_lshl_b32 s7, s2, 4 !|v_add_u32 v1, s7, v1|{THROUGH}",
        f"{BUFFER}s_mov_b32 s6, s2 !|top: {THROUGH}|s_sub_u32 s6, s6, 1|s_cmp_eq_u32 s6, 0"
        "|s_cbranch_scc0 top",
        f"s_and_saveexec_b64 s[8:9], vcc|s_mul_i32 s8, s2, 3 !|{STORE}|s_mov_b64 exec, s[8:9]",
        "global_load_dword v2, v1, s[0:1]|v_lshlrev_b32 v2, 2, v0|ds_read_b32 v3, v2",
        f"global_load_dword v2, v1, s[0:1]|global_load_dword v2, v3, s[0:1]|{STORE}",
        f"global_load_dword v2, v1, s[0:1]|v_cmpx_eq_u32 vcc, 0, v0|v_mov_b32 v2, 0|{STORE}",
        "global_load_dwordx2 v[4:5], v1, s[0:1]|v_mov_b32 v5, 0|ds_write_b64 v1, v[4:5]",
        f"top: {MFMA}|{AGAIN}|v_accvgpr_read_b32 v2, a0",
        f"{BUFFER}s_mul_i32 s6, s2, s3|{THROUGH}",
        "ds_read_b128 v[4:7], v1|ds_read_b128 v[6:9], v3 !|ds_write_b128 v1, v[4:7]",
        f"ds_read_b64 v[4:5], v1|ds_read_b32 v5, v3|{MFMA}",
        f"global_load_dwordx2 v[2:3], v1, s[0:1]|v_add_u32 v2, 4, v1 !|{STORE}",
        f"global_load_dwordx2 v[2:3], v1, s[0:1]|v_add_f32 v2, v6, v7|{STORE}",
        f"{BUFFER}s_mov_b32 s7, 0|s_mov_b32 s9, s7|{THROUGH}|s_mov_b32 s7, s9",
    ],
)
def test_overwritten_values(code):
    check(code, "overwritten")


@pytest.mark.parametrize(
    "code",
    [
        "s_load_dword s[alpha], s[0:1], 0|s_mov_b32 s[trips], 8 !|top: s_sub_u32 s[trips], "
        "s[trips], 1|s_cbranch_scc0 top|v_mul_f32 v1, s[alpha], v1",
        "global_load_dwordx4 v[tile:tile+3], v1, s[0:1]|v_add_u32 v[spare], 16, v1 !"
        "|global_store_dwordx4 v[spare], v[tile:tile+3], s[0:1]",
        "s_mov_b32 s[trips], 8|s_mul_i32 s1, s[trips], 4|s_mov_b32 s[alpha], 1.0"
        "|v_mul_f32 v1, s[alpha], v1",
        "s_mov_b32 s[alpha], 0|s_mov_b32 s[trips], 1.0|v_mul_f32 v1, s[alpha], v1",
    ],
)
def test_names_that_overlap(code):
    names = ".set alpha, 8|.set trips, 8|.set tile, 4|.set spare, 7|"
    for found in check(names + code, "name-overlap"):
        assert found.message.count("` and `") == 1


@pytest.mark.parametrize(
    "code",
    [
        "{fill}|top: {keep}|{borrow} !|{use}|{again}",
        "top: s_cbranch_vccz 1f|{fill}|1: s_cbranch_vccz 2f|{keep}|2: {borrow}|{use}|{again}",
        "top: s_cbranch_vccz 1f|{fill}|1: {keep}|{borrow}|v_not_b32 v[spare], v[spare]|{again}",
        "{fill}|{borrow}|{use}|v_writelane_b32 v[tile], s4, 0|v_readlane_b32 s5, v[tile], 0",
        "{fill}|{borrow}|{use}|v_mov_b32 v[tile], v2 quad_perm:[0,0,0,0]|{keep}",
        "{fill}|{borrow} !|{use}|v_mov_b32 v2, v[tile] quad_perm:[0,0,0,0]",
    ],
)
def test_a_name_that_is_filled_again_has_lost_nothing(code):
    code = code.format(
        fill="v_mov_b32 v[tile], s2",
        keep="ds_write_b32 v1, v[tile]",
        borrow="v_lshlrev_b32 v[spare], 2, v0",
        use="ds_write_b32 v[spare], v0",
        again=AGAIN,
    )
    check(f".set tile, 4|.set spare, 4|{code}", "name-overlap")


MASK = "v_cmp_gt_u32 vcc, 8, v0|s_and_saveexec_b64 s[8:9], vcc|"
RESTORE = "s_mov_b64 exec, s[8:9]"


@pytest.mark.parametrize(
    "code",
    [
        f"v_cmpx_gt_u32 vcc, 8, v0|{STORE}|{MFMA} !",
        f"{MASK}{STORE}|s_barrier|ds_read_b32 v3, v1 !",
        f"top: {MASK}{STORE} !|{AGAIN}",
        f"{MASK}s_cbranch_execz 1f|{STORE}|1: ds_write_b32 v1, v2 !",
        f"{MASK}{STORE}|{MASK[:-1]} !|{STORE}|{RESTORE}",
        f"{MASK}ds_read_b64 v[4:5], v1|{MFMA} !|{RESTORE}",
        f"{MASK}{STORE}",
        f"{MASK}{STORE}|{MFMA}|{RESTORE}",
        f"{MASK.replace('8, v0', '64, v0')}s_cbranch_execz 1f|ds_read_b64 v[4:5], v1|{MFMA}|1: "
        "s_endpgm",
        f"{MASK}s_cbranch_execz 1f|{STORE}|1: {RESTORE}|ds_write_b32 v1, v2",
    ],
)
def test_exec_that_is_not_restored(code):
    check(code, "exec-not-restored")


LEFT, NARROW = "v_add_u32 v1, 256, v1|v_cmp_gt_u32 vcc, s4, v1", "s_and_b64 exec, exec, vcc"
OUT = "s_branch top|out: s_nop 0"


@pytest.mark.parametrize(
    "code",
    [
        f"top: {STORE}|{LEFT}|s_cbranch_vccz out|s_and_saveexec_b64 s[8:9], vcc|{OUT}",
        f"top: {LEFT}|s_cbranch_vccz out|{NARROW}|{STORE}|{OUT}",
        f"top: {STORE}|{LEFT}|{NARROW}|s_cbranch_scc1 top",
        f"top: {LEFT}|s_cmp_eq_u64 vcc, 0|s_cbranch_scc1 out|{NARROW}|{STORE}|{OUT}",
        f"top: {STORE}|v_add_u32 v1, 256, v1|v_cmpx_gt_u32 vcc, s4, v1|s_cbranch_vccnz top",
        f"top: {LEFT}|s_cbranch_vccz 1f|{NARROW}|{STORE} !|1: {AGAIN}",
        f"top: {LEFT}|s_cbranch_vccz out|v_cmp_gt_u32 vcc, v2, v0|{NARROW}|{STORE} !|{OUT}",
        f"top: {LEFT}|s_cbranch_vccz out|{NARROW}|{STORE}|{OUT}|{MFMA} !",
    ],
)
def test_a_mask_that_ends_its_loop_may_stay(code):
    check(code, "exec-not-restored")


@pytest.mark.parametrize(
    "code",
    [
        "top: s_mov_b32 s4, 8|s_sub_u32 s4, s4, 1|s_cmp_lg_u32 s4, 0|s_cbranch_scc1 top !",
        "top: s_sub_u32 s5, s4, 1|s_cmp_lg_u32 s5, 0|s_cbranch_scc1 top !",
        "top: v_cmp_lt_u32 vcc, s4, v1|s_cbranch_vccnz top !",
        "top: s_sub_u32 s4, s4, 1|s_cmp_lg_u32 s4, 0|s_cbranch_scc0 top !",
        "top: s_cmp_eq_u32 s4, s5|s_cbranch_scc0 1f !|s_addk_i32 s4, 1|s_branch top|1: s_endpgm",
        "top: s_cmp_eq_u32 s4, s5|s_cbranch_scc1 1f|s_addk_i32 s4, 1|s_branch top|1: s_endpgm",
        "top: s_sub_u32 s5, s4, 1|s_mov_b32 s4, s5|s_cbranch_scc0 top",
        "top: s_memtime s[4:5]|s_cmp_lt_u32 s4, s8|s_cbranch_scc1 top",
        f"top: s_cmp_eq_u32 s4, 0|s_cbranch_scc1 1f|{AGAIN}|1: s_endpgm",
        "top: s_cmp_eq_u32 s4, 0|s_mov_b32 s4, 1|s_cbranch_scc1 top",
        "top: s_nop 0|s_cbranch_scc1 top",
    ],
)
def test_endless_loops(code):
    check(code, "endless-loop")


@pytest.mark.parametrize(
    "code",
    [
        f"top: global_load_dwordx4 v[4:7], v1, s[4:5] !|s_add_u32 s8, s8, 64|{MFMA}|{AGAIN}",
        f"top: global_load_lds_dword v1, s[4:5] !|{MFMA}|{AGAIN}",
        f"top: buffer_load_dwordx4 v[4:7], v1, s[4:7], s8 offen|s_add_u32 s8, s8, 64|{MFMA}|"
        f"{AGAIN}",
        f"top: global_load_dword v2, v1, s[4:5]|{MFMA}|v_mul_f32 v3, v2, v3|{AGAIN}",
    ],
)
def test_stuck_addresses(code):
    check(code, "stuck-address")


@pytest.mark.parametrize(("scratch", "count"), [(0, 1), (64, 0)])
def test_a_spilled_factor_is_reloaded_from_one_address(scratch, count):
    slot = "v[4:5], off, s[0:3], s33 offset:16"
    code = f"buffer_store_dwordx2 {slot}\ntop: buffer_load_dwordx2 {slot}\n{MFMA}\n{AGAIN}"
    text = whole(code, fields=f".amdhsa_private_segment_fixed_size {scratch}")
    assert len(findings(text, select="dataflow/stuck-address")) == count


def test_a_fragment_that_meets_two_others_is_no_fault_if_none_is_left_over():
    twice = f"{MFMA}|{MFMA.replace('v[6:7]', 'v[8:9]')}"
    check(f"top: ds_read_b128 v[2:5], v1|{twice} !|{AGAIN}", "repeated-fragment")
    check(f"top: ds_read_b64 v[4:5], v1|{twice}|{AGAIN}", "repeated-fragment")


def test_a_line_that_cannot_be_read_may_be_the_missing_step():
    text = "top: s_subb_u33 s4, s4, 1\ns_cmp_lg_u32 s4, 0\ns_cbranch_scc1 top"
    assert [one.family for one in findings(text)] == ["syntax"]


@pytest.mark.parametrize(("step", "overlaps"), [(32, True), (64, False)])
def test_a_step_that_is_shorter_than_a_row_of_the_tile(step, overlaps):
    rows = "v_lshrrev_b32 v2, 2, v0\nv_and_b32 v1, 3, v0\nv_lshlrev_b32 v1, 4, v1"
    loop = f"top: global_load_dwordx4 v[4:7], v1, s[0:1]\ns_add_u32 s0, s0, {step}"
    text = whole(
        f"{rows}\nv_mad_u32_u24 v1, v2, s2, v1\n{loop}\ns_addc_u32 s1, s1, 0\n{MFMA}\n{AGAIN}"
    )
    found = findings(text, select="dataflow")
    assert [one.code for one in found] == ["dataflow/stuck-address"] * overlaps


def test_two_accumulators_that_get_one_product():
    def step(sum_, a, b):
        return f"v_mfma_f32_16x16x4_f32 a[{sum_}:{sum_ + 3}], v{a}, v{b}, a[{sum_}:{sum_ + 3}]|"

    three = f"top: {step(0, 2, 4)}{step(4, 2, 5)}{step(8, 3, 4)}"
    check(f"{three}{step(12, 2, 5)[:-1]} !|{AGAIN}", "repeated-fragment")
    check(f"{three}{step(12, 3, 5)}{AGAIN}", "repeated-fragment")
    check(f"{three}ds_read_b32 v5, v1|{step(12, 2, 5)}{AGAIN}", "repeated-fragment")


@pytest.mark.parametrize(
    ("between", "offset", "mark"),
    [("", 0, "!"), ("", 8, ""), ("s_barrier|", 0, ""), ("v_add_u32 v1, 8, v1|", 0, "")],
)
def test_a_copied_read_that_keeps_its_offset(between, offset, mark):
    reads = f"ds_read_b64 v[6:7], v1|{between}ds_read_b64 v[8:9], v1 offset:{offset} {mark}"
    second = MFMA.replace("v[6:7]", "v[8:9]").replace("v[4:5]", "v[2:3]")
    check(f"top: {reads.replace(' offset:0', '')}|{MFMA}|{second}|{AGAIN}", "repeated-fragment")


@pytest.mark.parametrize(("last", "is_lost"), [("v_mul_f32", True), ("v_add_u32", False)])
def test_an_argument_that_gives_way_to_an_integer(last, is_lost):
    code = "s_load_dword s8, s[0:1], 0\ns_movk_i32 s8, 144\nv_mul_u32_u24 v1, s8, v0\n"
    found = findings(whole(f"{code}{last} v2, s8, v1", "ialpha"), select="dataflow")
    assert ["overwrites s8, alpha" in one.message for one in found] == [True] * is_lost


@pytest.mark.parametrize(
    "code",
    [
        "s_load_dword s8, s[0:1], 8|s_movk_i32 s8, 9|v_mul_u32_u24 v1, s8, v0|v_mul_f32 v2, s8, v1",
        f"{POINTER}s_mov_b32 s4, 8|global_store_dword v0, v0, s[4:5]",
    ],
)
def test_a_compiler_may_reuse_the_register_of_an_argument(code):
    def count(maker):
        text = whole(code.replace("|", "\n"), "*a ialpha", metadata=maker)
        return len(findings(text, select="dataflow/overwritten"))

    assert (count(""), count(".uses_dynamic_stack: false")) == (1, 0)


@pytest.mark.parametrize(("second", "fourth", "mark"), [(5, 5, ""), (4, 5, "!"), (4, 4, "")])
def test_a_repeat_stands_out_only_if_it_is_alone(second, fourth, mark):
    step = "v_mfma_f32_16x16x4_f32 a[{0}], v{1}, v{2}, a[{0}]".format
    first = f"{step('0:3', 2, 4)}|{step('0:3', 3, second)} {mark}"
    check(f"top: {first}|{step('4:7', 6, 4)}|{step('4:7', 7, fourth)}|{AGAIN}", "repeated-fragment")


@pytest.mark.parametrize(("total", "mark"), [("a[0:3]", "!"), ("0", "")])
def test_types_may_differ_between_sums_but_not_within_one(total, mark):
    other = f"v_mfma_f32_16x16x16_bf16 a[0:3], v[4:5], v[6:7], {total} {mark}"
    check(f"{MFMA}|{MFMA}|v_accvgpr_read_b32 v9, a0|{other}", "mixed-types")


@pytest.mark.parametrize(("rest", "mark"), [((3,), "!"), ((2, 3), ""), ((), "")])
def test_an_accumulator_register_that_is_copied_twice(rest, mark):
    reads = "|".join(f"v_accvgpr_read_b32 v{20 + n}, a{n}" for n in (0, 1, *rest))
    check(f"top: {MFMA}|{AGAIN}|{reads}|v_accvgpr_read_b32 v9, a1 {mark}", "skipped-accumulator")


@pytest.mark.parametrize(
    "code",
    [
        "v_lshlrev_b32 v1, v0, 3 !|ds_read_b32 v2, v1",
        "v_lshrrev_b32 v1, v0, 6 !|v_mul_lo_u32 v2, v1, s4",
        "v_lshlrev_b32 v1, v0, 1|v_add_u32 v2, -1, v1",
        "v_lshlrev_b32 v1, v0, 3|v_and_b32 v2, v1, v3",
    ],
)
def test_shifts_of_a_small_number(code):
    check(code, "swapped-shift")


SOME_LANES = "v_cmp_gt_u32 vcc, s9, v0|s_and_saveexec_b64 s[12:13], vcc"


@pytest.mark.parametrize(("between", "mark"), [("", "!"), ("v_ashrrev_i32 v3, 31, v2", "")])
def test_an_upper_half_that_is_replaced_in_the_lanes_that_go_on(between, mark):
    halves = f"v_add_co_u32 v4, vcc, s4, v0|v_addc_co_u32 v3, vcc, 0, v1, vcc {mark}"
    use = "v_lshlrev_b64 v[6:7], 2, v[2:3]"
    check(f"v_add_u32 v2, s8, v0|{halves}|{SOME_LANES}|{between}|{use}", "wrong-carry")


@pytest.mark.parametrize(("between", "count"), [("", 1), ("ds_read_b32 v3, v0", 0)])
def test_a_copy_that_is_replaced_in_the_lanes_that_go_on(between, count):
    code = (
        "s_load_dword s8, s[0:1], 0|s_movk_i32 s8, 144|v_mov_b32 v3, s8|v_add_u32 v1, v3, v0|"
        f"{SOME_LANES}|{between}|v_mul_f32 v2, v3, v1"
    )
    text = whole(code.replace("|", "\n"), "ialpha")
    assert len(findings(text, select="dataflow/overwritten")) == count
