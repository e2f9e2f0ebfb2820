"""The timeline's estimate, taken one instruction at a time. Nothing else here asks the model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from asmlint.analysis.timing.cycles import Cycles, summed
from asmlint.analysis.timing.sharing import shared_trip
from asmlint.analysis.timing.simulator import NO_INDEX, WaveSimulator, WaveState
from asmlint.analysis.timing.timeline import Loop
from asmlint.isa.counters import Counter
from asmlint.isa.timing import Unit
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

# An instruction, with its index if it is in the code. Only a memory access needs that.
Step = tuple[int | None, Op]

_UNIT_NAMES = {Unit.LDS: "LDS", Unit.VALU: "VALU"}


class Jump(NamedTuple):
    """The way from one block to another that does not follow it in the text."""

    source: Block
    target: Block


class UnitWork(NamedTuple):
    """The cycles that a unit works on something."""

    unit: str
    cycles: int
    is_queued: bool  # the wave goes on meanwhile, until it waits for the result


class Clock:
    """One wave's time. Copies run on separately."""

    __slots__ = ("_simulator", "_state")

    def __init__(self, simulator: WaveSimulator, state: WaveState | None = None) -> None:
        self._simulator, self._state = simulator, state or simulator.start()

    @property
    def now(self) -> int:
        """The cycles so far."""
        return self._state.clock

    def copy(self) -> Clock:
        """Return a clock at the same point."""
        return Clock(self._simulator, self._state.copy())

    def outlook(self) -> Hashable:
        """Return all that bears on what follows, apart from the time."""
        return self._state.outlook()

    def run(self, steps: Iterable[Step]) -> Cycles:
        """Let some instructions issue, and return their time."""
        issue, state = self._simulator.issue, self._state
        return summed(issue(op, state, NO_INDEX if at is None else at) for at, op in steps)

    def issue(self, op: Op, index: int = NO_INDEX) -> None:
        """Let one instruction issue."""
        self._simulator.issue(op, self._state, index)

    def jump(self, jump: Jump) -> None:
        """Go to another block."""
        self._simulator.enter(jump.target, jump.source, self._state)

    def work(self, indices: Iterable[int]) -> tuple[UnitWork, ...]:
        """Return what some instructions give each unit to do."""
        totals: dict[Unit, int] = {}
        for unit, cycles in (use for index in indices for use in self._simulator.uses(index)):
            totals[unit] = totals.get(unit, 0) + cycles
        queued = Unit.LDS, Unit.MEMORY
        return tuple(UnitWork(unit.name, n, unit in queued) for unit, n in totals.items())

    def stricter_at_no_cost(self, counts: Mapping[Counter, int]) -> dict[Counter, int]:
        """Return counts that also end what has ended by the time that a wait for these is over.

        The latency of memory is only a stated figure, so there it must have passed twice.
        """
        result = dict(counts)
        for counter, count in counts.items():
            queues = [
                q for e, q in self._state.counters.issued.items() if e.counter is counter and q
            ]
            if len(queues) != 1:
                continue
            keys = [*queues[0]]
            over = max(self.now, keys[-count - 1][0] if count < len(keys) else 0)
            count = min(count, len(keys))
            while count:
                end, issued, cause = keys[-count]
                if end + (end - issued) * (Cycles._fields[cause] == "memory") > over:
                    break
                count -= 1
            result[counter] = count
        return result


class Lockstep(Clock):
    """The waves of one SIMD, which take turns at each instruction.

    That is stricter than the model, in which one may run ahead, but it can be taken step by step.
    """

    __slots__ = ("_others",)

    def __init__(self, simulator: WaveSimulator, states: Sequence[WaveState] = ()) -> None:
        first, *others = states or [simulator.start() for _ in range(simulator.waves_per_simd)]
        super().__init__(simulator, first)
        self._others = others
        for number, state in enumerate(others, 1):
            state.simd, state.number = first.simd, number

    def copy(self) -> Clock:
        return Lockstep(self._simulator, [state.copy() for state in (self._state, *self._others)])

    def issue(self, op: Op, index: int = NO_INDEX) -> None:
        simulator = self._simulator
        if simulator.cost(op).is_barrier:
            self._state.clock = max(state.clock for state in (self._state, *self._others))
        for state in (self._state, *self._others):
            simulator.issue(op, state, index)

    def jump(self, jump: Jump) -> None:
        for state in (self._state, *self._others):
            self._simulator.enter(jump.target, jump.source, state)


class _Replay(WaveSimulator):
    """Takes blocks of one instruction each, of which only some are entered by a jump."""

    def __init__(self, simulator: WaveSimulator) -> None:
        vars(self).update(vars(simulator))  # its costs, which took long to work out
        self.jumps: dict[Block, Jump] = {}

    def enter(self, block: Block, before: Block | None, state: WaveState) -> None:
        if jump := self.jumps.get(block):
            super().enter(jump.target, jump.source, state)


def shared_cycles(kernel: Kernel, simulator: WaveSimulator, trip: Iterable[Step | Jump]) -> int:
    """Return the cycles of a trip that is not in the code yet, with all waves of the SIMD."""
    replay, code = _Replay(simulator), copy(kernel.code)
    code.ops, path, jump = list(code.ops), list[Block](), None
    for step in trip:
        if isinstance(step, Jump):
            jump = step
            continue
        index, op = step
        if index is None:
            index = len(code.ops)
            code.ops.append(op)
        path.append(Block(index, index + 1))
        if jump:
            replay.jumps[path[-1]], jump = jump, None
    steps = shared_trip(replace(kernel, code=code), replay, path, simulator.start())
    return sum(step.total for block in steps for step in block)


def busiest_unit(loop: Loop) -> tuple[int, str]:
    """Return the cycles that no order of a loop can go below for lack of a unit, and its name."""
    units = (
        (cycles, _UNIT_NAMES.get(unit, f"{unit.name.lower()} unit"))
        for unit, cycles in loop.busy.items()
    )
    return max(units, default=(0, ""))
