"""What assembles and then fails. Each rule's own example runs in test_rules.py."""

import pytest
from snippets import expect, findings
from whole_kernels import whole


def kernel(body, **fields):
    fields = {"next_free_sgpr": 16, "next_free_vgpr": 16, "accum_offset": 8, **fields}
    lines = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    return f"k:\n{body}\n.amdhsa_kernel k\n{lines}.end_amdhsa_kernel\n"


def codes(text, **options):
    return [f.code[7:] for f in findings(text, **{"select": "kernel", **options})]


@pytest.mark.parametrize(
    ("line", "beyond"),
    [
        ("v_mov_b32 v7, 0", False),
        ("v_mov_b32 v8, 0", True),
        ("v_accvgpr_write_b32 a7, 0", False),
        ("v_accvgpr_write_b32 a8, 0", True),
        ("s_mov_b32 s15, 0", False),
        ("s_mov_b32 s90, 0", True),
    ],
)
def test_registers_end_where_the_descriptor_says(line, beyond):
    assert codes(kernel(f"{line}\ns_endpgm")) == ["register-allocation"] * beyond


@pytest.mark.parametrize(
    ("declared", "offset", "beyond"),
    [(256, 0, False), (256, 4, True), (0, 4096, False), (0, 65400, True)],
)
def test_lds_ends_at_the_declared_size_or_the_processors(declared, offset, beyond):
    body = f"v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0 offset:{offset}\ns_endpgm"
    text = kernel(body, group_segment_fixed_size=declared)
    assert codes(text, workgroup_size=64) == ["lds-out-of-bounds"] * beyond


def test_a_register_written_on_one_path_is_not_unwritten():
    body = (
        "s_cmp_eq_u32 s0, 0\ns_cbranch_scc0 x\nv_mov_b32 v1, 0\nx: v_add_u32 v2, {}, v0\ns_endpgm"
    )
    assert codes(kernel(body.format("v1"))) == []
    assert codes(kernel(body.format("v3"))) == ["unwritten-register"]


def test_a_snippet_may_read_anything_and_stop_anywhere():
    expect("v_add_u32 v2, v30, v0")


def test_a_branch_past_the_last_endpgm_runs_off_the_end():
    body = "s_cmp_eq_u32 s0, 0\ns_cbranch_scc0 x\ns_endpgm\nx:"
    assert codes(kernel(body)) == ["missing-endpgm"]


def test_a_kernel_does_not_fall_into_the_next():
    second = kernel("s_endpgm").replace("k:", "m:").replace("_kernel k", "_kernel m")
    assert codes(kernel("s_nop 0") + second) == ["missing-endpgm"]


def test_ping_pong_waves_that_make_up_the_count_are_not_divergent():
    expect(
        """
        v_readfirstlane_b32 s4, v0
        s_cmp_eq_u32 s4, 0
        s_cbranch_scc0 a
        s_barrier
        a: s_barrier
        s_cbranch_scc1 b
        s_barrier
        b: s_endpgm
        """,
        workgroup_size=128,
    )


def test_a_branch_that_all_waves_take_alike_is_not_divergent():
    expect("s_cmp_eq_u32 s4, 0\ns_cbranch_scc0 x\ns_barrier\nx: s_endpgm", workgroup_size=128)


@pytest.mark.parametrize(
    ("vgpr", "agpr", "severity"), [(9, 0, "hint"), (9, 1, "error"), (16, 0, "error")]
)
def test_a_vgpr_past_accum_offset_is_harmless_only_on_an_unused_agpr(vgpr, agpr, severity):
    body = f"v_mov_b32 v{vgpr}, 0\nv_accvgpr_write_b32 a{agpr}, 0\ns_endpgm"
    assert [found.severity for found in findings(kernel(body))] == [severity]


def test_a_descriptor_that_is_built_and_never_used_reads_nothing():
    body = "s_and_b32 s9, s9, 0xffff\ns_or_b32 s9, s9, 0x40000\n{}\ns_endpgm"
    assert codes(kernel(body.format(""))) == []
    assert (
        codes(kernel(body.format("buffer_store_dword v0, off, s[8:11], 0")))
        == ["unwritten-register"] * 2
    )


def test_a_conditional_move_does_not_use_its_destination():
    assert (
        codes(kernel("s_cmp_eq_u32 s0, 0\ns_cmovk_i32 s9, 1\ns_add_u32 s8, s9, 1\ns_endpgm")) == []
    )


@pytest.mark.parametrize(("afterwards", "severity"), [("", "hint"), ("s_barrier", "warning")])
def test_waves_may_leave_a_loop_apart_only_if_they_then_end(afterwards, severity):
    snippet = f"""
        v_readfirstlane_b32 s4, v0
        s_lshr_b32 s4, s4, 5
        again: s_barrier
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 again
        {afterwards}
        s_endpgm
    """
    assert [found.severity for found in findings(snippet, workgroup_size=128)] == [severity]


def test_a_flag_compared_in_place_turns_the_barrier_rules_off_and_says_so():
    snippet = """
        v_lshlrev_b32 v1, 2, v0
        s_mov_b32 m0, 0
        ds_write_b32 v1, v0
        v_cmp_eq_u32 vcc, src_lds_direct, v0
        s_cbranch_vccz done
        s_nop 0
        done: s_endpgm
    """
    found = findings(snippet, "gfx908", workgroup_size=128)
    assert "coverage/lds-flags" in [finding.code for finding in found]


def kernel_codes(code, target="gfx942", **more):
    text = whole(code.replace("|", "\n"), target=target, **more)
    return [(one.code[7:], one.severity) for one in findings(text, target, select="kernel")]


AGAIN, SUM = "s_add_u32 s4, s4, 1|s_cmp_lt_u32 s4, s2|s_cbranch_scc1 top", "ds_write_b32 v0, v4"
UNWRITTEN = [("unwritten-register", "warning")]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"top: v_add_f32 v4, v4, v0|{AGAIN}|{SUM}", UNWRITTEN),
        (f"top: {SUM}|v_mov_b32 v4, s4|{AGAIN}", UNWRITTEN),
        (f"top: s_cmp_eq_u32 s4, 0|s_cbranch_scc1 1f|{SUM}|1: v_mov_b32 v4, s4|{AGAIN}", []),
        (f"top: v_add_f32 v4, v4, v0|{AGAIN}", []),
        ("v_mov_b32 v4, 0|global_store_dwordx2 v0, v[4:5], s[0:1]", UNWRITTEN),
        ("v_mov_b32 v4, 0|v_mad_u64_u32 v[6:7], s[8:9], v0, v0, v[4:5]", []),
    ],
)
def test_first_trips_and_single_words(code, expected):
    assert kernel_codes(f"s_mov_b32 s4, 0|{code}") == expected


def test_a_comment_on_a_later_read_still_accepts_a_register_that_is_unwritten():
    later = "v_add_f32 v6, v5, v5 ; asmlint: ignore=kernel/unwritten-register"
    assert kernel_codes(f"v_mov_b32 v4, 0|global_store_dwordx2 v0, v[4:5], s[0:1]|{later}") == []


@pytest.mark.parametrize(
    ("sgpr", "uses_vcc", "fits"), [(29, 1, 1), (30, 1, 0), (31, 0, 1), (32, 0, 0)]
)
def test_vcc_takes_the_highest_two_sgprs(sgpr, uses_vcc, fits):
    code = f"s_mov_b32 s{sgpr}, 0" + "|v_cmp_eq_u32 vcc, 0, v0" * uses_vcc
    found = kernel_codes(code, fields=".amdhsa_next_free_sgpr 24")
    assert found == [("register-allocation", "error")] * (not fits)


SIGNAL, WAIT = "s_barrier_signal -3", "s_barrier_wait -3"
SKIP = "s_cmp_eq_u32 ttmp9, 0|s_cbranch_scc1 1f"


@pytest.mark.parametrize(
    ("code", "is_unpaired"),
    [
        (f"{SIGNAL}|{SKIP}|{WAIT}|1: {SIGNAL}|{WAIT}", True),
        (f"{SKIP}|{SIGNAL}|1: {WAIT}", True),
        (f"{SKIP}|{SIGNAL}|1: {SKIP}|{WAIT}|1: {SIGNAL}|{WAIT}", False),
        (f"s_bfe_u32 s8, ttmp8, 0x50019|s_cbranch_scc1 1f|{SIGNAL}|1: {WAIT}", False),
    ],
)
def test_halves_of_the_clusters_barrier(code, is_unpaired):
    assert kernel_codes(code, "gfx1250") == [("unpaired-barrier", "warning")] * is_unpaired


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [
        ("s_andn2_b64 s[8:9], s[8:9], exec", False),
        ("s_or_b64 s[8:9], s[8:9], exec", False),
        ("s_and_b64 s[8:9], s[8:9], exec", True),
        ("s_or_b64 exec, s[8:9], exec", True),
    ],
)
def test_a_mask_that_llvm_builds_lane_by_lane_may_start_undefined(line, is_reported):
    body = f"{line}\nv_cndmask_b32 v1, 0, 1, s[8:9]\ns_endpgm"
    assert codes(kernel(body)) == ["unwritten-register"] * is_reported
