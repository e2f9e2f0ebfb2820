"""The first sentence, the timeline, and what a report says of global memory."""

import re

import pytest
from commands import HEADER, save

import asmlint
from asmlint.report.charts import track_text
from asmlint.report.data import Track

MFMA = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]\n"
ADD = "v_add_f32 v8, v9, v9\n"
LOAD = "global_load_dword v2, v1, s[0:1]\n"
READ = "ds_read_b32 v2, v1\n"
WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
FOUR_WAVES = "--workgroup-size=256"


def loop(body, shift=2):
    return f"{HEADER}v_lshlrev_b32 v1, {shift}, v0\ntop:\n{body}s_cbranch_scc1 top\ns_endpgm\n"


@pytest.mark.parametrize(
    ("text", "limit", "advice"),
    [
        (loop(MFMA * 16), "matrix", "only fewer or faster matrix instructions"),
        (loop(MFMA * 16 + ADD * 40), "matrix", "spread the other work"),
        (loop(ADD * 60 + READ + WAIT), "issue", "try fewer VALU"),
        (loop("v_exp_f32 v8, v9\n" * 16), "issue", "try fewer transcendental"),
        (loop(LOAD + WAIT + MFMA * 16), "memory", "load further ahead (line 5 loses"),
        (loop(LOAD * 32, shift=14), "memory_throughput", "64 cache lines where 2 would do"),
        (loop(READ + WAIT), "lds", "start LDS accesses earlier"),
        (loop(READ + WAIT, shift=7), "lds", "without bank conflicts it would take"),
        (loop(READ * 32, shift=7), "lds_throughput", 'a layout from "LDS buffers"'),
        (loop("ds_read_b128 v[4:7], v1\n" + WAIT), "lds", "try to align line 4"),
        (loop("s_nop 15\n"), "nops", "useful work"),
        (loop("s_barrier\n" * 4), "barrier", "fewer barriers"),
        (loop(""), "delay", "unroll"),
    ],
    ids=lambda value: value[-24:],
)
def test_it_names_the_limit_and_what_to_try(kernel, text, limit, advice):
    found = kernel(text, FOUR_WAVES)
    answer, [hot] = found["bottleneck"], found["loops"]
    assert (answer["limit"], answer["total_cycles"]) == (limit, hot["time"]["cycles"])
    assert f"{answer['cycles']} of its {answer['total_cycles']} cycles" in answer["sentence"]
    assert advice in answer["sentence"]


def test_the_sentence_comes_first(printed, page):
    text = loop(ADD * 60 + READ + WAIT)
    assert printed(text).startswith(
        "k.s: estimates for gfx942 (unnamed code), 2 waves The hot loop"
    )
    assert re.search(r"<p\b.*", page(text))[0].startswith('<p class="first">The hot loop (line 4)')


def test_code_with_no_loop(kernel):
    found = kernel(HEADER + LOAD + WAIT + "s_endpgm\n")
    assert (found["bottleneck"]["limit"], found["timeline"]) == ("memory", None)
    assert "has no loop" in found["bottleneck"]["sentence"]


def test_registers_show_in_the_trip_at_full_occupancy(kernel):
    def shared(register):
        text = loop(f"{LOAD}{WAIT}v_mov_b32 {register}, v2\n")
        return kernel(text, FOUR_WAVES)["bottleneck"]["at_full_occupancy"]

    few, many = shared("v8"), shared("v255")
    assert (few["waves_per_simd"], many["waves_per_simd"]) == (8, 2)
    assert 2 * few["cycles_per_wave"] < many["cycles_per_wave"]


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
def test_the_timeline_adds_up(kernel, target):
    text = loop(LOAD * 3 + READ * 4 + WAIT + MFMA + ADD * 3 + "s_nop 1\n" + MFMA + READ, shift=4)
    found = kernel(text, FOUR_WAVES, f"--target={target}")
    timeline, [hot] = found["timeline"], found["loops"]
    spans = sorted(span for track in timeline["causes"] for span in track["spans"])
    assert [start for start, _ in spans] == [0, *(stop for _, stop in spans[:-1])]
    assert spans[-1][1] == timeline["cycles"] == hot["time"]["cycles"]
    assert {track["name"]: track["cycles"] for track in timeline["units"]} == hot["busy_by_unit"]
    assert sum(hot["issue_by_class"].values()) == hot["time"]["issue"] + hot["time"]["nops"]
    assert (hot["issue_by_class"]["VALU"], hot["issue_by_class"]["nop"]) == (12, 8)


def test_a_track_in_characters():
    assert track_text(Track("", 0, [(0, 15), (31, 32)]), 50, 5) == "#: . "


def test_rdna_has_an_answer_too(kernel, page):
    text = loop("v_wmma_f32_16x16x16_f16 v[8:15], v[16:23], v[24:31], v[8:15]\n" * 8)
    assert kernel(text, "--target=gfx1100")["bottleneck"]["limit"] == "matrix"
    assert '<svg class="track"' in page(text, "--target=gfx1100")


@pytest.mark.parametrize(
    ("shift", "lines", "said"), [(2, 2, "full"), (4, 8, "25%"), (14, 64, "3%")]
)
def test_bytes_and_coalescing(kernel, printed, shift, lines, said):
    found = kernel(text := loop(LOAD + WAIT, shift))
    [access] = found["global_accesses"]
    assert (access["bytes"], access["cache_lines"], access["assumed"]) == (256, lines, "")
    assert found["loops"][0]["global_bytes"] == 256
    assert f"4 256 {lines} {said} hot loop global_load_dword" in printed(text)


def test_the_memory_latency_can_be_given(report, run):
    text = loop(LOAD + WAIT)
    slow, fast = (report(text, f"--memory-latency={cycles}") for cycles in (1000, 0))
    cycles = [one["kernels"][0]["loops"][0]["time"]["cycles"] for one in (slow, fast)]
    assert (cycles[0] > 1000, cycles[1] < 100) == (True, True)
    assert (slow["memory_latency"], fast["memory_latency"]) == (1000, 0)
    assert any("1000 cycles" in line for line in slow["assumptions"])
    assert asmlint.Linter(memory_latency=1000).report(text, "k.s") == slow
    usual = report(text)
    assert any(f"{usual['memory_latency']} cycles" in line for line in usual["assumptions"])
    save("asmlint.toml", "memory-latency = 1000\n")
    assert report(text) == slow


@pytest.mark.parametrize("cycles", [-1, 1.5, True, "9", 10**9])
def test_a_latency_that_cannot_be(cycles):
    with pytest.raises(ValueError, match="memory latency"):
        asmlint.Linter(memory_latency=cycles)


@pytest.mark.parametrize(
    ("line", "mark"),
    [
        ("v_rcp_f64 v[4:5], v[6:7]\n", "cost unknown"),
        ("ds_read_b32 v2, v9\n", "conflicts unknown"),
        ("global_load_dword v2, v[8:9], off\n", "coalescing assumed"),
        ("v_nonsense v0\n", "not read"),
        ("s_swappc_b64 s[30:31], s[4:5]\n", "callee not timed"),
    ],
)
def test_a_gap_stands_beside_each_figure_that_has_it(kernel, printed, page, line, mark):
    found = kernel(text := loop(line + WAIT))
    block = found["blocks"][1]
    assert found["loops"][0]["unmodelled"] == block["unmodelled"] == {mark: 1}
    assert block["steps"][0]["unmodelled"] == mark
    assert f"{mark} at 1 instruction" in found["bottleneck"]["caveat"]
    assert f"top (hot) ^ not fully modelled: {mark} (1)" in printed(text)
    for row in ('id="L4"', "cycles a trip in the hot loop", r"top \(hot\)", "hot loop of about"):
        assert re.search(f'{row}.*class="gap"', page(text))


def test_a_loop_that_is_fully_modelled_has_no_mark(kernel, page):
    assert (
        kernel(text := loop(LOAD + READ.replace("v2", "v3") + WAIT))["bottleneck"]["caveat"] == ""
    )
    assert 'class="gap"' not in page(text)


def test_waves_that_may_take_turns(kernel):
    found = kernel(loop("s_setprio 1\n" + MFMA), "--workgroup-size=512")
    assert "at one priority" in found["bottleneck"]["caveat"]
