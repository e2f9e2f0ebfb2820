"""The numbers that the value analysis gives a register, lane by lane."""

from __future__ import annotations

from asmlint.analysis.values.domain.terms import Sum
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import PRECISIONS, Exploration
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place

Sample = tuple[int | None, ...]  # one for each lane, or None where the text does not give it


class _Watcher(Observer):
    def __init__(self, values: Values, place: Place, register: int, waves: int) -> None:
        self._values, self._place, self._register, self._waves = values, place, register, waves
        self.seen: dict[Sample, int] = {}  # each with the first wave that has it

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        if self._place not in run.places:
            return
        values, threads = self._values, self._values.threads
        held = values.within(run.value(captured, self._place, self._register), state.guard)
        cases = values.cases_of(held)
        for wave in threads.waves_in(state.guard.may)[: self._waves]:
            lanes: list[set[int | None]] = [set() for _ in range(threads.wave_size)]
            for test, value in cases:
                on = threads.by_wave(test.may)[wave]
                for lane in (lane for lane in range(threads.wave_size) if on >> lane & 1):
                    lanes[lane].add(
                        None if isinstance(value, Sum) else threads.lanes(value, wave)[lane]
                    )
            if len(cases) > 1 and not any(test.varies for test, _ in cases):
                each = (
                    (None,) * len(lanes) if isinstance(v, Sum) else threads.lanes(v, wave)
                    for _, v in cases
                )
                samples: list[Sample] = list(each)
            else:
                samples = [tuple(one.pop() if len(one) == 1 else None for one in lanes)]
            for sample in samples:
                self.seen.setdefault(sample, wave)


def watch(kernel: Kernel, index: int, register: int, after: bool, most: int) -> list[Sample]:
    """Return the first distinct values before or after an instruction, wave 0's first."""
    if not kernel.launched:
        return []
    place = Place(index, after)
    question = Question(set(kernel.blocks_at(index)), {place: (register,)}, {place: 1 << register})
    exploration = Exploration(kernel, question)
    waves = exploration.values.threads.waves if kernel.workgroup_size else 1
    watcher = _Watcher(exploration.values, place, register, waves)
    exploration.prove(watcher, PRECISIONS[0])
    return sorted(watcher.seen, key=watcher.seen.__getitem__)[:most]
