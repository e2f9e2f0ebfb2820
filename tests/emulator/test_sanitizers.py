"""Each sanitizer finds its fault, and is quiet on the sound twin."""

import numpy as np
import pytest
from launches import check, launch

import asmlint

STORE = "global_store_dword v1, v2, s[4:5]"
WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"


def test_out_of_bounds_names_the_argument_the_lane_and_the_distance():
    out = np.zeros(60, np.uint32)
    (finding,) = check(
        "global_store_dword v1, v0, s[4:5] ; expect: run/out-of-bounds", out
    ).findings
    assert "offset 240 of argument 0, reaching 4 bytes past the end of its 240" in finding.message
    assert (finding.data["workgroup"], finding.data["wave"], finding.data["lane"]) == ([0], 0, 60)
    assert out.tolist() == list(range(60))


def test_a_range_check_drops_words_one_by_one_with_no_finding():
    out = np.zeros(256, np.uint32)
    body = (
        "s_mov_b32 s6, 24\ns_mov_b32 s7, 0x20000\nv_lshlrev_b32 v1, 4, v0\nv_mov_b64 v[4:5], -1\n"
    )
    check(f"{body}v_mov_b64 v[6:7], -1\nbuffer_store_dwordx4 v[4:7], v1, s[4:7], 0 offen", out)
    assert np.flatnonzero(out).tolist() == list(range(6))


@pytest.mark.parametrize(
    ("step", "bits"),
    [("v_mul_u32_u24 v3, s8, v3", "24 bits"), ("v_mul_lo_u32 v3, s8, v3", "32 bits")],
)
def test_a_wrap_names_its_step(step, bits):
    factor = 1 if "24" in bits else 300
    body = f"""s_mov_b32 s8, 0x1000100
    v_mov_b32 v3, {factor}
    {step} ; expect: run/address-overflow
    v_add_u32 v1, v1, v3
    global_store_dword v1, v0, s[4:5]"""
    (finding,) = check(body, asmlint.Buffer(8 << 30)).findings
    assert bits in finding.message
    assert finding.data["meant"] == 0x1000100 * factor


def test_a_wrapped_size_in_a_descriptor_is_found():
    body = """s_mov_b32 s8, 0x10000
    s_mul_i32 s6, s8, s8 ; expect: run/address-overflow
    s_mov_b32 s7, 0x20000
    buffer_store_dword v0, v1, s[4:7], 0 offen"""
    check(body, asmlint.Buffer(4 << 30))


def test_negative_steps_and_wide_products_are_no_wraps_and_a_huge_buffer_is_sparse():
    huge = asmlint.Buffer(100 << 30)
    body = """v_add_u32 v1, 64, v1
    v_add_u32 v1, -64, v1
    v_mov_b32 v2, s2
    v_mov_b32 v4, 0x100000
    v_mad_u64_u32 v[2:3], vcc, v2, v4, s[4:5]
    v_add_co_u32 v2, vcc, v2, v1
    v_addc_co_u32 v3, vcc, 0, v3, vcc
    global_store_dword v[2:3], v0, off"""
    check(body, huge, grid=102400, workgroups=[102399])
    assert np.frombuffer(huge.read(102399 << 20, 256), np.uint32).tolist() == list(range(64))
    assert len(huge.touched()) == 1


@pytest.mark.parametrize(
    ("line", "is_defined"),
    [
        ("v_and_b32 v2, 0, v9", True),
        ("v_and_b32 v2, 1, v9", False),
        ("v_xor_b32 v2, v9, v9", True),
        ("v_mul_lo_u32 v2, v9, 0", True),
        ("v_mul_f32 v2, 0, v9", False),
        ("v_lshlrev_b32 v2, 16, v9\nv_add_u32 v2, v2, v0\nv_bfe_u32 v2, v2, 0, 16", True),
        ("v_lshlrev_b32 v2, 16, v9\nv_or_b32 v2, 4, v2\nv_ffbl_b32 v2, v2", True),
        ("v_lshrrev_b32 v2, 30, v9\nv_cmp_gt_u32 vcc, 4, v2\nv_cndmask_b32 v2, 0, v0, vcc", True),
        ("v_lshrrev_b32 v2, 30, v9\nv_cmp_gt_u32 vcc, 3, v2\nv_cndmask_b32 v2, 0, v0, vcc", False),
        ("s_mov_b32 s8, 0x03020100\nv_perm_b32 v2, v9, v0, s8", True),
        ("s_mov_b32 s8, 0x04020100\nv_perm_b32 v2, v9, v0, s8", False),
        ("s_mov_b64 exec, 1\nv_mov_b32 v2, 0\ns_mov_b64 exec, -1", False),
        (f"ds_write_b16 v1, v0\nds_read_b32 v2, v1\n{WAIT}", False),
        (f"ds_write_b16 v1, v0\nds_read_u16 v2, v1\n{WAIT}", True),
        (f"scratch_store_dword off, v9, s2\nscratch_load_dword v2, off, s2\n{WAIT}", False),
        ("v_mfma_f32_4x4x1_16b_f32 v[2:5], v0, v9, 0", False),
    ],
)
def test_undefined_bits_are_followed(line, is_defined):
    check(f"{line}\n{STORE}" + " ; expect: run/uninitialised" * (not is_defined))


def test_an_undefined_address_or_branch():
    check("s_cmp_eq_u32 s9, 1\ns_cbranch_scc1 next ; expect: run/uninitialised\nnext:")
    check("v_and_b32 v1, 4, v9\nglobal_load_dword v2, v1, s[4:5] ; expect: run/uninitialised")


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("ds_write_b32 v3, v0", True),
        ("ds_write_b32 v3, v3", False),
        ("ds_write_b32 v3, v3\nds_read_b32 v2, v3", False),
        ("ds_write_b32 v1, v0\nds_read_b32 v2, v4", True),
        ("ds_write_b32 v1, v0\ns_barrier\nds_read_b32 v2, v4", False),
        ("ds_write_b32 v1, v0\ns_barrier\nds_read_b32 v2, v4\nds_write_b32 v1, v1", True),
        ("ds_write_b32 v1, v0\ns_barrier\nds_read_b32 v2, v4\nds_write_b32 v1, v0", False),
        ("ds_write_b16 v1, v0\nds_write_b16 v4, v0 offset:2", False),
        ("ds_write_b32 v1, v0\ns_barrier\nds_add_u32 v3, v0", False),
        ("ds_write_b32 v1, v0\nds_add_u32 v3, v0", True),
    ],
)
def test_races_in_lds(body, races):
    head = "v_and_b32 v3, 255, v1\nv_xor_b32 v4, 256, v1\n"
    check(head + body + " ; expect: run/race" * races, size=128, grid=3)


def test_a_split_barrier_orders_only_what_follows_its_wait():
    head = "v_xor_b32 v4, 128, v1\nds_store_b32 v1, v0\ns_wait_dscnt 0\ns_barrier_signal -1\n"
    check(f"{head}s_barrier_wait -1\nds_load_b32 v2, v4", target="gfx1200")
    check(f"{head}ds_load_b32 v2, v4 ; expect: run/race\ns_barrier_wait -1", target="gfx1200")


@pytest.mark.parametrize("grid", [2, 600])
def test_races_between_workgroups(grid):
    last = f"s_cmp_eq_u32 s2, {grid - 1}\ns_cbranch_scc0 end\n"
    check(f"v_mov_b32 v2, s2\n{STORE} ; expect: run/race", grid=grid)
    check(f"v_mov_b32 v2, 7\n{STORE}", grid=grid)
    check("global_atomic_add v1, v0, s[4:5]", grid=grid)
    read = f"global_load_dword v2, v1, s[4:5]\n{WAIT}\n"
    check(f"{read}{last}v_add_u32 v2, 1, v2\n{STORE} ; expect: run/race\nend:", grid=grid)


@pytest.mark.parametrize("grid", [2, 600])
def test_a_flag_hands_data_from_a_later_workgroup_to_an_earlier(grid):
    data, flag = np.zeros(128, np.uint32), np.zeros(1, np.uint32)
    body = f"""v_mov_b32 v3, 0
    s_cmp_eq_u32 s2, 0
    s_cbranch_scc1 spin
    s_cmp_eq_u32 s2, {grid - 1}
    s_cbranch_scc0 end
    global_store_dword v1, v0, s[4:5]
    global_atomic_or v3, v0, s[6:7]
    s_endpgm
    spin:
    global_load_dword v2, v3, s[6:7] sc1
    {WAIT}
    v_cmp_eq_u32 vcc, 0, v2
    s_cbranch_vccnz spin
    global_load_dword v2, v1, s[4:5]
    {WAIT}
    {STORE} offset:256
    end:"""
    assert check(body, data, flag, grid=grid).completed
    assert data.tolist() == [*range(64)] * 2
    stuck = launch(body, grid=grid, workgroups=[0])[0]
    assert (stuck.completed, [one.code for one in stuck.findings]) == (False, ["run/hang"])


def test_a_wait_is_missed_only_on_the_path_that_is_taken():
    body = "global_load_dword v2, v1, s[4:5]\ns_cmp_eq_u32 s2, 1\ns_cbranch_scc1 use\n"
    body += f"{WAIT}\nuse:\nv_mov_b32 v3, v2"
    check(body)
    (finding,) = check(f"{body} ; expect: run/not-waited", grid=2).findings
    assert finding.data["workgroup"] == [1]


def test_lds_dma_needs_its_wait_and_then_a_barrier():
    head = "v_readfirstlane_b32 s8, v1\ns_mov_b32 m0, s8\nglobal_load_lds_dword v1, s[4:5]\n"
    head += "v_xor_b32 v4, 256, v1\n"
    check(f"{head}ds_read_b32 v2, v1 ; expect: run/not-waited")
    check(f"{head}{WAIT}\nds_read_b32 v2, v1")
    check(f"{head}s_barrier\n{WAIT}\nds_read_b32 v2, v4 ; expect: run/race", size=128)
    check(f"{head}{WAIT}\ns_barrier\nds_read_b32 v2, v4", size=128)


@pytest.mark.parametrize(
    ("step", "test", "reason"),
    [
        ("v_add_u32 v1, 1, v1", "s_cmp_lt_u32 s8, 5", "nothing that its branches test changes"),
        ("s_add_u32 s8, s8, 4", "s_cmp_lg_u32 s8, 1001", "never"),
        ("s_sub_u32 s8, s8, 1", "s_cmp_lg_u32 s8, 0", "more trips"),
        ("s_add_u32 s8, s8, 1", "s_cmp_lt_u32 s8, 3000", None),
        ("s_add_u32 s8, s8, 0x200000", "s_cmp_lg_u32 s8, 0", None),
    ],
)
def test_an_endless_loop_is_proved_so(step, test, reason):
    result = launch(f"s_mov_b32 s8, 0\ntop:\n{step}\n{test}\ns_cbranch_scc1 top")[0]
    assert result.completed == (reason is None)
    assert [(f.severity, reason in f.message) for f in result.findings] == [("error", True)] * bool(
        reason
    )


def test_a_loop_that_was_not_proved_endless_is_a_warning():
    body = "s_mov_b32 s8, 1\ntop:\ns_xor_b32 s8, s8, 2\ns_cbranch_scc1 top ; expect: run/hang"
    result = check(body, max_steps=2000)
    assert (result.completed, result.findings[0].severity) == (False, "warning")


def test_a_wait_for_a_barrier_that_was_not_signalled_hangs():
    assert not check("s_barrier_wait -1 ; expect: run/hang", target="gfx1200").completed


def test_a_comment_suppresses_a_finding_and_check_does_not_call_it_unused():
    result, text = launch(f"{STORE} ; asmlint: ignore=run/uninitialised")
    assert result.findings == []
    assert asmlint.check(text, target="gfx942", select="run,suppression") == []
