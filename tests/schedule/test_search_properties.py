"""What holds for the search on seeded random loops, with the emulator as the judge."""

import os
from collections import Counter
from functools import cache
from random import Random

import pytest
from launchable_loops import TARGETS, outputs, random_loop, search_of
from oracle import llvm as tools
from schedules import statements

import asmlint
from asmlint.schedule.rewriting import rewritten_text
from asmlint.schedule.search.laps import lap_of

SEEDS = range(int(os.environ.get("ASMLINT_SEARCH_SEEDS", "2")))
SCAFFOLDING = ("s_nop", "v_nop", "s_wait", "s_clause", "s_delay_alu")
pytestmark = pytest.mark.parametrize("target", TARGETS)


@cache
def searched(seed, target):
    return asmlint.search_schedule(random_loop(seed, target), budget=4000, seed=seed)


def random_orders(text, count):
    """Yield the text in any orders that the dependency graph allows. No fix adds a wait to them."""
    (search, layout), random = search_of(text), Random(text)
    (region,) = search.trip.regions
    for _ in range(count):
        done, wishes = {}, random.sample(region.slots, len(region.slots))
        while wishes:  # each comes as soon as it can, which moves some very far
            missing = [one for one in region.slots if one in wishes[-1].before and one not in done]
            if missing:
                wishes.append(random.choice(missing))
            else:
                done[wishes.pop()] = None
        order = list(search.trip.slots)
        order[region.places.start : region.places.stop] = done
        yield rewritten_text(layout, search.rewrites(lap_of(order, search.lap().entry)))


def test_a_result_stores_the_same_and_trips_no_sanitizer(target):
    for seed in SEEDS:
        expected = outputs(random_loop(seed, target))
        assert not expected[1]
        assert outputs(searched(seed, target).text) == expected


def test_so_does_any_order_that_the_graph_allows(target):
    for seed in SEEDS:
        expected = outputs(text := random_loop(seed, target))
        for other in random_orders(text, 3):
            assert outputs(other) == expected
            assert not asmlint.check(other, select="waitcnt,barrier")


def test_the_cycles_fall_to_no_less_than_the_bound(target):
    loops = [searched(seed, target).loops[0] for seed in SEEDS]
    assert all(loop.bound <= loop.after <= loop.before for loop in loops)
    assert any(loop.after < loop.before for loop in loops)
    notes = " ".join(note.message for loop in loops for note in loop.notes)
    assert not any(family in notes for family in ("hazard/", "waitcnt/", "barrier/"))


def test_the_cycles_are_those_of_the_result(target):
    result = searched(0, target)
    assert asmlint.search_schedule(result.text, budget=0).loops[0].before == result.loops[0].after


def test_the_same_instructions_and_labels_come_out(target):
    for seed in SEEDS:
        old, new = (
            [line for line in statements(text) if not line.startswith(SCAFFOLDING)]
            for text in (random_loop(seed, target), searched(seed, target).text)
        )
        assert Counter(old) == Counter(new)
        assert [one for one in old if ":" in one[-1]] == [one for one in new if ":" in one[-1]]


def test_one_seed_and_budget_give_one_result(target):
    assert searched.__wrapped__(0, target) == searched(0, target)


def test_the_result_assembles(llvm, target):
    flags = f"-triple={tools.TRIPLE}", f"-mcpu={target}", "-filetype=obj", "-o", os.devnull
    assert tools.run("llvm-mc", *flags, text=searched(1, target).text) == ""
