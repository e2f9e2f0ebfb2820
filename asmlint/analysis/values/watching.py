"""Questions about one place in a kernel: how large a register gets, and whether EXEC is split."""

from __future__ import annotations

from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Origin, bounds_of
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import PRECISIONS, Exploration
from asmlint.analysis.values.solver.searching import Goal
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place

_EXEC = EXEC_LO, EXEC_LO + 1


class _Greatest(Observer):
    def __init__(self, values: Values, place: Place, register: int) -> None:
        self._values, self._place, self._register, self.found = values, place, register, 0

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self._place in run.places:
            held = self._values.plain(run.value(captured, self._place, self._register))
            self.found = max(self.found, bounds_of(held).high)


def greatest(kernel: Kernel, index: int, register: int) -> int:
    """Return a number that a register is proved not to exceed at an instruction."""
    place = Place(index)
    exploration = Exploration(kernel, Question(set(kernel.blocks_at(index)), {place: (register,)}))
    observer = _Greatest(exploration.values, place, register)
    return observer.found if exploration.prove(observer, PRECISIONS[0]) else ONES


class _Masks(Observer):
    def __init__(self, values: Values, place: Place) -> None:
        self._values, self._place = values, place
        self.found: list[tuple[Condition, Condition]] = []  # each path, with EXEC there

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self._place in run.places:
            halves = (run.value(captured, self._place, cell) for cell in _EXEC)
            self.found.append((state.guard, self._values.whole_mask(*halves)))

    def is_done(self, state: State, block: Block) -> bool:
        return bool(self.found)


def splits_a_wave(kernel: Kernel, index: int) -> bool:
    """Say whether inputs are found with which a wave has only some lanes on at an instruction."""
    place = Place(index)
    exploration = Exploration(kernel, Question(set(kernel.blocks_at(index)), {place: _EXEC}))
    conditions, threads = exploration.values.conditions, exploration.values.threads
    exploration.glance(observer := _Masks(exploration.values, place))
    for guard, mask in observer.found[:1]:
        on, off = conditions.both(guard, mask), conditions.without(guard, mask)
        for wave in () if mask.origins & Origin.DATA else threads.waves_in(on.may)[:2]:
            ends = wave * threads.wave_size, (wave + 1) * threads.wave_size - 1
            if exploration.find_model([Goal(on, ends[0]), Goal(off, ends[1])]):
                return True
    return False
