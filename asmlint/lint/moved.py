"""Pair findings that have moved with the comments or baseline entries that they left behind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from asmlint.rules.raw_findings import RawFinding
from asmlint.syntax.source import Origin

Key = TypeVar("Key")
Offer = TypeVar("Offer")
_Spot = tuple[str, int]  # a rule and an instruction; all the findings of one become one


def unless_moved(
    shown: Sequence[RawFinding],
    every: Sequence[RawFinding],
    origins: Sequence[Origin],
    hides: Callable[[str, Origin], bool],
) -> Iterator[RawFinding]:
    """Let each comment that has no finding of its own accept one that could have been there.

    The others of `shown` are given the text of those places, so that a baseline can do the same.
    """
    places: dict[_Spot, set[int]] = defaultdict(set)
    for one in every:
        places[_spot(one)].update(one.elsewhere)
    others = {(code, index) for (code, _), indices in places.items() for index in indices}
    spare = {(code, index) for code, index in others if hides(code, origins[index])} - {*places}
    # An unknown answer is about all its places at once, and a comment at one covers only that.
    movable = [_spot(one) for one in shown if spare and not one.finding.suspected]
    accepted = pair_off(
        {
            (code, at): [(code, i) for i in sorted(places[code, at]) if (code, i) in spare]
            for code, at in movable
        }
    )
    for one in (one for one in shown if _spot(one) not in accepted):
        if indices := places[_spot(one)]:
            steps = (step for index in sorted(indices) for step in origins[index].chain())
            lines = dict.fromkeys(step.source.lines[step.line - 1] for step in steps)
            one = replace(one, finding=replace(one.finding, elsewhere=tuple(lines)))
        yield one


def _spot(found: RawFinding) -> _Spot:
    return found.finding.code, found.index


def pair_off(choices: Mapping[Key, Iterable[Offer]]) -> dict[Key, Offer]:
    """Give as many findings as can be one of their choices, and no two the same.

    This is a maximum bipartite matching, by augmenting paths.
    """
    given, holders = dict[Key, Offer](), dict[Offer, Key]()
    for first in choices:
        wanted_by, asking, free = dict[Offer, Key](), [first], None
        for finding, offer in ((one, offer) for one in asking for offer in choices[one]):
            if offer not in wanted_by:
                wanted_by[offer] = finding
                if offer not in holders:
                    free = offer
                    break
                asking.append(holders[offer])
        while free is not None:  # each finding on the path gives up its offer for the next
            finding = holders[free] = wanted_by[free]
            given[finding], free = free, given.get(finding)
    return given
