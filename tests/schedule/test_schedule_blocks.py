"""Unmarked code: what may move, what the text keeps, and the command."""

import subprocess
import sys
from pathlib import Path

import pytest
from commands import save
from schedules import SEEDS, names, orders, schedule, statements

import asmlint
from asmlint.schedule.verifying import Verifier

GAP = "v_rcp_f32 v1, v0\ns_nop 0\nv_mov_b32 v2, v1\nv_mov_b32 v3, 0\ns_endpgm\n"
FILLED = "v_rcp_f32 v1, v0\nv_mov_b32 v3, 0\nv_mov_b32 v2, v1\ns_endpgm\n"
HEADER = "; asmlint: target=gfx942\n"
A, B = "v_mov_b32 v10, 0 ; a\n", "s_mov_b32 s20, 0 ; b\n"


@pytest.mark.parametrize("policy", ["priority", "cooperative"])
def test_a_gap_is_filled(policy):
    assert schedule(GAP, policy) == FILLED


def test_an_order_that_gains_nothing_is_not_taken():
    text = (
        "v_rcp_f32 v1, v0\ns_nop 0\nv_mov_b32 v2, v1\nv_rcp_f32 v3, v2\ns_nop 0\nv_mov_b32 v4, v3\n"
    )
    assert schedule(text) == text


def test_round_robin_takes_the_units_in_turn():
    text = A + A.replace("v10", "v11") + B + B.replace("s20", "s21")
    assert names(schedule(text, "round-robin")) == "a b a b"


def test_independent_instructions_come_in_either_order():
    assert orders(A + B) == {"a b", "b a"}


@pytest.mark.parametrize(
    "boundary",
    [
        "here:",
        ".set X, 1",
        ".p2align 4",
        ".if 1\n.endif",
        "#pragma once",
        "s_barrier",
        "s_setprio 1",
        "s_sleep 1",
        "s_sendmsg sendmsg(MSG_INTERRUPT)",
        "s_memtime s[4:5]",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 1",
        "s_getpc_b64 s[4:5]",
        "s_mov_b32 s4, elsewhere@rel32@lo",
        "s_mov_b32 flat_scratch_lo, 0",
        "s_dcache_wb",
        "buffer_wbl2",
        "buffer_inv sc1",
        ";;#ASMSTART\nv_mov_b32 v5, 0\n;;#ASMEND",
        "; asmlint: assume s4=1",
        "; asmlint: disable=lds\n; asmlint: enable=lds",
        "; asmlint: lock=branch\nv_mov_b32 v5, 0\ns_mov_b32 s5, 0\n; asmlint: unlock",
        "/* two\nlines */",
        "s_set_gpr_idx_on s0, gpr_idx(DST)\nv_mov_b32 v5, 0\ns_mov_b32 s5, 0\ns_set_gpr_idx_off",
    ],
)
def test_nothing_passes_a_boundary(boundary):
    text = f"{A}{boundary}\n{B}s_endpgm\n"
    assert {schedule(text, "random", seed=seed) for seed in range(6)} == {text}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("s_add_u32 s0, s0, 1", "s_addc_u32 s1, s1, 0"),
        ("v_div_fmas_f32 v1, v2, v3, v4", "s_mov_b32 vcc_hi, 0"),
        ("ds_read_addtid_b32 v1", "s_mov_b32 m0, 0"),
        ("v_mov_b32 v1, 0", "s_mov_b64 exec, 1"),
        ("v_mov_b32 v1, 0", "v_mov_b32_dpp v1, v2 row_shr:1"),
        ("ds_write_b32 v0, v1", "ds_read_b32 v2, v0 offset:4"),
        ("ds_read_b32 v1, v0", "ds_read_b32 v2, v0"),
        ("ds_read_b32 v1, v0", "global_load_lds_dword v0, s[0:1]"),
        ("global_store_dword v0, v1, s[0:1]", "s_load_dword s4, s[2:3], 0"),
        ("ds_write_b32 v0, v1", "flat_load_dword v2, v[4:5]"),
        ("global_store_dword v0, v1, s[0:1]\ns_waitcnt vmcnt(0)", "ds_write_b32 v0, v1"),
    ],
)
def test_a_dependent_pair_keeps_its_order(first, second):
    text = f"{first}\n{second}\ns_endpgm\n"
    assert {schedule(text, "random", seed=seed) for seed in range(6)} == {text}


def test_writes_of_scc_that_nothing_reads_may_swap():
    text = "s_add_u32 s0, s0, 1 ; a\ns_add_u32 s1, s1, 1 ; b\ns_cmp_eq_u32 s2, 0 ; c\n"
    assert orders(text) == {"a b c", "b a c"}


def test_a_load_that_sinks_below_a_wait_tightens_it():
    text = "ds_read_b32 v1, v0 ; a\nds_read_b32 v2, v0 ; b\ns_waitcnt lgkmcnt(1)\n"
    assert orders(text) == {"a b s_waitcnt lgkmcnt(1)", "a s_waitcnt lgkmcnt(0) b"}


def test_a_use_stays_below_the_wait_for_the_last_trips_load():
    text = "top:\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v1\n"
    text += "half:\nglobal_load_dword v1, v0, s[0:1]\ns_branch top\n"
    assert orders(text) == {names(text)}


def test_nothing_rises_above_the_first_wait_of_a_function():
    text = (
        "f:\n"
        + "s_setprio 0\n" * 24
        + f"s_waitcnt vmcnt(0)\n{A}"
        + "s_setprio 0\n" * 24
        + "s_setpc_b64 s[30:31]\n"
    )
    assert orders(text) == {names(text)}


def test_nops_near_code_that_cannot_be_seen_stay():
    for text in (
        "v_rcp_f32 v1, v0\ns_nop 3\ns_setpc_b64 s[30:31]\n",
        "v_rcp_f32 v1, v0\ns_nop 3\n",
    ):
        assert schedule(text) == text


@pytest.mark.parametrize(
    ("target", "kept"), [("gfx942:xnack+", 1), ("gfx942", 1), ("gfx942:xnack-", 0)]
)
def test_a_clause_stays_safe_unless_xnack_is_off(target, kept):
    text = "global_load_dword v1, v0, s[0:1]\ns_nop 0\nglobal_load_dword v0, v2, s[0:1]\ns_endpgm\n"
    assert schedule(text, target=target).count("s_nop") == kept


def test_a_clause_is_broken_by_useful_work_in_place_of_a_nop():
    text = """
        buffer_load_dword v2, v1, s[4:7], 0 offen ; first
        s_nop 0
        buffer_load_dword v3, v3, s[4:7], 0 offen ; second
        v_mov_b32 v1, 0 ; work
        s_endpgm
    """
    assert names(schedule(text, target="gfx942:xnack+")) == "first work second s_endpgm"


def test_what_only_llvm_pads_is_kept_when_pedantic():
    text = "v_cmp_eq_u32 vcc, 0, v0\ns_nop 1\nv_cndmask_b32 v1, 0, v0, vcc\ns_endpgm\n"
    assert (schedule(text, pedantic=True), schedule(text)) == (text, text.replace("s_nop 1\n", ""))


def test_a_hazard_into_the_next_block_is_padded():
    text = f"v_rcp_f32 v1, v0 ; r\n{B}next:\nv_mov_b32 v2, v1 ; u\n"
    assert orders(text) == {"r b next: u", "b r next: s_nop 0 u"}


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        ("s_cbranch_scc0 {}\n", "", "4", "3"),
        ("", "s_branch {}\n", "-5", "-4"),
        ("", "s_branch {}\n", "0xfffb", "0xfffc"),
    ],
)
def test_numeric_branch_offsets_follow_a_dropped_nop(before, after, old, new):
    def text(body, offset):
        return before.format(offset) + body.replace("s_endpgm", after.format(offset) + "s_endpgm")

    assert schedule(text(GAP, old)) == text(FILLED, new)


def test_a_distance_from_the_program_counter_keeps_its_length():
    text = (
        f"s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 28\ns_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]\n{GAP}"
    )
    assert schedule(text) == text


def test_comments_go_with_their_instructions():
    text = (
        "v_rcp_f32 v1, v0\n  s_nop 0 ; for the rcp\n; the use\nv_mov_b32 v2, v1\n\n// the filler\n"
        "v_mov_b32 v3, 0 ; one\n                ; two\n; the end\ns_endpgm\n"
    )
    assert schedule(text) == (
        "v_rcp_f32 v1, v0\n\n// the filler\nv_mov_b32 v3, 0 ; one\n                ; two\n"
        "  ; for the rcp\n; the use\nv_mov_b32 v2, v1\n; the end\ns_endpgm\n"
    )


def test_each_instruction_keeps_its_source_location():
    def locations(text):
        found, current = {}, None
        for line in statements(text):
            current = line.split()[2] if line.startswith(".loc") else current
            found[line] = current
        return {line: at for line, at in found.items() if not line.startswith(".")}

    text = f'.file 1 "k.c"\n.loc 1 1\ns_barrier\n{A}'
    text += f".loc 1 2 prologue_end\n{B}v_mov_b32 v1, 0\ns_endpgm\n"
    results = {schedule(text, "random", seed=seed) for seed in SEEDS}
    assert len(results) > 2
    assert all(locations(one) == locations(text) and one.count("prologue") == 1 for one in results)


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("final", [0, 1])
def test_line_ends_and_a_byte_order_mark_are_kept(start, newline, final):
    old, new = (
        start + newline.join(text.split("\n")[:-2]) + newline * final for text in (GAP, FILLED)
    )
    assert asmlint.reschedule(old, target="gfx942") == new


@pytest.mark.parametrize(
    ("body", "moves"),
    [
        ("v_mov_b32 v3, 0\nv_mov_b32 v4, 0", True),
        (".rept 2\nv_mov_b32 v3, 0\n.endr", True),
        ("v_mov_b32 v3, 0\nv_mov_b32 v4, v2", False),
        ("v_mov_b32 v3, 0\n.set N, 1", False),
        ("v_mov_b32 v3, 0\ninner", False),
        ("v_mov_b32 v3, \\@", False),
        ("v_mov_b32 v3, 0\ns_waitcnt vmcnt(0)", False),
    ],
)
def test_a_macro_call_moves_whole_or_not_at_all(body, moves):
    head = f".macro inner\nM = 1\n.endm\n.macro work\n{body}\n.endm\n"
    old, new = (head + text.replace("v_mov_b32 v3, 0", "work") for text in (GAP, FILLED))
    assert schedule(old) == (new if moves else old)


def test_an_included_file_is_a_fence_and_is_not_edited(run):
    save("part.inc", GAP)
    text = f'{HEADER}{A}.include "part.inc"\n'
    assert run("schedule", "--in-place", save("k.s", text))[:2] == (0, "")
    assert (Path("k.s").read_text(), Path("part.inc").read_text()) == (text, GAP)


def test_a_suppressed_hazard_is_left_as_it_is():
    text = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1 ; asmlint: ignore=hazard\nv_mov_b32 v3, 0\n"
    assert schedule(text) == text
    kept = "v_mov_b32 v1, 0\ns_nop 3 ; asmlint: ignore=perf\ns_endpgm\n"
    assert schedule(kept) == kept


def test_no_suppression_hides_a_hazard_that_moving_causes():
    text = f"; asmlint: ignore-file=hazard\nv_rcp_f32 v1, v0 ; r\n{B}next:\nv_mov_b32 v2, v1 ; u\n"
    assert orders(text, ignore="hazard") == {"r b next: u", "b r next: s_nop 0 u"}


def test_a_new_finding_that_no_fix_cures_is_refused(monkeypatch):
    monkeypatch.setattr(Verifier, "repaired", lambda _, text: text)
    text = f"v_rcp_f32 v1, v0\n{B}next:\nv_mov_b32 v2, v1\n"
    with pytest.raises(asmlint.ScheduleError, match="trans-result at line 4 and line 1") as caught:
        orders(text)
    assert caught.value.lines == (1, 4)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (GAP, {"target": "gfx1100"}, "--policy search"),
        (GAP, {"target": "gfx906"}, "no timing figures"),
        (GAP, {"target": "gfx9-4-generic"}, "no timing figures"),
        (GAP, {"target": None}, "no target"),
        (GAP, {"target": ["gfx942", "gfx950"]}, "one target"),
        ("v_mov_b32 v1\n", {}, "line 1 has syntax/"),
        ("", {}, "empty"),
        ("\0\1", {}, "binary"),
    ],
)
def test_what_cannot_be_read_is_refused(text, options, words):
    with pytest.raises(asmlint.ScheduleError, match=words):
        schedule(text, **options)


def test_an_unknown_policy_is_a_value_error():
    with pytest.raises(ValueError, match="round-robin"):
        schedule(GAP, "best")


def test_the_command_prints_diffs_or_replaces(run):
    path = save("k.s", HEADER + GAP)
    assert run("schedule", path) == (0, HEADER + FILLED, "")
    assert (
        run("schedule", "-", "--policy=sequential", "--target=gfx942", stdin=GAP.encode()).out
        == GAP
    )
    assert "\n-s_nop 0\n" in run("schedule", "--diff", path).out
    assert Path(path).read_text() == HEADER + GAP
    assert run("schedule", "--in-place", path) == (0, "", "")
    assert Path(path).read_text() == HEADER + FILLED


@pytest.mark.parametrize("flags", [(), ("--in-place",), ("--diff",)])
def test_a_refusal_prints_no_text_and_leaves_the_file(run, flags):
    text = f"{HEADER}; asmlint: stream=a\n{A}; asmlint: stream=b\n{A}; asmlint: end-streams\n"
    status, out, err = run("schedule", *flags, save("k.s", text))
    assert (status, out, Path("k.s").read_text()) == (1, "", text)
    assert "k.s:5: not rescheduled: line 5 of stream `b` overwrites the v10 that line 3" in err


def test_trouble_exits_with_2(run):
    Path(save("k.s", HEADER + GAP)).chmod(0o444)
    for arguments in (["gone.s"], ["--in-place", "-"], ["--in-place", "k.s"]):
        assert run("schedule", *arguments)[:2] == (2, "")


def test_checking_does_not_import_the_scheduler():
    script = (
        "import sys; from asmlint.cli import main; main(['-', '--target=gfx942']); "
        "print([name for name in sys.modules if name.startswith('asmlint.schedule')])"
    )
    done = subprocess.run([sys.executable, "-c", script], input=GAP, capture_output=True, text=True)
    assert done.stdout == "[]\n"
