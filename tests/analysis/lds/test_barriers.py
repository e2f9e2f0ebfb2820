"""Races between waves, and where their cures go."""

import re

import pytest
from snippets import expect, expect_fix, findings

import asmlint

# v1 is a lane's own dword, and v2 that of the same lane in the other wave.
SETUP = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 0x100, v1\nv_readfirstlane_b32 s8, v1\n"
WAIT = "s_waitcnt lgkmcnt(0)"
STEPS = {
    "W": f"ds_write_b32 v1, v0\n{WAIT}",
    "R": f"ds_read_b32 v3, v2\n{WAIT}\nv_add_u32 v4, v4, v3",
    "X": f"ds_write_b32 v1, v0 offset:512\n{WAIT}",  # a second buffer
    "Y": f"ds_read_b32 v3, v2 offset:512\n{WAIT}\nv_add_u32 v4, v4, v3",
    "O": f"ds_write_b32 v2, v0\n{WAIT}",  # over the other wave's
    "A": f"ds_add_u32 v2, v0\n{WAIT}",
    "C": f"ds_add_u32 v1, v0\n{WAIT}",
    "D": "s_mov_b32 m0, s8\ns_nop 0\nglobal_load_lds_dword v1, s[0:1]\ns_waitcnt vmcnt(0)",
    "B": "s_barrier",
}


def kernel(program):
    """Write out a program such as `[W B R]`, in which brackets are loops of unknown length."""
    lines, loops = [SETUP], []
    for number, step in enumerate(program.replace(" ", "")):
        if step == "[":
            loops.append(number)
            lines.append(f"s_mov_b32 s{20 + len(loops)}, s{10 + len(loops)}\nloop{number}: ;[")
        elif step == "]":
            count = f"s{20 + len(loops)}"
            lines.append(f"s_sub_u32 {count}, {count}, 1\ns_cmp_lg_u32 {count}, 0")
            lines.append(f"s_cbranch_scc1 loop{loops.pop()} ;]")
        else:
            lines.append(re.sub("(?m)$", f" ;{step}" * (step != "B"), STEPS[step], count=1))
    return "\n".join([*lines, "s_endpgm\n"])


def program_of(text):
    return "".join(mark or "B" for mark in re.findall(r";(.)|s_barrier", text))


@pytest.mark.parametrize(
    "program",
    [
        *("", "W", "R", "W B R", "R B W", "D B R", "W X B R B Y", "W B Y R", "W W", "A C"),
        *("[W B R B]", "[B W B R]", "[[W B R B]]", "W B [R]", "R B W W W", "[W B R B] W"),
        "[W B R X B Y]",  # double buffering
        "[[W] B [R] B]",
    ],
)
def test_clean(program):
    assert findings(kernel(program), workgroup_size=128, select="barrier") == []


FORWARD, CARRIED = False, True
WR, RW, WW = "write-then-read", "read-then-overwrite", "write-then-write"


@pytest.mark.parametrize(
    ("program", "races", "repaired"),
    [
        ("W R", [(WR, FORWARD)], "W B R"),
        ("R W", [(RW, FORWARD)], "R B W"),
        ("W O", [(WW, FORWARD)], "W B O"),
        ("D R", [(WR, FORWARD)], "D B R"),
        ("W A", [(WR, FORWARD)], "W B A"),
        ("C R", [(WR, FORWARD)], "C B R"),
        ("W X R Y", [(WR, FORWARD)], "W X B R Y"),
        ("R W W W", [(RW, FORWARD)], "R B W W W"),
        ("[W B R]", [(RW, CARRIED)], "[B W B R]"),
        ("[W R]", [(RW, CARRIED), (WR, FORWARD)], "[B W B R]"),
        ("W [R]", [(WR, FORWARD)], "W B [R]"),
        ("[W] R", [(WR, FORWARD)], "[W] B R"),
        ("[[W] B R]", [(RW, CARRIED)], "[B [W] B R]"),
        ("[[W] [B R]]", [(RW, CARRIED)], "[B [W] [B R]]"),
        ("W [R B W]", [(WR, CARRIED)], "W [B R B W]"),
    ],
)
def test_race_and_its_fewest_barriers(program, races, repaired):
    found = findings(kernel(program), workgroup_size=128, select="barrier")
    assert [(f.code, f.data["loop_carried"]) for f in found] == [
        (f"barrier/{code}", carried) for code, carried in races
    ]
    result = asmlint.fix(kernel(program), target="gfx942", workgroup_size=128, select="barrier")
    assert (program_of(result.text), result.findings) == (repaired.replace(" ", ""), [])


def test_one_wave_has_no_races():
    assert findings(kernel("[W R]").replace("0x100", "0x80"), workgroup_size=64) == []


def test_wave_private_data_has_none():
    assert findings(kernel("[W R]").replace("0x100", "0x80"), workgroup_size=256) == []


def test_a_finding_names_two_waves_and_a_byte():
    (found,) = findings(kernel("W R"), workgroup_size=128)
    assert (found.severity, found.data["waves"], found.data["byte"]) == ("error", [1, 0], 256)
    assert re.match(r"wave 0's ds_read_b32 reads LDS byte 256, which wave 1's ds_w", found.message)


def snippet(text):
    """Put the usual setup before an indented snippet."""
    indent = re.match(r"\n( *)", text)[1]
    return "\n" + "".join(f"{indent}{line}\n" for line in SETUP.splitlines()) + text[1:].rstrip(" ")


def test_bytes_of_one_dword_do_not_race():
    text = """
        v_lshrrev_b32 v5, 6, v0
        v_and_b32 v6, 63, v0
        v_lshl_add_u32 v5, v6, 2, v5
        ds_write_b8 v5, v0
        ds_write_b8 v5, v0 offset:{}
    """
    assert findings(text.format(2), workgroup_size=128) == []
    assert findings(text.format(1), workgroup_size=128)[0].data["byte"] == 1


def test_waves_that_write_one_address_from_one_instruction_agree():
    expect("v_mov_b32 v1, 0\nds_write_b32 v1, v1", workgroup_size=256)


@pytest.mark.parametrize(
    ("then", "races"), [("v_mov_b32 v3, 0", 0), ("v_mov_b32 v4, v3", 1), ("", 1)]
)
def test_a_read_that_is_thrown_away_cannot_race(then, races):
    text = f"{SETUP}ds_read_b32 v3, v2\n{WAIT}\nds_write_b32 v1, v0\n{then}\ns_endpgm"
    assert len(findings(text, workgroup_size=128)) == races


def test_nor_can_the_last_prefetch_of_a_loop():
    text = snippet("""
        top: v_add_u32 v4, v4, v3
        s_barrier
        ds_read_b32 v3, v2
        s_waitcnt lgkmcnt(0)
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 top
        ds_write_b32 v1, v4
    """)
    assert findings(text, workgroup_size=128) == []


def test_a_toggled_double_buffer_needs_one_barrier():
    text = snippet("""
        top: ds_write_b32 v1, v0
        s_waitcnt lgkmcnt(0)
        s_barrier
        ds_read_b32 v3, v2
        s_waitcnt lgkmcnt(0)
        v_add_u32 v4, v4, v3
        v_xor_b32 v1, TOGGLE, v1
        v_xor_b32 v2, TOGGLE, v2
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 top
    """)
    assert findings(text.replace("TOGGLE", "512"), workgroup_size=128) == []
    assert len(findings(text.replace("TOGGLE", "0"), workgroup_size=128)) == 1


def test_the_wait_before_a_new_barrier_is_the_weakest():
    expect_fix(
        snippet("""
          ds_write_b32 v1, v0
          ds_write_b32 v1, v0 offset:512
        + s_waitcnt lgkmcnt(1)
        + s_barrier
          ds_write_b32 v2, v0
        """),
        workgroup_size=128,
    )


def test_one_wait_serves_every_access_in_flight_at_a_barrier():
    text = snippet("""
          ds_write_b32 v1, v0
          ds_write_b32 v1, v0 offset:512
          ds_write_b32 v1, v0 offset:1024
        + s_waitcnt lgkmcnt(1)
          s_barrier
          ds_write_b32 v2, v0
          ds_write_b32 v2, v0 offset:512
    """)
    expect_fix(text, workgroup_size=128)
    assert len(findings(re.sub(r"\+.*", "", text), workgroup_size=128)) == 1


def test_a_barrier_is_lifted_out_of_code_that_a_wave_skips():
    expect_fix(
        snippet("""
          ds_write_b32 v1, v0
          s_waitcnt lgkmcnt(0)
          s_cmp_eq_u32 s8, 0
        + s_barrier
          s_cbranch_scc0 skip
          ds_write_b32 v2, v0
          skip: s_endpgm
        """),
        workgroup_size=128,
    )


def test_no_barrier_is_offered_where_a_wave_cannot_arrive():
    text = snippet("""
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 other
        ds_write_b32 v1, v0
        s_endpgm
        other: ds_write_b32 v2, v0
    """)
    (found,) = findings(text, workgroup_size=128)
    assert found.fix is None


@pytest.mark.parametrize(
    ("condition", "safe"),
    [("s_cmp_eq_u32 s4, 0", True), ("v_readfirstlane_b32 s5, v9\ns_cmp_eq_u32 s5, 0", False)],
)
def test_a_barrier_is_safe_only_if_every_wave_is_proved_to_arrive(condition, safe):
    text = f"{SETUP}{condition}\ns_cbranch_scc0 out\n{STEPS['W']}\n{STEPS['O']}\nout: s_endpgm\n"
    (found,) = findings(text, workgroup_size=128)
    assert found.fix.safe is safe
    for unsafe in (False, True):
        result = asmlint.fix(text, target="gfx942", workgroup_size=128, unsafe=unsafe)
        assert ("s_barrier" in result.text) is (safe or unsafe)


def test_barriers_pair_by_count_wherever_they_stand():
    text = snippet("""
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 consumer
        ds_write_b32 v1, v0
        s_waitcnt lgkmcnt(0)
        s_barrier
        s_endpgm
        consumer: s_barrier ; second
        ds_write_b32 v2, v0
    """)
    assert findings(text, workgroup_size=128) == []
    assert len(findings(text.replace("s_barrier ; second", ""), workgroup_size=128)) == 1


def test_one_barrier_above_a_branch_serves_both_arms():
    expect_fix(
        snippet("""
          ds_write_b32 v1, v0
          ds_write_b32 v1, v0 offset:512
        + s_waitcnt lgkmcnt(0)
        + s_barrier
          s_cbranch_scc0 other
          ds_write_b32 v2, v0
          s_endpgm
          other: ds_write_b32 v2, v0 offset:512
        """),
        workgroup_size=128,
    )


def test_a_barrier_in_a_function_that_one_wave_also_calls_alone_is_unsafe():
    text = f"""{SETUP}s_call_b64 s[30:31], f\ns_barrier\ns_cmp_eq_u32 s8, 0\ns_cbranch_scc0 out
        s_call_b64 s[30:31], f\nout: s_endpgm
        f: {STEPS["W"]}\n{STEPS["O"]}\ns_setpc_b64 s[30:31]"""
    (found,) = findings(text, workgroup_size=128)
    assert not found.fix.safe


def test_a_barrier_that_only_a_late_trip_skips():
    text = f"""{SETUP}s_mov_b32 s4, 0\ntop: {STEPS["W"]}\ns_barrier\n{STEPS["R"]}
        s_cmp_eq_u32 s4, 20\ns_cbranch_scc1 skip\ns_barrier\nskip: s_add_u32 s4, s4, 1
        s_cmp_lt_u32 s4, {{}}\ns_cbranch_scc1 top"""
    assert findings(text.format(21), workgroup_size=128) == []
    assert len(findings(text.format(22), workgroup_size=128)) == 1


def test_a_wave_that_spins_does_not_use_up_the_search():
    spin = f"top: s_load_dword s4, s[0:1], 0 glc\n{WAIT}\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc1 top\n"
    found = findings(spin + kernel("W R"), workgroup_size=128)
    assert [finding.code for finding in found] == ["barrier/write-then-read"]
