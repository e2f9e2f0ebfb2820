"""The steps that need more than their own lane's operands: masks, lane moves, memory."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.lane_moves import moved
from asmlint.analysis.values.domain.terms import (
    ANYTHING,
    Bounds,
    Plain,
    Sum,
    bounds_of,
    split,
    variation_of,
    within_range,
)
from asmlint.analysis.values.domain.threads import BY_LANE, BY_WAVE, Known
from asmlint.analysis.values.domain.values import Value, Values, differs_by_lane
from asmlint.analysis.values.execution.inputs import Inputs, Load, Outcome
from asmlint.analysis.values.execution.states import State
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO


@dataclass(slots=True)
class Frame:
    """Where a step is being carried out."""

    values: Values
    inputs: Inputs
    state: State
    index: int = 0  # of its instruction

    @property
    def exec(self) -> Condition:
        """The lanes that are on."""
        return self.values.whole_mask(*self.state.registers[EXEC_LO : EXEC_LO + 2])

    def seen(self, value: Value, by_lanes: bool = False) -> Value:
        """Return a value as the waves that are here see it, or just their lanes that are on."""
        guard = self.state.guard
        return self.values.within(
            value, self.values.conditions.both(guard, self.exec) if by_lanes else guard
        )

    def moment(self, varies: int = 0) -> Plain:
        """Return something that is new. Waves that may be on different trips do not share it."""
        apart = any(one.divergent for one in self.state.inductions)
        return self.inputs.moment(varies | BY_WAVE * apart)

    def computed(
        self, number: int, operands: Sequence[Value], bounds: Bounds = ANYTHING, across: int = 0
    ) -> Plain:
        """Return a result of this instruction that is not followed."""
        plain = [self.values.plain(one) for one in operands]
        return self.inputs.computed(Outcome(self.index, number), plain, bounds, across, False)


# These depend only on their operands, so their results are remembered.


def gather_bits(half: int, values: Values, bits: Value, enabled: Value) -> Value:
    """Make half of a lane mask out of one bit from each enabled lane."""
    lanes = values.conditions.both(values.truth(bits), values.lanes_of(enabled, half))
    return values.mask(lanes, half)


def spread_bits(values: Values, low: Value, high: Value = 0) -> Value:
    """Give each lane its own bit of a mask."""
    return values.flag(values.whole_mask(low, high))


def lane_number(values: Values) -> Value:
    """Return each lane's number."""
    return values.threads.lane


def is_first(values: Values) -> Value:
    """Say whether a wave is the first to signal a barrier. One is, and wave 0 stands for it."""
    return values.threads.indicator(values.threads.one_wave)


def write_lane(values: Values, vector: Value, scalar: Value, lane: Value) -> Value:
    """Do `v_writelane_b32`."""
    chosen = values.terms.bit_and(values.plain(lane), values.threads.wave_size - 1)
    return values.select(values.comparisons.equal(values.threads.lane, chosen), scalar, vector)


# These need the frame.


def unknown(number: int, varies: int, frame: Frame) -> Value:
    """Return a value of which nothing is known, but for how it may differ between threads."""
    outcome, data = Outcome(frame.index, number), bool(varies & BY_LANE)
    return frame.inputs.computed(outcome, (frame.moment(varies),), ANYTHING, 0, data)


def derived(number: int, across: int, frame: Frame, *operands: Value) -> Value:
    """Return the result that an instruction gives whenever it has these operands."""
    return frame.computed(number, [frame.seen(one) for one in operands], across=across)


def derived_in_lanes(number: int, frame: Frame, *operands: Value) -> Value:
    """Return the same, if each lane that is on uses only its own. EXEC comes last."""
    return frame.computed(number, [frame.seen(one, True) for one in operands[:-2]])


def symbol(name: Hashable, frame: Frame) -> Value:
    """Return an operand that is the same throughout a launch, such as a label's address."""
    return frame.inputs.register(name, 0)


def load(
    how: Load,
    cell: int,
    offset: int,
    changes: int | None,
    addends: int,
    frame: Frame,
    *operands: Value,
) -> Value:
    """Read global memory. The first operands add up to the address, and a pointer leads them.

    `changes` is None if the bytes stay as they are, and else says who may see different ones.
    """
    values = frame.values
    seen = [frame.seen(one, how.vector) for one in (operands[:-2] if how.vector else operands)]
    address: Value = offset
    for addend in seen[:addends]:
        address = apply(values, words.add, address, addend)
    base, *others = map(values.plain, (seen[0], *seen[addends:]))
    others += () if changes is None else (frame.moment(changes),)
    read = (
        (test, frame.inputs.load(how, Outcome(frame.index, cell), base, one, others))
        for test, one in values.cases_of(address)
    )
    return values.cases(read)


def read_lds(number: int, size: int, frame: Frame, address: Value, *_: Value) -> Value:
    """Read LDS. Waves in step get the same from one address, unless they race."""
    most = (1 << 8 * size) - 1
    operands = frame.values.plain(frame.seen(address, True)), frame.moment()
    return frame.inputs.computed(
        Outcome(frame.index, number), operands, Bounds(0, most, most), 0, True
    )


def read_lane(frame: Frame, vector: Value, lane: Value) -> Value:
    """Do `v_readlane_b32`."""
    return moved(frame.values, frame.seen(vector), frame.values.plain(frame.seen(lane)))


def read_first_lane(frame: Frame, vector: Value, *_: Value) -> Value:
    """Do `v_readfirstlane_b32`."""
    values, threads, on = frame.values, frame.values.threads, frame.exec
    vector = frame.seen(vector)
    if not differs_by_lane(vector):
        return vector
    may, must = threads.by_wave(on.may), threads.by_wave(on.must)
    if all(lanes & -lanes & sure or not lanes for lanes, sure in zip(may, must, strict=True)):
        firsts = threads.vector(max((lanes & -lanes).bit_length() - 1, 0) for lanes in may)
        return moved(values, vector, firsts)
    found = frame.seen(vector, True)
    if differs_by_lane(found):
        found = _from_some_lane(frame, values.plain(found), on)
    return values.select(values.conditions.any_lane(on), found, moved(values, vector, 0))


def _from_some_lane(frame: Frame, value: Plain, on: Condition) -> Plain:
    """Keep what all the lanes of a wave share, and the range of the rest."""
    terms, threads = frame.values.terms, frame.values.threads
    offset, parts = split(value)
    least: Known = threads.vector(min(threads.lanes(offset, n)) for n in range(threads.waves))
    shared = terms.sum(least, tuple(part for part in parts if not part[0].varies & BY_LANE))
    rest = terms.subtract(value, shared)
    bounds = within_range(0, bounds_of(rest).high, bounds_of(rest).step)
    return terms.add(shared, frame.computed(0, (rest, frame.values.flag(on)), bounds, BY_WAVE))


def read_indexed(frame: Frame, index: Value, *registers: Value) -> Value:
    """Read the register that M0 picks."""
    index = frame.seen(index)
    if isinstance(index, int) and index & 255 < len(registers):
        return registers[index & 255]
    return unknown(0, BY_WAVE | BY_LANE, frame)


def _dpp_lanes(sources: tuple[int | None, ...], frame: Frame) -> tuple[Known, int]:
    """Return the lane that each reads, and the threads that are sure to get its value."""
    threads = frame.values.threads
    chosen = threads.vector([tuple(lane or 0 for lane in sources)] * threads.waves)
    exists = sum(1 << at for at, lane in enumerate(sources) if lane is not None)
    return chosen, exists * threads.first_lanes & _reaching(frame, chosen)


def _reaching(frame: Frame, sources: Plain) -> int:
    """Return the threads whose source lane is sure to be on."""
    threads, on = frame.values.threads, frame.exec.must
    if isinstance(sources, Sum):
        return on if on == threads.all else 0
    return threads.where(threads.moved(threads.indicator(on), sources))


def permute(sources: tuple[int | None, ...], frame: Frame, vector: Value, *_: Value) -> Value:
    """Give each lane the value that DPP picks. `kept_by_dpp` sees to those that have none."""
    return moved(frame.values, frame.seen(vector), _dpp_lanes(sources, frame)[0])


def kept_by_dpp(
    sources: tuple[int | None, ...], frame: Frame, result: Value, *rest: Value
) -> Value:
    """Return the result of a DPP instruction, which is not followed where it lacks a source."""
    return _where_valid(frame, _dpp_lanes(sources, frame)[1], result, rest)


def permute_by_lane(frame: Frame, chosen: Value, vector: Value, *rest: Value) -> Value:
    """Give each lane the value of the lane whose number it holds."""
    sources = frame.values.plain(frame.seen(chosen, True))
    result = moved(frame.values, frame.seen(vector), sources)
    return _where_valid(frame, _reaching(frame, sources), result, (sources, vector, *rest))


def swap_lanes(bit: int, first: bool, frame: Frame, *operands: Value) -> Value:
    """Return what a `v_permlane*_swap` leaves in its first operand, or in its second."""
    values, threads = frame.values, frame.values.threads
    own, other = map(frame.seen, operands[:2] if first else operands[1::-1])
    partners = threads.apply(words.differ, threads.lane, bit)
    trades = threads.where(threads.apply(words.both, threads.lane if first else partners, bit))
    result = values.select(values.conditions.leaf(trades), moved(values, other, partners), own)
    if frame.exec.may & ~_reaching(frame, partners):
        return unknown(first, BY_WAVE | BY_LANE, frame)
    return result


def _where_valid(frame: Frame, valid: int, result: Value, operands: Sequence[Value]) -> Value:
    if not frame.exec.may & ~valid:
        return result
    other = frame.computed(0, [frame.seen(one) for one in operands], across=BY_LANE)
    return frame.values.select(frame.values.conditions.leaf(valid), result, other)


_Slot = tuple[Hashable, Plain]  # an area of private memory, and an address in it


def _may_be_at(values: Values, slot: _Slot, other: Hashable) -> bool:
    """Say whether two slots that are spelt differently may be the same."""
    assert isinstance(other, tuple)
    unknown = slot[0] == other[0] and split(slot[1])[1] != split(other[1])[1]
    return unknown and values.comparisons.equal(slot[1], other[1]) is not values.conditions.false


def _slot(area: Hashable, offset: int, frame: Frame, bases: Sequence[Value]) -> _Slot | None:
    values = frame.values
    total: Plain = offset & ONES
    for base in bases:
        total = values.terms.add(total, values.plain(frame.seen(base, True)))
    return None if variation_of(total) & BY_LANE else (area, total)


def load_scratch(area: Hashable, offset: int, frame: Frame, _: Value, *bases: Value) -> Value:
    """Reload one spilled register."""
    stored = frame.state.scratch.get(_slot(area, offset, frame, bases))
    return unknown(offset, BY_WAVE | BY_LANE, frame) if stored is None else stored


def store_scratch(
    area: Hashable, offset: int, frame: Frame, _: Value, data: Value, *bases: Value
) -> Value:
    """Spill one register. A store whose address differs by lane is taken to miss the spills."""
    if slot := _slot(area, offset, frame, bases):
        if (on := frame.exec) is not frame.values.conditions.true:
            old = load_scratch(area, offset, frame, 0, *bases)
            data = frame.values.select(on, frame.seen(data, True), old)
        held = frame.state.scratch.items()
        frame.state.scratch = {
            at: one for at, one in held if not _may_be_at(frame.values, slot, at)
        }
        frame.state.set(slot, data)
    return 0
