"""A trip round a loop, laid out in time: what the wave does, and when each unit works."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from asmlint.analysis.timing.cycles import ISSUE, NOPS
from asmlint.analysis.timing.timeline import Loop
from asmlint.isa.timing import Unit
from asmlint.program.code import Code
from asmlint.report.data import Milestone, Track, TripTimeline
from asmlint.report.times import indices_of, unit_name, where
from asmlint.report.words import CAUSES

_MILESTONES = 4
_Span = tuple[int, int]


def trip_timeline(code: Code, loop: Loop) -> TripTimeline:
    """Lay out one wave's trip."""
    steps = [step for time in loop.times for step in time.steps]
    work = [one for time in loop.times for one in time.work]
    begins, total = list(accumulate((step.total for step in steps), initial=0)), loop.cycles
    causes: dict[int, list[_Span]] = defaultdict(list)
    jobs: dict[Unit, list[_Span]] = defaultdict(list)
    for begin, step, own in zip(begins, steps, work, strict=False):
        for unit, cycles in own.uses:
            jobs[unit].append((begin + step.stall, cycles))
        at = begin
        for cause in (*range(NOPS + 1, len(step)), ISSUE, NOPS):  # it stalls, and then issues
            if step[cause]:
                causes[cause].append((at, at + step[cause]))
                at += step[cause]
    indices, times = indices_of(loop), (total * n // _MILESTONES for n in range(_MILESTONES))
    return TripTimeline(
        total,
        [_track(CAUSES[cause], spans) for cause, spans in sorted(causes.items())],
        [_track(unit_name(unit), _served(own, total)) for unit, own in sorted(jobs.items())],
        [
            Milestone(at, where(code, indices[bisect_right(begins, at) - 1]))
            for at in (times if total else ())
        ],
    )


def _served(jobs: Sequence[_Span], period: int) -> list[_Span]:
    """Return when a unit works on some jobs, each a time of arrival and a length, in every trip.

    They queue, and what is left at the end of a trip is done at the start of the next.
    """
    if sum(cycles for _, cycles in jobs) >= period:
        return [(0, period)]
    free, spans = -period, list[_Span]()
    for trip in (-period, 0):
        for arrival, cycles in jobs:
            start = max(trip + arrival, free)
            spans.append((start, free := start + cycles))
    return [(max(start, 0), min(stop, period)) for start, stop in spans]


def _track(name: str, spans: Iterable[_Span]) -> Track:
    merged: list[_Span] = []
    for start, stop in spans:
        if start < stop:
            merged.append((merged.pop()[0] if merged and merged[-1][1] == start else start, stop))
    return Track(name, sum(stop - start for start, stop in merged), merged)
