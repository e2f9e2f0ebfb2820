"""Count a gap in guaranteed time: its wait states, and the stalls that cannot be absent."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from asmlint.isa.hazards.stalls import Stall
from asmlint.isa.selectors import matches
from asmlint.program.ops import Op


class GuaranteedGap(NamedTuple):
    """The least time between two instructions, and the stalls that lengthen it."""

    wait_states: int
    stalls: tuple[Stall, ...]


def guaranteed_gap(
    path: Sequence[Op], taken: Container[int], stalls: Sequence[Stall]
) -> GuaranteedGap:
    """Return the gap between the ends of a path, if each instruction issues as early as it can.

    `taken` has the positions of the branches that jump. Nothing is busy at the start, since what
    ran before can only add to the gap.
    """
    now, last = 0, len(path) - 1
    started: dict[Stall, tuple[int, int]] = {}  # the position of its latest cause, and its end
    binding: dict[Stall, None] = {}
    for position, op in enumerate(path):
        tags = op.desc.tags
        # The guides' figures for one MFMA after another already allow for that very pair.
        is_tabulated = position == last and op.desc.passes
        ends = {
            stall: end
            for stall, (cause, end) in started.items()
            if end > now and matches(stall.held, tags) and (cause or not is_tabulated)
        }
        if ends:
            longest = max(ends, key=ends.__getitem__)
            now, binding[longest] = ends[longest], None
        for stall in stalls:
            if matches(stall.cause, tags) and (position in taken or not stall.only_taken):
                started[stall] = position, now + (op.desc.passes or 1) + stall.wait_states
        now += op.wait_states
    return GuaranteedGap(now - path[0].wait_states - path[-1].wait_states, tuple(binding))
