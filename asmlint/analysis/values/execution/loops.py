"""Loops: unroll until the addresses repeat, and then prove by induction that nothing new follows.

When a trip starts with the addresses of an earlier one, the two are compared. That gives a
*hypothesis*: a state with unknowns in it that stands for this trip and, it is hoped, all later
ones. It is run once. If what comes round is an instance of it, the loop is done; if not, the
hypothesis is widened and run again. A guess can cost precision, but never a proof.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.conditions import Condition, atoms_in
from asmlint.analysis.values.domain.terms import Plain, Sum, TermKind
from asmlint.analysis.values.domain.threads import BY_WAVE
from asmlint.analysis.values.domain.values import Value, Values
from asmlint.analysis.values.execution.facts import Fact, guess_facts
from asmlint.analysis.values.execution.forms import (
    Change,
    Form,
    Generaliser,
    Pairs,
    Slot,
    bounds_for,
    changed_slots,
)
from asmlint.analysis.values.execution.mask_relations import MaskRelations
from asmlint.analysis.values.execution.states import (
    Flight,
    Induction,
    Pending,
    State,
    address_key,
    by_operation,
    exec_of,
    grouped,
)
from asmlint.isa.registers import EXEC_LO

_BY_LANES = (
    20  # trips of known length that are run with exact masks, which is less work than without
)
_MOST_HYPOTHESES = 64  # at one place, each for other addresses; after that they are joined


class Unrolling(NamedTuple):
    """How many trips are run one by one while a loop's addresses do not repeat."""

    unknown_length: int
    known_length: int
    period: int  # then, trips this far apart are compared: any buffering that divides it is kept
    peeled: int = 1  # trips that are run by themselves in any case, so that a short loop just ends
    always: bool = False  # a loop of known length is unrolled even if they do repeat


Facts = dict[Hashable, dict[Fact, None]]  # by the runs at which a trip starts


@dataclass
class LoopRules:
    """What all the loops of one analysis share."""

    values: Values
    unrolling: Unrolling
    agreement: Agreement | None
    entails: Callable[[Condition, Condition], bool]
    outdated: Callable[[Any, int], Any]  # restates an operation without the symbols from one on
    one_wave: bool = False  # the question is about each wave by itself, whatever the others do
    candidates: Facts = field(default_factory=dict)  # from an earlier analysis; each is checked
    learned: Facts = field(default_factory=dict)
    generalised: bool = False  # some hypothesis was made
    cut_unrolling: bool = False  # more of it would have given more exact results


class _Arrival(NamedTuple):
    trip: int
    key: tuple[Hashable, ...]
    states: list[State]


@dataclass(eq=False)
class Hypothesis:
    """A state that stands for one trip, `first`, and for as many later ones as may follow."""

    first: _Arrival
    period: int
    forms: dict[Slot, Form]
    drifting: set[int]  # the places in the address key that do not repeat
    divergent: bool
    trips: Sum
    guards: list[Condition]  # without the facts
    relations: list[Condition]
    flights: list[Flight]
    facts: list[Fact]
    weakened: bool = False  # its guards are not those of the trip that it was made from
    states: list[State] = field(default_factory=list)
    attached: Any = None  # for the caller


class Loop:
    """The trips of one loop that have started at one place."""

    def __init__(self, rules: LoopRules, place: Hashable, in_step: bool) -> None:
        """`in_step` says that a barrier keeps all waves on the same trip."""
        self._rules, self._place, self._in_step = rules, place, in_step
        self._values, self._conditions = rules.values, rules.values.conditions
        self._generaliser = Generaliser(rules.values, rules.agreement)
        self._masks = MaskRelations(self._conditions)
        self._arrivals: list[_Arrival] = []
        self._hypotheses: list[Hypothesis] = []
        self._entry: list[Condition] = []
        self._born = 0  # the number of the first symbol that a hypothesis has made

    def arrive(self, states: list[State], trip: int) -> tuple[list[State], Hypothesis | None]:
        """Return the states to go on with, or none, and the hypothesis that stands for them."""
        key = tuple(part for state in states for part in address_key(self._values, state))
        new = _Arrival(trip, key, states)
        self._entry = self._entry or [state.guard for state in states]
        for old in reversed(self._hypotheses):
            if _is_due(old, new) or len(self._hypotheses) > _MOST_HYPOTHESES:
                return self._compare(old, new)
        unrolling = self._rules.unrolling
        earlier = [one for one in self._arrivals if one.states[0].guard.may & states[0].guard.may]
        known = bool(earlier) and earlier[-1].states[0].guard is states[0].guard
        limit = unrolling.known_length if known else unrolling.unknown_length
        alike = next((one for one in reversed(earlier) if one.key == key), None)
        by_lanes = EXEC_LO in states[0].run.live and not self._in_step and trip < _BY_LANES
        goes_on = alike is None or (known and (unrolling.always or by_lanes))
        if (goes_on and len(earlier) < limit) or (trip < unrolling.peeled and len(earlier) < limit):
            self._arrivals.append(new._replace(states=[state.copy() for state in states]))
            return states, None
        self._rules.cut_unrolling |= known or alike is None
        if alike is None and self._hypotheses:
            return self._compare(self._hypotheses[-1], new)
        return self._guess(alike or earlier[-min(unrolling.period, len(earlier))], new)

    def _guess(self, old: _Arrival, new: _Arrival) -> tuple[list[State], Hypothesis]:
        pairs = changed_slots(self._values, old.states, new.states, {})
        forms = self._generaliser.widen(pairs, {}, None)
        self._note_invariants(pairs, forms)
        ends = (self._relations(one.states, forms) for one in (old, new))
        hypothesis = self._hypothesis(
            new,
            period=max(new.trip - old.trip, 1),
            forms=forms,
            drifting=_unlike(old.key, new.key),
            divergent=self._diverges(old.states, new.states),
            guards=[state.guard for state in new.states],
            relations=list(map(self._conditions.either, *ends)),
            flights=[state.flight for state in new.states],
            facts=self._holding(self._rules.candidates.get(self._place, ()), new.states),
        )
        hypothesis.flights = list(map(self._restated, hypothesis.flights))
        return self._run(hypothesis)

    def _compare(self, old: Hypothesis, new: _Arrival) -> tuple[list[State], Hypothesis]:
        """See whether a trip is an instance of a hypothesis, and if not make a wider one."""
        values, conditions, terms = self._values, self._conditions, self._values.terms
        pairs = changed_slots(values, old.first.states, new.states, old.forms)
        trips = self._generaliser.trips_between(pairs, old.forms, terms.add(old.trips, 1))
        forms = self._generaliser.widen(pairs, old.forms, trips)
        learned = self._rules.learned.setdefault(self._place, {})
        learned.update(dict.fromkeys(guess_facts(values, new.states, old.trips.born)))
        self._note_invariants(pairs, {s: f for s, f in forms.items() if s not in old.forms})
        relations = self._relations(new.states, forms)
        divergent = old.divergent or self._diverges(old.states, new.states)
        divergent |= not self._in_step and isinstance(trips, Sum) and bool(trips.varies)
        guards = [state.guard for state in new.states]
        reached = all(map(conditions.implies, guards, old.guards))
        facts = self._holding(old.facts, new.states)
        flights = list(map(self._flight, old.flights, new.states))
        both = zip(old.states, new.states, strict=True)
        keeps_spills = all(before.scratch.keys() <= after.scratch.keys() for before, after in both)
        same_forms = forms == old.forms and divergent == old.divergent
        same_rest = facts == old.facts and flights == old.flights and keeps_spills and reached
        if same_forms and same_rest and all(map(conditions.implies, relations, old.relations)):
            return [], old
        if not reached:
            known = zip(guards, old.guards, self._entry, strict=True)
            guards = [self._timeless(reduce(conditions.either, each)) for each in known]
        self._hypotheses.remove(old)
        hypothesis = self._hypothesis(
            new,
            period=old.period,
            forms=forms,
            drifting=old.drifting | _unlike(old.first.key, new.key),
            divergent=divergent,
            guards=guards,
            relations=list(map(conditions.either, relations, self._relations(old.states, forms))),
            flights=flights,
            facts=facts,
            weakened=old.weakened or not reached,
        )
        return self._run(hypothesis)

    def _holding(self, facts: Iterable[Fact], states: list[State]) -> list[Fact]:
        values, entails = self._values, self._rules.entails
        return [one for one in facts if entails(states[one.group].guard, one.about(values, states))]

    def _hypothesis(self, first: _Arrival, *, divergent: bool, **fields: Any) -> Hypothesis:
        trips = self._values.terms.symbol(TermKind.TRIPS, None, BY_WAVE * divergent)
        self._rules.generalised = True
        self._born = self._born or trips.born
        found = Hypothesis(first, divergent=divergent, trips=trips, **fields)
        self._hypotheses.append(found)
        self._arrivals = []
        return found

    def _run(self, hypothesis: Hypothesis) -> tuple[list[State], Hypothesis]:
        """Build the states that a hypothesis stands for."""
        general = self._general_values(hypothesis)
        for group, start in enumerate(hypothesis.first.states):
            state = start.copy()
            state.guard = hypothesis.guards[group]
            state.flight, state.guessing = hypothesis.flights[group], True
            own = {slot: value for slot, value in general.items() if slot.group == group}
            for slot, value in own.items():
                if not slot.off:
                    state.set(slot.cell, value)
            for slot, value in own.items():
                if slot.off:
                    on = own[slot._replace(off=False)]
                    state.set(
                        slot.cell, self._values.select(exec_of(self._values, state), on, value)
                    )
            if not self._in_step:
                induction = Induction(len(state.trips), self._born, hypothesis.divergent)
                state.inductions = (*state.inductions, induction)
            hypothesis.states.append(state)
        for fact in hypothesis.facts:
            state = hypothesis.states[fact.group]
            state.guard = self._conditions.both(
                state.guard, fact.about(self._values, hypothesis.states)
            )
        return [state.copy() for state in hypothesis.states], hypothesis

    def _general_values(self, hypothesis: Hypothesis) -> dict[Slot, Value]:
        values, terms, first = self._values, self._values.terms, hypothesis.first.states
        starts = changed_slots(values, first, first, hypothesis.forms)
        found: dict[Slot, Value] = {}
        unknowns: dict[Slot, Plain] = {}
        masks: dict[int, dict[Hashable, Condition]] = defaultdict(dict)
        for slot, form in hypothesis.forms.items():
            leader = form.leader or slot
            if form.change is not Change.STEPS and leader not in unknowns:
                unknowns[leader] = self._unknown(hypothesis, form)
            if form.change is Change.MASK:
                masks[slot.group][slot] = values.truth(unknowns[slot])
            elif form.change is Change.ANY:
                found[slot] = terms.bit_and(unknowns[leader], form.bits)
            elif not form.step:
                found[slot] = starts[slot][0]
            else:
                times = hypothesis.trips if form.change is Change.STEPS else unknowns[leader]
                found[slot] = terms.add(
                    values.plain(starts[slot][0]), terms.scale(times, form.step)
                )
        for group, free in masks.items():
            instance = self._masks.instance(hypothesis.relations[group], free)
            for slot, form in hypothesis.forms.items():
                if slot in instance:
                    found[slot] = values.mask(instance[slot], form.half)
        return found

    def _unknown(self, hypothesis: Hypothesis, form: Form) -> Plain:
        varies = form.varies | BY_WAVE * hypothesis.divergent
        if not (bounds := bounds_for(form)).high:
            return 0
        symbol = self._values.terms.symbol(TermKind.CARRIED, None, varies, bounds, form.origins)
        if (agreement := self._rules.agreement) and not hypothesis.divergent:
            agreement.declare(symbol, form.classes)
        return symbol

    def _diverges(self, old: Sequence[State], new: Sequence[State]) -> bool:
        """Say whether some waves may have left the loop while others go round."""
        conditions = self._conditions
        if self._in_step or self._rules.one_wave:
            return False
        left = conditions.for_some_thread(conditions.without(old[0].guard, new[0].guard))
        stay = conditions.for_some_thread(new[0].guard)
        return conditions.meet(left, stay)

    def _note_invariants(self, pairs: Pairs, forms: dict[Slot, Form]) -> None:
        masks = [(pairs[slot], f.half) for slot, f in forms.items() if f.change is Change.MASK]
        before, after = (
            set(atoms_in(*(self._values.lanes_of(pair[end], half) for pair, half in masks)))
            for end in (0, 1)
        )
        self._masks.invariant |= {a for a in before & after if not 0 < self._born <= a.born}

    def _relations(self, states: list[State], forms: dict[Slot, Form]) -> list[Condition]:
        masks: list[dict[Hashable, Condition]] = [{} for _ in states]
        for slot, form in forms.items():
            if form.change is Change.MASK:
                value = states[slot.group].get(slot.cell) or 0
                masks[slot.group][slot] = self._values.lanes_of(value, form.half)
        return [self._masks.between(own, s.guard) for own, s in zip(masks, states, strict=True)]

    def _timeless(self, condition: Condition) -> Condition:
        """Leave out what has another meaning on another trip."""
        return self._conditions.forget(condition, lambda atom: atom.born >= self._born)

    def _restated(self, flight: Flight) -> Flight:
        operations = by_operation(self._conditions, flight).items()
        outdated = self._rules.outdated
        return grouped(
            self._conditions,
            (((outdated(key, self._born), age), when) for (key, age), when in operations),
        )

    def _flight(self, old: Flight, state: State) -> Flight:
        """Return what a hypothesis has in flight, with anything more that a state has."""
        conditions = self._conditions
        if old == state.flight:
            return old
        known = by_operation(conditions, old)
        ages: dict[Any, list[tuple[int, Condition]]] = defaultdict(list)
        for (key, age), condition in known.items():
            ages[key].append((age, condition))
        more: list[tuple[Pending, Condition]] = []
        for (key, age), condition in by_operation(conditions, state.flight).items():
            key = self._rules.outdated(key, self._born)
            younger = (when for other, when in ages.get(key, ()) if other <= age)
            allowed = reduce(conditions.either, younger, conditions.false)
            if not conditions.implies(conditions.both(condition, state.guard), allowed):
                more.append(((key, age), self._timeless(condition)))
        return grouped(conditions, [*known.items(), *more]) if more else old


def _unlike(old: tuple[Hashable, ...], new: tuple[Hashable, ...]) -> set[int]:
    return {at for at in range(max(len(old), len(new))) if old[at : at + 1] != new[at : at + 1]}


def _is_due(hypothesis: Hypothesis, new: _Arrival) -> bool:
    """Say whether a trip is one that a hypothesis is meant to stand for."""
    if not hypothesis.drifting:
        return hypothesis.first.key == new.key
    late_enough = new.trip - hypothesis.first.trip >= hypothesis.period
    return late_enough and _unlike(hypothesis.first.key, new.key) <= hypothesis.drifting
