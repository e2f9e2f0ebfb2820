"""The search as a user meets it: the text, the figures, the notes and the command."""

import re
import shutil
from pathlib import Path

import pytest
from benchmark import scheduling
from commands import save
from launchable_loops import kernel_with, outputs
from schedules import statements

import asmlint
from asmlint.lint.session import LintSession
from asmlint.program.groups import clause_operand, delay_of

GEMM = Path(__file__).parents[2] / "docs" / "guide" / "gemm_loop.s"
READS = [f"ds_read_b128 v[{8 + 4 * n}:{11 + 4 * n}], v6 offset:{16 * n}" for n in range(4)]
USES = [f"v_mfma_f32_16x16x4f32 v[24:27], v{8 + 4 * n}, v5, v[24:27]" for n in range(4)]
BODY = "\n".join([*READS, "s_waitcnt lgkmcnt(0) ; all four", *USES])


def kernel(body=BODY, target="gfx942"):
    return kernel_with(body, target, before="v_mov_b32 v6, 0\n")


def search(text, **options):
    return asmlint.search_schedule(text, **{"budget": 3000, **options})


def loop_of(text):
    lines = statements(text)
    return lines[lines.index("top:") + 1 : lines.index("s_cbranch_scc1 top")]


def notes(text):
    return "\n".join(f"{line}: {message}" for line, message in search(text).messages())


def test_a_wait_is_split_and_its_comment_stays():
    result = search(kernel())
    assert len([line for line in loop_of(result.text) if "lgkmcnt" in line]) > 1
    assert result.loops[0].after < result.loops[0].before
    assert result.text.count("; all four") == 1
    assert outputs(result.text) == outputs(kernel())


def test_no_budget_derives_the_waits_and_moves_nothing():
    old, new = (
        [line for line in loop_of(text) if not line.startswith(("s_waitcnt", "s_nop"))]
        for text in (kernel(), search(kernel(), budget=0).text)
    )
    assert old == new
    assert "s_waitcnt lgkmcnt(3)" in search(kernel(), budget=0).text


def test_a_loop_that_cannot_gain_is_left_as_it_is():
    text = kernel("v_xor_b32 v8, v8, v9")
    once = search(text).text
    result = search(once)
    assert result.text == once and "left as it is" in result.loops[0].summary


def test_findings_outside_the_loop_are_left():
    hazard = "v_rcp_f32 v7, v4\nv_mov_b32 v6, v7\n"
    result = search(kernel().replace("v_mov_b32 v6, 0\n", hazard + "v_mov_b32 v6, 0\n"))
    assert hazard in result.text and result.loops[0].after < result.loops[0].before


def test_line_ends_and_a_byte_order_mark_are_kept():
    text = "\ufeff" + kernel().rstrip().replace("\n", "\r\n")
    expected = "\ufeff" + search(kernel()).text.rstrip().replace("\n", "\r\n")
    assert search(text).text == expected != text


def test_debug_labels_and_source_files_are_no_fences():
    marks = '.Ltmp1:\n.file 2 "b.py"\n.loc 2 7 0\n'
    result = search(kernel(BODY.replace("s_waitcnt", marks + "s_waitcnt")))
    assert result.loops[0].after == search(kernel()).loops[0].after and not result.loops[0].notes
    assert result.text.index(".file 2") < result.text.index(".loc 2")


def test_macro_calls_move_whole():
    result = search(GEMM.read_text())
    assert result.loops[0].after < result.loops[0].before
    assert re.search(r"lgkmcnt\([1-9]\)\n    multiply", result.text)


@pytest.mark.parametrize(
    ("head", "line", "words"),
    [
        (".macro sync\ns_waitcnt lgkmcnt(0)\n.endm\n", "sync", "calls a macro.*asmlint expand"),
        (".set n, 0\n", "s_waitcnt lgkmcnt(n)", "written with symbols.*asmlint expand"),
        ("", ".rept 2\ns_waitcnt lgkmcnt(0)\n.endr", "starts a repetition.*asmlint expand"),
        ("", ".long 0xbf8cc07f", "written as a number"),
        ("", "s_waitcnt lgkmcnt(0)\ns_sleep 1", "an effect beyond"),
        (
            "",
            "s_waitcnt 0\ns_barrier\nglobal_store_dword v1, v4, s[6:7]",
            "may write",
        ),
    ],
)
def test_a_note_says_why_something_stays(head, line, words):
    text = head + kernel().replace("s_waitcnt lgkmcnt(0) ; all four", line)
    assert re.search(words, notes(text))


def test_a_note_says_that_there_is_no_loop():
    assert "no loop" in notes("; asmlint: target=gfx1100\ns_endpgm\n")


def test_a_loop_can_be_chosen_by_line():
    second = (
        "s_mov_b32 s8, 0\nagain:\ns_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 2\ns_cbranch_scc1 again\n"
    )
    text = kernel().replace("s_endpgm", second + "s_endpgm")
    line = text.splitlines().index("again:") + 1
    assert [loop.line for loop in search(text, loops=[line, line + 2]).loops] == [line + 1]
    with pytest.raises(asmlint.ScheduleError, match="line 1 is in no loop"):
        search(text, loops=[1])


def test_a_time_limit_is_owned_up_to():
    (loop,) = search(kernel(), time_limit=0).loops
    assert loop.timed_out and loop.work == 0 and "time limit" in loop.summary


def test_the_memory_latency_is_the_given_one():
    slow, fast = (search(GEMM.read_text(), budget=0, memory_latency=n).loops[0] for n in (900, 100))
    assert slow.before > fast.before and slow.bound > fast.bound


def test_twin_loops_are_both_searched_and_the_second_stays_aligned():
    second = f"s_mov_b32 s8, 0\nagain:\n{BODY}\ns_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 2\n"
    text = kernel().replace("scc1 top\n", f"scc1 top\n{second}s_cbranch_scc1 again\ns_nop 15\n")
    result = search(text)
    assert [loop.after < loop.before for loop in result.loops] == [True, True]
    assert outputs(result.text) == outputs(text)
    settings = asmlint.Linter().settings
    old, new = (LintSession(one, "k.s", settings).context.code for one in (text, result.text))
    assert (old.addresses[old.labels["again"]] - new.addresses[new.labels["again"]]) % 32 == 0


def test_marked_streams_are_refused():
    marked = kernel("; asmlint: stream=a\nv_xor_b32 v8, v8, v9\n; asmlint: end-streams")
    with pytest.raises(asmlint.ScheduleError, match="merge them"):
        search(marked)


RDNA = """s_clause 0x1
global_load_b32 v8, v3, s[4:5]
global_load_b32 v9, v3, s[4:5] offset:4
{drain}
v_xor_b32 v10, v10, v8
s_delay_alu instid0(VALU_DEP_1)
v_xor_b32 v10, v10, v9
v_rcp_f32 v11, v12
v_xor_b32 v13, v13, v14
s_delay_alu instid0(TRANS32_DEP_1)
v_xor_b32 v14, v11, v14"""


def counted(text):
    """Yield each delay's dependency on a VALU result, with whether it is true."""
    ops = LintSession(text, "<input>", asmlint.Linter().settings).context.code.ops
    for at, op in enumerate(ops):
        delay = delay_of(op)
        users = ((delay.first, at + 1), (delay.second, at + 1 + delay.skip)) if delay else ()
        for number, user in users:
            if 0 < number < 8:
                valus = [one for one in ops[:user] if "valu" in one.desc.tags]
                alike = [one for one in valus if ("trans" in one.desc.tags) == (number > 4)]
                yield bool(alike[-(number - 4 * (number > 4))].writes & ops[user].reads)
        if (length := clause_operand(op)) is not None:
            yield all("vmem" in one.desc.tags for one in ops[at + 1 : at + 2 + length])


@pytest.mark.parametrize("target", ["gfx1100", "gfx1200"])
def test_clauses_and_delays_are_true_of_the_new_order(target):
    result = search(text := kernel(RDNA, target))
    assert result.text != text and outputs(result.text) == outputs(text)
    assert "s_delay_alu" in result.text and set(counted(result.text)) == {True}


def test_a_delay_after_the_loop_stays_true():
    later = "s_delay_alu instid0(VALU_DEP_2)\nv_mov_b32 v15, v14\n"
    text = kernel(RDNA, "gfx1100").replace("scc1 top\n", "scc1 top\n" + later)
    assert set(counted(text)) == {True}
    assert all(set(counted(search(text, seed=seed).text)) == {True} for seed in range(3))


def test_the_command_reports_on_standard_error(run):
    path = save("k.s", kernel())
    status, out, err = run("schedule", "--policy=search", "--budget=3000", path)
    assert (status, out) == (0, search(kernel()).text)
    assert re.fullmatch(r"k.s:\d+: loop of k: \d+ -> \d+ modelled cycles a trip .*\n", err)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--budget=5"], "--budget needs --policy search"),
        (["--policy=search", "--time-limit=-1"], "--time-limit takes 0 or more"),
        (["--policy=search", "--time-limit=nan"], "--time-limit takes 0 or more"),
    ],
)
def test_the_command_refuses_bad_limits(run, flags, words):
    status, out, err = run("schedule", *flags, save("k.s", kernel()))
    assert (status, out) == (2, "") and words in err


def test_another_policy_says_why_it_changed_nothing(run):
    text = "; asmlint: target=gfx942\n.macro m\ns_waitcnt 0\nv_mov_b32 v0, 0\n.endm\nm\ns_endpgm\n"
    status, out, err = run("schedule", save("k.s", text))
    assert (status, out) == (
        0,
        text,
    ) and "k.s:6: note: nothing passes this line, which calls" in err


def test_the_benchmark_recovers_a_schedule(tmp_path):
    path = tmp_path / "k.s"
    path.write_text(search(kernel()).text)
    shutil.copy(GEMM, tmp_path)
    row = scheduling.measure(tmp_path / GEMM.name, recover=False, budget=3000, emulate=False)
    assert row.bound <= row.after < row.original == row.start
    row = scheduling.measure(path, recover=True, budget=3000, emulate=False)
    assert row.after <= row.start >= row.original
    assert "1 loops" in next(scheduling.summary([row]))


@pytest.mark.parametrize(
    "reading",
    ["s_sendmsg_rtn_b64 s[10:11], sendmsg(MSG_RTN_GET_REALTIME)", "s_get_barrier_state s10, -1"],
)
def test_a_timer_or_a_barriers_state_is_read_where_it_was(reading):
    load = "global_load_b32 v8, v3, s[4:5]\ns_wait_loadcnt 0\nv_xor_b32 v9, v8, v9"
    text = kernel_with(f"{load}\n{reading}\ns_wait_kmcnt 0\nv_xor_b32 v10, s10, v10", "gfx1200")
    result = asmlint.search_schedule(text, budget=1500).text
    assert result.index("v_xor_b32 v9, v8, v9") < result.index(reading)
