"""Several waves that go round one loop on one SIMD, and take turns at its units."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count, pairwise

from asmlint.analysis.timing.cycles import BARRIER, Cycles
from asmlint.analysis.timing.simulator import WaveSimulator, WaveState
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.syntax.cancellation import checkpoint

_INSTRUCTIONS = 6000  # that each wave runs, if that is within the trips below
_FEWEST_TRIPS, _MOST_TRIPS = 6, 48

Trip = list[list[Cycles]]  # for each block of the way round, and each of its instructions


def shared_trip(
    kernel: Kernel, simulator: WaveSimulator, path: Sequence[Block], first: WaveState
) -> Trip:
    """Return the trip of any wave whose length is nearest to the mean, once they have settled.

    The wave that is furthest behind goes first, and of several the one that has waited longest.
    """
    size = sum(block.stop - block.start for block in path)
    wanted = min(max(_INSTRUCTIONS // size, _FEWEST_TRIPS), _MOST_TRIPS)
    first = first.copy()
    waves = [
        replace(first, number=number, counters=first.counters.copy())
        for number in range(simulator.waves_per_simd)
    ]
    trips: list[list[Trip]] = [[] for _ in waves]
    runs = [_run(kernel, simulator, path, wave, trips[wave.number]) for wave in waves]
    turns = count()
    ready = [(wave.clock, next(turns), wave.number) for wave in waves]
    at_barrier: dict[int, list[WaveState]] = {}  # by workgroup
    while min(map(len, trips)) < wanted:
        _, turn, number = heappop(ready)
        has_issued, wave = next(runs[number]), waves[number]
        if has_issued is not None:
            heappush(ready, (wave.clock, next(turns) if has_issued else turn, number))
            continue
        workgroup = number // simulator.workgroup_waves
        (waiting := at_barrier.setdefault(workgroup, [])).append(wave)
        members = min(simulator.workgroup_waves, len(waves) - workgroup * simulator.workgroup_waves)
        if len(waiting) == members:
            for one in at_barrier.pop(workgroup):
                one.clock = wave.clock
                heappush(ready, (one.clock, next(turns), one.number))
    settled = [trip for own in trips for trip in own[wanted // 3 :]]
    lengths = [sum(step.total for block in trip for step in block) for trip in settled]
    mean = sum(lengths) / len(lengths)
    return min(zip(lengths, settled, strict=True), key=lambda pair: abs(pair[0] - mean))[1]


def _run(
    kernel: Kernel,
    simulator: WaveSimulator,
    path: Sequence[Block],
    wave: WaveState,
    trips: list[Trip],
) -> Generator[bool | None]:
    """Go round for ever. Yield whether an instruction has issued, or None at a barrier."""
    while True:
        checkpoint()
        trip: Trip = []
        for before, block in pairwise((path[-1], *path)):
            simulator.enter(block, before, wave)
            trip.append([])
            for index in range(block.start, block.stop):
                cost, spent = simulator.cost(kernel.code.ops[index]), [0] * len(Cycles._fields)
                while (stall := simulator.stall(cost, index, wave))[0]:
                    spent[stall[1]] += stall[0]
                    wave.clock += stall[0]
                    yield False
                if cost.is_barrier:
                    arrived = wave.clock
                    yield None
                    spent[BARRIER] += wave.clock - arrived
                simulator.commit(cost, index, wave, spent)
                trip[-1].append(Cycles(*spent))
                yield True
        trips.append(trip)
