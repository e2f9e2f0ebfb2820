"""Keep a path honest: hold values for the kernel's inputs under which it really runs.

A branch is followed only if inputs can be found that agree with it and with every branch
before it. The search is local and bounded, so it can miss a path, but never invents one.
"""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, count, islice

from asmlint.analysis.lanes.values import Term
from asmlint.isa.alu import ONES, Function

Inputs = dict[Term, int]

_TRIALS = 48
_STEPS_PER_TRIAL = 40
_GUESSES_PER_STEP = 3
_CHANGES_PER_TRIAL = 8
_USUAL = (0, 0, 0, 1, 1, 2, 7, 64, 1000, 4096, 100_000)


@dataclass
class Witness:
    """The conditions that a path has decided, and inputs that satisfy them all."""

    decided: dict[Term, bool] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)  # never changed in place; absent means 0
    _concerning: dict[Term, tuple[Term, ...]] = field(default_factory=dict)
    effort: int = 0  # roughly, the terms that `find` has evaluated

    def copy(self) -> Witness:
        """Return an independent copy."""
        return Witness(dict(self.decided), self.inputs, dict(self._concerning))

    def assume(self, condition: Term, outcome: bool, inputs: Inputs) -> None:
        """Record a decision, with the inputs that `find` gave for it."""
        self.decided[condition] = outcome
        self.inputs = inputs
        for root in condition.roots:
            self._concerning[root] = (condition, *self._concerning.get(root, ()))

    def find(self, condition: Term, outcome: bool) -> Inputs | None:
        """Return inputs that keep every decision and give a condition this outcome."""
        found = self._search(condition, outcome, [{}])
        if found is None and len(condition.roots) > 1:
            # No one input may do it alone, so start again from guesses at them all.
            draw = random.Random(0)
            starts = [
                {r: draw.choice(_USUAL) for r in condition.roots} for _ in range(_TRIALS // 2)
            ]
            found = self._search(condition, outcome, starts)
        return found

    def _search(self, condition: Term, outcome: bool, starts: list[Inputs]) -> Inputs | None:
        trials = deque(starts)
        seen: set[frozenset[tuple[Term, int]]] = set()
        for left in range(_TRIALS, 0, -1):
            if not trials:
                break
            changes = trials.popleft()
            inputs = self.inputs | changes if changes else self.inputs
            known = dict(inputs)
            affected = (old for root in changes for old in self._concerning.get(root, ()))
            broken, wanted = condition, outcome
            if bool(_evaluate(condition, known)) == outcome:
                failing = (c for c in affected if bool(_evaluate(c, known)) != self.decided[c])
                found = next(failing, None)
                self.effort += len(known) - len(inputs)
                if found is None:
                    return inputs
                broken, wanted = found, self.decided[found]
            self.effort += 10
            if len(trials) >= left:  # there is no time for more than those already waiting
                continue
            options = islice(_changes_toward(broken, int(wanted), known, set()), _CHANGES_PER_TRIAL)
            self.effort += _STEPS_PER_TRIAL * 2
            for root, value in sorted(options, key=lambda option: option[1]):
                trial = changes | {root: value}
                if (key := frozenset(trial.items())) not in seen:
                    seen.add(key)
                    trials.append(trial)
        return None


def _evaluate(value: int | Term, known: Inputs) -> int:
    if isinstance(value, int):
        return value
    if value not in known:
        arguments = [_evaluate(argument, known) for argument in value.arguments]
        known[value] = value.function(*arguments) & ONES if value.function else 0
    return known[value]


def _changes_toward(
    term: Term, target: int, known: Inputs, tried: set[tuple[Term, int]]
) -> Iterator[tuple[Term, int]]:
    """Yield new values for single roots that may bring a term to, or near, a target."""
    if (term, target) in tried or len(tried) > _STEPS_PER_TRIAL:
        return
    tried.add((term, target))
    if term.function is None:
        yield term, target
        return
    numbers = tuple([_evaluate(argument, known) for argument in term.arguments])
    free = tuple([isinstance(argument, Term) for argument in term.arguments])
    for position, guess in _best_guesses(term.function, numbers, free, target):
        argument = term.arguments[position]
        assert isinstance(argument, Term)
        yield from _changes_toward(argument, guess, known, tried)


@lru_cache(maxsize=20_000)
def _best_guesses(
    function: Function, numbers: tuple[int, ...], free: tuple[bool, ...], target: int
) -> list[tuple[int, int]]:
    """Return the changes of one free argument that bring a function nearest to a target."""
    present, ranked = function(*numbers) & ONES, []
    for position in compress(count(), free):
        before, after = numbers[:position], numbers[position + 1 :]
        for guess in _guesses(numbers[position], [*before, *after], target):
            result = function(*before, guess, *after) & ONES
            if result != present:
                miss, move = result - target & ONES, guess - numbers[position] & ONES
                miss, move = min(miss, -miss & ONES), min(move, -move & ONES)
                ranked.append((miss, guess >> 31, move, position, guess))
    return [(position, guess) for *_, position, guess in sorted(ranked)[:_GUESSES_PER_STEP]]


def _guesses(present: int, others: list[int], target: int) -> set[int]:
    """Try the inverse of every common operation, since the function is a black box."""
    guesses = [target, 0, 1, present + 1, present - 1]
    for other in others:
        shift, step = other & 31, other & -other
        guesses += other, other + 1, other - 1, target - other, target + other, other - target
        guesses += target ^ other, target << shift, target >> shift, (target >> shift) + 1
        guesses += present & ~other | target, present + step, present - step, target + step
        guesses += (present ^ 1 << shift,)
        if other:
            guesses += target // other, target // other + 1
    return {guess & ONES for guess in guesses}
