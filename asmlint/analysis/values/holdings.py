"""What some registers hold at one instruction, in terms of a kernel's inputs.

The run has a small budget, since someone is waiting for the answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from asmlint.analysis.values.domain.terms import Plain, Term, TermKind, split
from asmlint.analysis.values.domain.threads import Vector
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution.inputs import Outcome
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.launching import distinct_entries
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import Exploration
from asmlint.isa.constants import signed
from asmlint.isa.registers import EXEC_LO, VGPR0
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place

_EXEC = EXEC_LO, EXEC_LO + 1


class Holding(NamedTuple):
    """What is proved of one register. A VGPR is described only in the lanes that are on."""

    # It has one of these values. Each comes with the threads that may have it.
    values: dict[Plain, int]
    is_first_trip: bool = False  # that is known only of the first trip of each loop around
    step: int = 0  # if not 0, later trips add a multiple of this
    is_masked: bool = False  # some lanes may be off


class Holdings(NamedTuple):
    """The answer for some registers. One of which nothing is proved is left out."""

    by_cell: dict[int, Holding]
    waves: int  # that the threads are of
    loads: dict[Term, Outcome]  # where each was first loaded


class _Visits(Observer):
    def __init__(self, values: Values, place: Place, cells: Sequence[int]) -> None:
        self._values, self._place = values, place
        self.first: dict[int, dict[Plain, int]] = {cell: {} for cell in cells}
        self.every: dict[int, dict[Plain, int]] = {cell: {} for cell in cells}
        self.is_masked = False

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self._place not in run.places:
            return
        values, both = self._values, self._values.conditions.both
        for cell in self.every:
            on = state.guard
            if cell >= VGPR0:
                mask = values.whole_mask(*(run.value(captured, self._place, one) for one in _EXEC))
                on = both(on, mask)
                self.is_masked |= on is not state.guard
            held = values.within(run.value(captured, self._place, cell), on)
            for test, value in values.cases_of(held):
                threads = both(on, test).may
                for seen in (self.every, self.first)[: 1 + (not any(state.trips))] * bool(threads):
                    seen[cell][value] = seen[cell].get(value, 0) | threads


def holdings(kernel: Kernel, index: int, cells: Sequence[int], after: bool) -> Holdings:
    """Return what registers hold just before an instruction, or just after it."""
    place, blocks = Place(index, after), set(kernel.blocks_at(index))
    reads = dict.fromkeys((*cells, *(_EXEC if max(cells) >= VGPR0 else ())))
    exploration = Exploration(kernel, Question(blocks, {place: tuple(reads)}, one_wave=True))
    values = exploration.values
    is_complete = exploration.glance(visits := _Visits(values, place, cells))
    # All the paths to a block's first trip are merged before it runs, unless it has copies.
    has_first = is_complete or len(blocks) == len(distinct_entries(kernel)) == 1
    in_loop, found = any(block.loops for block in blocks), {}
    for cell in cells:
        first, every = visits.first[cell], visits.every[cell]
        is_masked = visits.is_masked and cell >= VGPR0
        if is_complete and every and (not in_loop or every.keys() == first.keys()):
            found[cell] = Holding(every, is_masked=is_masked)
        elif has_first and first:
            step = _step(values, next(iter(first)), every) if is_complete and len(first) == 1 else 0
            # A step is claimed for all the threads that come on any trip.
            is_for_all = not any(
                threads & ~next(iter(first.values())) for threads in every.values()
            )
            found[cell] = Holding(first, in_loop, step * is_for_all, is_masked)
    answer = Holdings(found, values.threads.waves, exploration.loads)
    exploration.close()
    return answer


def _step(values: Values, first: Plain, every: dict[Plain, int]) -> int:
    """Return a number by multiples of which all trips differ from the first, or else 0."""
    steps = []
    for value in every:
        offset, parts = split(values.terms.subtract(value, first))
        if isinstance(offset, Vector) or any(term.kind is not TermKind.TRIPS for term, _ in parts):
            return 0
        steps += [signed(offset), *(signed(times) for _, times in parts)]
    return -gcd(*steps) if max(steps) <= 0 else gcd(*steps)
