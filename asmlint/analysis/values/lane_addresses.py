"""How the lanes of a global access lie relative to each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Origin, Plain, bounds_of, split
from asmlint.analysis.values.domain.threads import BY_LANE
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.runs import Captured, Run
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.execution.states import State
from asmlint.analysis.values.exploration import Exploration
from asmlint.isa.registers import EXEC_LO
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place

_OUT_OF_RANGE = 1 << 30  # kernels turn a lane off with an offset that no buffer has
_LONGER = 10
_NO_ARGUMENT = Origin.DATA | Origin.UNFOLLOWED
_EXEC = EXEC_LO, EXEC_LO + 1


class LaneAddresses(NamedTuple):
    """The first wave's, the first time that it runs an access in a launch of full tiles."""

    # Lanes whose unknown terms are sure to be equal, each after the known part of its address.
    groups: list[list[tuple[int, int]]]
    step: int  # a power of two that divides every address
    # With `every`: the same lanes' addresses if sizes are large. None are given if data decides.
    example: list[int]


class _FirstTimes(Observer):
    def __init__(self, exploration: Exploration, registers: Mapping[int, int], every: bool) -> None:
        self._exploration, self._values = exploration, exploration.values
        self._registers, self._agreement = registers, Agreement(exploration.values)
        self._every = every
        self.found: dict[int, list[LaneAddresses]] = {}

    def passed(self, run: Run, state: State, captured: Captured) -> None:
        values, both = self._values, self._values.conditions.both
        for place in (one for one in run.places if one.at not in self.found):
            mask = values.whole_mask(*(run.value(captured, place, cell) for cell in _EXEC))
            on, address = (
                both(state.guard, mask),
                run.value(captured, place, self._registers[place.at]),
            )
            self.found[place.at] = [
                self._grouped(plain, self._threads_in(both(on, case)))
                for case, plain in values.cases_of(values.within(address, on))
            ]

    def _threads_in(self, lanes: Condition) -> int:
        return self._exploration.ordinarily(lanes) or lanes.may * self._every

    def is_done(self, state: State, block: Block) -> bool:
        return len(self.found) == len(self._registers)

    def _grouped(self, address: Plain, threads: int) -> LaneAddresses:
        every, (offset, parts) = self._values.threads, split(address)
        groups: dict[int, list[tuple[int, int]]] = defaultdict(list)
        example: list[int] = []
        for wave in every.waves_in(threads)[:1]:
            classes = every.lanes(self._agreement.of(self._values.terms.sum(0, parts)), wave)
            on = every.by_wave(threads)[wave]
            for lane, number in enumerate(every.lanes(offset, wave)):
                if on >> lane & 1 and number < _OUT_OF_RANGE:
                    groups[classes[lane]].append((number, lane))
            by_data = any(
                term.varies & BY_LANE and term.origins & _NO_ARGUMENT for term, _ in parts
            )
            if self._every and groups and not by_data:
                numbers = every.lanes(self._exploration.in_a_huge_launch(address), wave)
                example = [numbers[lane] for group in groups.values() for _, lane in group]
        return LaneAddresses(list(map(sorted, groups.values())), bounds_of(address).step, example)


def lane_addresses(
    kernel: Kernel, registers: Mapping[int, int], every: bool = False
) -> dict[int, list[LaneAddresses]]:
    """Return them for some accesses, given each one's address register. One may have a few cases.

    The budget is small, so an access may be left out. What is returned is evidence, and no proof.
    With `every` it is larger, and an access that such a launch skips has all the lanes that it may.
    """
    reads = {Place(at): (register, *_EXEC) for at, register in registers.items()}
    goals = {
        block for block in kernel.blocks if any(block.start <= at < block.stop for at in registers)
    }
    exploration = Exploration(
        kernel, Question(goals, reads, one_wave=True, active_lanes=True, heeded=set())
    )
    observer = _FirstTimes(exploration, registers, every)
    exploration.glance(observer, _LONGER if every else 1)
    exploration.close()
    return observer.found
