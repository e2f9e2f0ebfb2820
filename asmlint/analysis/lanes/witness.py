"""Keep a path honest: hold values for the kernel's inputs under which it really runs.

A branch is followed only if inputs can be found that agree with it and with every branch
before it. The search is local and bounded, so it can miss a path, but never invents one.
"""

from __future__ import annotations

import random
from collections import deque
from dataclasses import dataclass, field
from functools import cache

from asmlint.analysis.lanes.forkable import Forkable
from asmlint.analysis.lanes.formulas import STEPS_PER_REPAIR, Case, Formula, Formulas, Inputs
from asmlint.analysis.lanes.values import Term

_Decisions = tuple[Formula, bool, "_Decisions | None"]  # the latest, and then the earlier ones

_TRIALS = 48
_USUAL = (0, 0, 0, 1, 1, 2, 7, 64, 1000, 4096, 100_000)


@dataclass
class Witness:
    """The conditions that a path has decided, and inputs that satisfy them all."""

    decided: Forkable[Term, bool] = field(default_factory=Forkable)
    inputs: Inputs = field(default_factory=dict)  # never changed in place; absent means 0
    _concerning: Forkable[Term, _Decisions] = field(default_factory=Forkable)
    _formulas: Formulas = field(default_factory=Formulas)  # shared by all the paths of a kernel
    effort: int = 0  # roughly, the terms that `find` has evaluated

    def copy(self) -> Witness:
        """Return an independent copy."""
        return Witness(self.decided.fork(), self.inputs, self._concerning.fork(), self._formulas)

    def assume(self, condition: Term, outcome: bool, inputs: Inputs) -> None:
        """Record a decision, with the inputs that `find` gave for it."""
        self.decided[condition] = outcome
        self.inputs = inputs
        for root in condition.roots:
            self._concerning[root] = self._formulas[condition], outcome, self._concerning[root]

    def find(self, condition: Term, outcome: bool) -> Inputs | None:
        """Return inputs that keep every decision and give a condition this outcome."""
        found = self._search(condition, outcome, [{}])
        if found is None and len(condition.roots) > 1:
            # No one input may do it alone, so start again from guesses at them all.
            guesses = _usual_values(len(condition.roots))
            starts = [dict(zip(condition.roots, values, strict=True)) for values in guesses]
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
            if (broken := self._first_broken(condition, outcome, changes, inputs)) is None:
                return inputs
            self.effort += 10
            if len(trials) >= left:  # there is no time for more than those already waiting
                continue
            self.effort += STEPS_PER_REPAIR
            for root, value in broken.repairs():
                trial = {**changes, root: value}
                if (key := frozenset(trial.items())) not in seen:
                    seen.add(key)
                    trials.append(trial)
        return None

    def _first_broken(
        self, condition: Term, outcome: bool, changes: Inputs, inputs: Inputs
    ) -> Case | None:
        if (case := self._formulas[condition].case(inputs)).holds != outcome:
            return case
        for root in changes:
            earlier = self._concerning[root]
            while earlier:
                formula, decided, earlier = earlier
                self.effort += 2
                if (case := formula.case(inputs)).holds != decided:
                    return case
        self.effort += 1
        return None


@cache
def _usual_values(count: int) -> list[list[int]]:
    draw = random.Random(0)
    return [[draw.choice(_USUAL) for _ in range(count)] for _ in range(_TRIALS // 2)]
