"""What holds for every policy, on seeded random kernels and on the examples."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
import schedule_benchmark
import schedule_stress
from oracle import llvm as tools
from schedule_stress import dataflow, program_of
from schedules import POLICIES, random_kernel, statements

import asmlint

EXAMPLES = Path(__file__).parents[2] / "examples"
LINTER = asmlint.Linter(select="hazard,waitcnt", ignore="coverage/unproved-order")
each_case = pytest.mark.parametrize(
    ("policy", "marked"), [(policy, marked) for policy in POLICIES for marked in (False, True)]
)
kernel = cache(random_kernel)


@cache
def pairs(policy, marked):
    texts = [kernel(seed, marked) for seed in range(10)]
    return [(text, LINTER.reschedule(text, policy=policy, seed=n)) for n, text in enumerate(texts)]


def real(text):
    return [line for line in statements(text) if not line.startswith(("s_nop", "s_waitcnt"))]


@each_case
def test_the_same_instructions_come_out(policy, marked):
    assert all(Counter(real(old)) == Counter(real(new)) for old, new in pairs(policy, marked))
    assert any(real(old) != real(new) for old, new in pairs(policy, marked)) != (
        policy == "sequential"
    )


@each_case
def test_each_read_sees_the_same_write(policy, marked):
    for old, new in pairs(policy, marked):
        assert dataflow(program_of(old, LINTER)) == dataflow(program_of(new, LINTER))


def test_that_comparison_notices_a_changed_write():
    head = "; asmlint: target=gfx942\n"
    for first, second in (
        ("s_cmp_eq_u32 s0, 0", "s_cselect_b32 s1, 1, 0"),
        ("ds_write_b32 v0, v1", "ds_read_b32 v2, v3"),
    ):
        one, other = (f"{head}{a}\n{b}" for a, b in ((first, second), (second, first)))
        assert dataflow(program_of(one, LINTER)) != dataflow(program_of(other, LINTER))


def in_flight(text):
    """Run two trips of the loop, and list what is in flight at each barrier and jump."""
    lines = statements(text)
    top, branch = lines.index("top:"), lines.index("s_cbranch_scc1 top")
    queues, found = {"vm": [], "lds": [], "scalar": []}, []
    for line in lines[: branch + 1] + lines[top:]:
        if line.startswith("s_waitcnt"):
            for field in line.split()[1:]:
                count = int(field[field.index("(") + 1 : -1])
                queue = queues["vm" if field.startswith("vm") else "lds"]
                del queue[: max(len(queue) - count, 0)]
                queues["scalar"] *= field != "lgkmcnt(0)"
        elif line.startswith(("s_barrier", "s_cbranch", "s_endpgm", "top:")):
            found.append(Counter(one for queue in queues.values() for one in queue))
        elif line.startswith(("ds_", "global_", "buffer_", "s_load")):
            queues[{"d": "lds", "s": "scalar"}.get(line[0], "vm")].append(line)
    return found


@each_case
def test_no_more_is_in_flight_at_a_barrier_or_jump(policy, marked):
    for old, new in pairs(policy, marked):
        assert not any(b - a for a, b in zip(in_flight(old), in_flight(new), strict=True))


@each_case
def test_the_result_lints_clean(policy, marked):
    assert [LINTER.check(new) for _, new in pairs(policy, marked)] == [[]] * 10


@each_case
def test_the_result_assembles(llvm, policy, marked):
    text = "".join(
        new.replace("top", f"top{n}") for n, (_, new) in enumerate(pairs(policy, marked))
    )
    flags = f"-triple={tools.TRIPLE}", "-mcpu=gfx942", "-filetype=obj", "-o", os.devnull
    assert tools.run("llvm-mc", *flags, text=text) == ""


def test_sequential_returns_clean_unmarked_text_as_it_is():
    assert all(old == new for old, new in pairs("sequential", False))


@pytest.mark.parametrize("marked", [False, True])
def test_one_seed_gives_one_order_with_or_without_comments(marked):
    text = kernel(0, marked)
    commented = text.replace("\nv_", "\n; a remark\nv_")
    first, again, other = (
        statements(LINTER.reschedule(one, policy="random", seed=seed))
        for one, seed in ((text, 5), (commented, 5), (text, 6))
    )
    assert first == again != other


@pytest.mark.parametrize("name", ["gemm_clean.s", "transpose.s", "block_sum.s"])
def test_llvm_accepts_random_orders_of_the_examples(llvm_libraries, name):
    for seed in range(2):
        moved, claims = schedule_stress.faults((EXAMPLES / name).read_text(), seed)
        assert moved and len(claims) == 6
        assert set(claims.values()) == {""}


def test_the_benchmark_tells_dropped_nops_from_filled_ones(tmp_path):
    path = tmp_path / "k.s"
    path.write_text(
        "; asmlint: target=gfx942\ntop:\nv_rcp_f32 v1, v0\ns_nop 3\nv_mov_b32 v2, v1\n"
        "s_add_u32 s0, s0, 1\ns_cbranch_scc0 top\ns_endpgm\n"
    )
    totals = schedule_benchmark.measure(path, pedantic=False)
    assert [totals[f"{stage} nops"] for stage in schedule_benchmark.STAGES] == [4, 1, 0]
    assert (totals["after priority faster"], totals["after priority slower"]) == (1, 0)
    assert "-75.0%" in schedule_benchmark.table(totals)
