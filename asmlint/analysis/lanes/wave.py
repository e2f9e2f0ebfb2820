"""The state of one wave, and the steps that need more of it than their arguments."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.accesses import Segment
from asmlint.analysis.lanes.epochs import Carried
from asmlint.analysis.lanes.forkable import Forkable
from asmlint.analysis.lanes.values import Exec, Term, Value, Values
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO
from asmlint.program.graph import Block


class UndecidedError(Exception):
    """A step cannot go on until the path has decided a condition."""

    def __init__(self, condition: Term) -> None:
        self.condition = condition


@dataclass(eq=False, slots=True)
class Wave:
    """One wave on one path."""

    values: Values
    decided: Forkable[Term, bool]  # the path's, shared by its waves
    registers: list[Value]
    block: Block | None  # None once it has ended
    number: int  # in its workgroup
    position: int = 0  # of the next step in the block
    scratch: dict[Hashable, Value] = field(default_factory=dict)
    visits: Forkable[Hashable, int] = field(default_factory=Forkable)
    trips: dict[Block, int] = field(default_factory=dict)
    snapshots: dict[Block, list[Value]] = field(default_factory=dict)
    barriers: Forkable[int, int] = field(default_factory=Forkable)  # how often it has passed each
    last: Block | None = None  # where it was when it ended, or had nothing more to do
    guessing: bool = False  # a loop has gone round on an unknown condition
    mark: frozenset[Any] = frozenset()  # what a probe keeps for it
    joined: int | None = None  # the named barrier that it waits at
    phases: dict[tuple[int, bool], int] = field(default_factory=dict)  # its signals and waits
    # Since the last barrier:
    signalled: int | None = None  # where it gave a signal that it has yet to wait for
    carried: Carried = ()
    resumed_at: int = 0
    segments: list[Segment] = field(default_factory=list)
    trail: list[Block] = field(default_factory=list)

    def copy(self, decided: Forkable[Term, bool]) -> Wave:
        """Return this wave for another path."""
        return replace(
            self,
            decided=decided,
            registers=self.registers.copy(),
            scratch=self.scratch.copy(),
            visits=self.visits.fork(),
            barriers=self.barriers.fork(),
            phases=self.phases.copy(),
            trips=self.trips.copy(),
            snapshots=self.snapshots.copy(),
            segments=self.segments.copy(),
            trail=self.trail.copy(),
        )

    @property
    def exec(self) -> Exec:
        """The present EXEC."""
        return self.values.exec(self.registers[EXEC_LO], self.registers[EXEC_LO + 1])

    def visit(self, site: Hashable) -> int:
        """Count one more visit to a place. Waves in step get the same number."""
        number = self.visits[site] = (self.visits[site] or 0) + 1
        return number


def decide(wave: Wave, condition: Value) -> Value:
    """Turn a condition that is the same in every lane into 0 or 1, forking the path if need be."""
    if not isinstance(condition, Term):
        return condition
    if (outcome := wave.decided[condition]) is None:
        raise UndecidedError(condition)
    return int(outcome)


def unknown_scalar(site: Hashable, wave: Wave) -> Value:
    """Return a new unknown. Waves in step are taken to get the same one."""
    return wave.values.root((site, wave.visit(site)))


def derived_scalar(operation: Hashable, wave: Wave, *inputs: Value) -> Value:
    """Return the unknown that an operation gives whenever it has these inputs."""
    return wave.values.root((operation, inputs))


def is_first(wave: Wave) -> Value:
    """Say whether a wave is the first to signal a barrier. One is, and wave 0 stands for it."""
    return int(wave.number == 0)


def gather_bits(half: int, usual: bool | None, wave: Wave, bits: Value, enabled: Value) -> Value:
    """Make half of a lane mask out of one bit from each enabled lane."""
    values = wave.values
    ones, unsure = 0, ONES
    if bits is not None:
        items = values.items(bits)[32 * half : 32 * half + 32]
        ones = sum([1 << lane for lane, bit in enumerate(items) if bit == 1])
        unsure = sum([1 << lane for lane, bit in enumerate(items) if type(bit) is not int])
    samples = values.samples(ones)
    if unsure:
        samples |= values.draw(usual) & values.samples(unsure)
    return values.mask(samples & values.samples(enabled))


def spread_bits(wave: Wave, low: Value, high: Value) -> Value:
    """Give each lane its own bit of a mask."""
    mask = wave.values.exec(low, high)
    if not mask.must and mask.may.bit_count() == wave.values.wave_size:
        return None
    return wave.values.lanes(
        [
            1 if mask.must >> lane & 1 else None if mask.may >> lane & 1 else 0
            for lane in range(wave.values.wave_size)
        ]
    )


def read_lane(site: Hashable, wave: Wave, vector: Value, lane: Value) -> Value:
    """Do `v_readlane_b32`."""
    items = wave.values.items(vector)
    found = items[lane % len(items)] if isinstance(lane, int) else wave.values.lanes(items)
    return found if found in items and found is not None else unknown_scalar(site, wave)


def read_first_lane(site: Hashable, wave: Wave, vector: Value, low: Value, high: Value) -> Value:
    """Do `v_readfirstlane_b32`."""
    mask = wave.values.exec(low, high)
    first = mask.may & -mask.may
    lane = max(first.bit_length() - 1, 0) if first & mask.must or not first else None
    return read_lane(site, wave, wave.values.seen_by(vector, mask) if first else vector, lane)


def read_indexed(wave: Wave, index: Value, *registers: Value) -> Value:
    """Read the register that M0 picks."""
    return (
        registers[index & 255] if isinstance(index, int) and index & 255 < len(registers) else None
    )


def write_lane(wave: Wave, vector: Value, scalar: Value, lane: Value) -> Value:
    """Do `v_writelane_b32`."""
    if not isinstance(lane, int):
        return None
    items = list(wave.values.items(vector))
    items[lane % len(items)] = wave.values.items(scalar)[0]
    return wave.values.lanes(items)


def permute(sources: tuple[int | None, ...], wave: Wave, vector: Value, *mask: Value) -> Value:
    """Give each lane another's value; unknown if there is no such lane or it may be off."""
    items, on = wave.values.items(vector), wave.values.exec(*mask).must
    return wave.values.lanes(
        [items[lane] if lane is not None and on >> lane & 1 else None for lane in sources]
    )


def permute_by_lane(wave: Wave, chosen: Value, vector: Value, *mask: Value) -> Value:
    """Give each lane the value of the lane whose number it holds."""
    size = wave.values.wave_size
    sources = tuple(n % size if isinstance(n, int) else None for n in wave.values.items(chosen))
    return permute(sources, wave, vector, *mask)


def _slot(area: Hashable, offset: int, wave: Wave, bases: tuple[Value, ...]) -> Hashable:
    address: Value = offset & ONES
    for base in bases:
        address = wave.values.apply(alu.add, wave.values.seen_by(base, wave.exec), address)
    return (area, address) if isinstance(address, int | Term) else None


def load_scratch(area: Hashable, offset: int, wave: Wave, _: Value, *bases: Value) -> Value:
    """Reload one spilled register."""
    stored = wave.scratch.get(_slot(area, offset, wave, bases))
    return wave.values.seen_by(stored, wave.exec)


def store_scratch(
    area: Hashable, offset: int, wave: Wave, _: Value, data: Value, *bases: Value
) -> Value:
    """Spill one register. A store whose address differs by lane is taken to miss the spills."""
    if slot := _slot(area, offset, wave, bases):
        data = wave.values.seen_by(data, wave.exec)
        wave.scratch[slot] = wave.values.written(data, wave.scratch.get(slot), wave.exec)
    return None
