"""How each register changes from one trip of a loop to the next, as far as has been seen.

Forms only ever become more general, which is why the analysis of a loop ends.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.terms import (
    Bounds,
    Plain,
    Sum,
    TermKind,
    bounds_of,
    split,
    variation_of,
)
from asmlint.analysis.values.domain.threads import BY_LANE, BY_THREAD, Known
from asmlint.analysis.values.domain.values import Cases, Value, Values, differs_by_lane, half_of
from asmlint.analysis.values.execution.states import State, exec_of, is_per_lane
from asmlint.isa.constants import ONES, signed
from asmlint.isa.registers import EXEC_LO

_FEW_BITS = 20  # a number with no more keeps them, rather than its distance from other numbers


class Slot(NamedTuple):
    """A cell of one group of waves. The lanes of a VGPR that are off have a slot of their own."""

    group: int
    cell: Hashable
    off: bool = False


class Change(Enum):
    """What a slot holds on any trip, given what it held on the first."""

    STEPS = auto()  # that, plus `step` for each trip
    SHIFTS = auto()  # that, plus any multiple of `step`
    ANY = auto()  # any number with no other bits than `bits`
    MASK = auto()  # a lane mask; `mask_relations.py` keeps what holds between them


class Form(NamedTuple):
    """A slot that has no form stays as it is."""

    change: Change
    step: int = 0
    bits: Known = 0  # for each wave
    varies: int = 0
    origins: int = 0
    leader: Slot | None = None  # slots with one leader change alike
    half: int = 0  # of a mask
    classes: Known = 0  # the threads that agree, if that is being followed


Forms: TypeAlias = Mapping[Slot, Form]
Pairs: TypeAlias = dict[Slot, tuple[Value, Value]]


def changed_slots(values: Values, old: list[State], new: list[State], forms: Forms) -> Pairs:
    """Return both values of each slot that differs between two trips, or already has a form."""
    pairs: Pairs = {}
    for group, states in enumerate(zip(old, new, strict=True)):
        for cell, before in states[0].cells():
            after = states[1].get(cell)
            if after is None or (before == after and Slot(group, cell) not in forms):
                continue
            ends = zip(states, (before, after), strict=True)
            on, off = zip(
                *(_views(values, state, cell, value) for state, value in ends), strict=True
            )
            pairs[Slot(group, cell)] = on
            if off != on or Slot(group, cell, True) in forms:
                pairs[Slot(group, cell, True)] = off
    return pairs


def _views(values: Values, state: State, cell: Hashable, value: Value) -> tuple[Value, Value]:
    """Return what the lanes that are on hold, and what the others do."""
    value = values.within(value, state.guard)
    if not (isinstance(value, Cases) and is_per_lane(cell)):
        return value, value
    conditions, lanes = values.conditions, exec_of(values, state)
    on, off = conditions.both(state.guard, lanes), conditions.without(state.guard, lanes)
    if conditions.false in (on, off):
        return value, value
    return values.within(value, on), values.within(value, off)


class Generaliser:
    """Finds the least general forms that fit one more trip."""

    def __init__(self, values: Values, agreement: Agreement | None) -> None:
        self._values, self._terms, self._agreement = values, values.terms, agreement

    def trips_between(self, pairs: Pairs, forms: Forms, expected: Plain) -> Plain:
        """Return the number of trips that the slots which step have made."""
        stepping = (
            (slot, form)
            for slot, form in forms.items()
            if form.change is Change.STEPS and form.step
        )
        counts = [self._trips(pairs[slot], form.step) for slot, form in stepping if slot in pairs]
        found = [count for count in counts if count is not None]
        return found[0] if found and expected not in found else expected

    def _trips(self, pair: tuple[Value, Value], step: int) -> Plain | None:
        offset, parts = split(self._difference(pair))
        if not isinstance(offset, int) or any(term.kind is not TermKind.TRIPS for term, _ in parts):
            return None
        counts = [divmod(signed(one), signed(step)) for one in (offset, *(c for _, c in parts))]
        if any(count < 0 or rest for count, rest in counts):
            return None
        each = zip(parts, counts[1:], strict=True)
        return self._terms.sum(counts[0][0], tuple((t, count) for (t, _), (count, _) in each))

    def _difference(self, pair: tuple[Value, Value]) -> Plain:
        before, after = map(self._values.plain, pair)
        return self._terms.subtract(after, before)

    def widen(self, pairs: Pairs, forms: Forms, trips: Plain | None) -> dict[Slot, Form]:
        """Return forms that fit both values of each pair. `trips` is None for the first guess."""
        found: dict[Slot, Form] = {}
        leaders: dict[Hashable, Slot] = {}
        for slot, pair in pairs.items():
            old = forms.get(slot) or (forms.get(slot._replace(off=False)) if slot.off else None)
            if slot.off and slot not in forms and pair[0] == pair[1] and not old:
                continue
            form, likeness = self._form(slot, pair, old, trips)
            if form.change in (Change.SHIFTS, Change.ANY):
                key = form, old, likeness
                form = form._replace(leader=leaders.setdefault(key, slot))
            found[slot] = form
        return found

    def _form(
        self, slot: Slot, pair: tuple[Value, Value], old: Form | None, trips: Plain | None
    ) -> tuple[Form, Hashable]:
        """Return a slot's form, and what it must have in common with others that share it."""
        values = self._values
        half = half_of(*pair)
        if old and old.change is Change.MASK and not any(map(differs_by_lane, pair)):
            half = old.half
        elif isinstance(slot.cell, int) and slot.cell - EXEC_LO in range(len(values.halves)):
            half = slot.cell - EXEC_LO
        if half is not None:
            return self._mask(pair, half, old or Form(Change.MASK)), None
        if old and old.change is Change.MASK:  # a VGPR that held a mask, and now holds anything
            old = Form(Change.ANY, bits=ONES, varies=BY_THREAD, origins=old.origins)
        difference = self._difference(pair)
        if old is None and isinstance(difference, int) and (trips is None or not difference):
            return Form(Change.STEPS, difference), None
        steps = old and old.change is Change.STEPS
        if old and steps and difference == self._terms.scale(trips or 0, old.step):
            return old, None
        before, after = map(values.plain, pair)
        small = (bounds_of(before).bits | bounds_of(after).bits).bit_count() <= _FEW_BITS
        keeps_lanes = not variation_of(difference) & BY_LANE
        wanted = (
            variation_of(before) & BY_LANE or not small or (old and old.change is Change.SHIFTS)
        )
        if keeps_lanes and wanted and not (old and old.change is Change.ANY):
            bits = bounds_of(difference).bits | (old.step if old else 0)
            form = Form(Change.SHIFTS, bits & -bits or 1 << 31)
            return self._varying(form, old, [difference]), difference
        seen = values.threads.apply(words.either, *map(values.wave_bits.of, (before, after)))
        if old and old.change is Change.ANY:
            seen = values.threads.apply(_widened, old.bits, seen)
        return self._varying(Form(Change.ANY, bits=seen), old, [before, after]), after

    def _varying(self, form: Form, old: Form | None, seen: Iterable[Plain]) -> Form:
        varies, origins, classes = (old.varies, old.origins, old.classes) if old else (0, 0, 0)
        for value in seen:
            varies |= variation_of(value)
            origins |= value.origins if isinstance(value, Sum) else 0
            if self._agreement:
                classes = self._agreement.meet(classes, self._agreement.of(value))
        return form._replace(varies=varies, origins=origins, classes=classes)

    def _mask(self, pair: tuple[Value, Value], half: int, old: Form) -> Form:
        values, conditions = self._values, self._values.conditions
        varies, origins, classes = old.varies, old.origins, old.classes
        for value in pair:
            lanes = values.lanes_of(value, half)
            whole = conditions.any_lane(lanes)
            by_wave = conditions.both(whole, values.halves[half]) is lanes
            varies, origins = varies | (whole if by_wave else lanes).varies, origins | lanes.origins
            if self._agreement:
                own = self._agreement.of_condition(whole if by_wave else lanes)
                classes = self._agreement.meet(classes, own)
        return Form(Change.MASK, varies=varies, origins=origins, half=half, classes=classes)


def _widened(old: int, new: int) -> int:
    """Join two sets of bits. A number that has outgrown its range is taken to go on growing."""
    higher = ONES & -(1 << old.bit_length())
    return old | new | (higher if old and new & higher else 0)


def bounds_for(form: Form) -> Bounds:
    """Return the range of the unknown that stands for a form."""
    most = {Change.ANY: bounds_of(form.bits).bits, Change.MASK: 1}.get(form.change, ONES)
    return Bounds(0, most, most)
