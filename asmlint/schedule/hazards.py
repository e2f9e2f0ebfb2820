"""The wait states that an instruction would lack if it came next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import pairwise, takewhile
from typing import NamedTuple

from asmlint.analysis.hazards.clauses import unsafe_in_run
from asmlint.analysis.hazards.mitigations import Between, judge
from asmlint.analysis.hazards.recognizer import HazardRecognizer
from asmlint.analysis.hazards.tracks import HazardRules
from asmlint.isa.hazards import MOST_WAIT_STATES
from asmlint.isa.hazards.pipeline import CLAUSES
from asmlint.program.decoding.decoder import decode_text
from asmlint.program.ops import Op


class HazardModel(NamedTuple):
    """The hazards that a new order must avoid."""

    rules: HazardRules
    clauses: bool  # runs of memory instructions must be safe under XNACK as well

    def decode(self, text: str) -> Op:
        """Return the op of a line that the scheduler writes."""
        return decode_text(self.rules.subtarget, text)

    def nops(self, wait_states: int) -> list[Op]:
        """Return the fewest nops that are worth so many wait states."""
        return list(map(self.decode, self.rules.subtarget.nops(wait_states)))


class IssuedPath:
    """Instructions that run one after another, with the hazard recognizer at their end."""

    def __init__(self, model: HazardModel, ops: Iterable[Op] = ()) -> None:
        self._model, self._ops = model, list[Op]()
        self._recognizer = HazardRecognizer(model.rules, {})
        self.extend(ops)

    def extend(self, ops: Iterable[Op]) -> None:
        """Let more instructions run."""
        for op in ops:
            self._recognizer.issue(len(self._ops), op)
            self._ops.append(op)

    def lacks(self, ops: Sequence[Op]) -> int:
        """Return the wait states to put above some instructions, if they come next."""
        start = len(self._ops)
        most = max(self._lack(ops[0], start), self._spoils_clause(ops[0]))
        if len(ops) > 1:
            ahead = copy(self)
            ahead._ops = self._ops.copy()
            ahead._recognizer = HazardRecognizer(self._model.rules, self._recognizer.state())
            for previous, op in pairwise(ops[:MOST_WAIT_STATES]):
                ahead.extend([previous])
                most = max(most, ahead._lack(op, start))
        return most

    def _lack(self, op: Op, start: int) -> int:
        """Return what an instruction lacks after the producers that come before a position."""
        most = 0
        for violation in self._recognizer.violations(op):
            if violation.row.remedy:  # nops do not cure it, and the linter's own fix will
                continue
            if (at := violation.trail[0]) < start and violation.missing > most:
                between = Between((), self._ops[at], self._ops[at + 1 :])
                if judge(violation, between, self._model.rules.pedantic):
                    most = violation.missing
        return most

    def _spoils_clause(self, op: Op) -> bool:
        if not self._model.clauses:
            return False
        names = CLAUSES.get(self._model.rules.subtarget.name, ())
        run = list(takewhile(lambda one: not one.desc.tags.isdisjoint(names), reversed(self._ops)))
        found = unsafe_in_run([*reversed(run), op], self._model.rules.subtarget) if run else ()
        return any(one.at == len(run) for one in found)


class NopTable:
    """The recognizer's answers, remembered for a search that asks the same things very often."""

    def __init__(self, model: HazardModel) -> None:
        self._model = model
        self._after: dict[Op, IssuedPath] = {}
        self._harmless: dict[Op, set[Op]] = defaultdict(set)  # by consumer
        self._gaps: dict[tuple[Op, Op], int] = {}  # for the other pairs
        self._lacks: dict[tuple[tuple[Op, ...], tuple[Op, ...]], tuple[Op, ...]] = {}
        self._runs = frozenset(CLAUSES.get(model.rules.subtarget.name, ()) if model.clauses else ())

    def above(self, recent: tuple[Op, ...], ops: Sequence[Op]) -> tuple[Op, ...]:
        """Return the nops to put between the latest instructions and some more."""
        reach = 0  # how many of the latest matter
        for op in ops[:MOST_WAIT_STATES]:
            if not self._harmless[op].issuperset(recent):
                reach = max(reach, self._reach(recent, op))
        if run := self._runs and self._runs & ops[0].desc.tags:
            members = takewhile(lambda one: not run.isdisjoint(one.desc.tags), reversed(recent))
            reach = max(reach, sum(1 for _ in members))
        if not reach:
            return ()
        if (key := (recent[-reach:], tuple(ops))) not in self._lacks:
            lack = IssuedPath(self._model, key[0]).lacks(ops)
            self._lacks[key] = tuple(self._model.nops(lack))
        return self._lacks[key]

    def _reach(self, recent: Sequence[Op], op: Op) -> int:
        harmless, passed, reach = self._harmless[op], 0, 0
        for number, producer in enumerate(reversed(recent), 1):
            if producer not in harmless and self.gap(producer, op) > passed:
                reach = number
            passed += producer.wait_states
        return reach

    def gap(self, producer: Op, consumer: Op) -> int:
        """Return the wait states that two instructions need between them."""
        if not (gap := self._gaps.get((producer, consumer), 0)):
            if producer not in self._after:
                self._after[producer] = IssuedPath(self._model, [producer])
            if gap := self._after[producer].lacks([consumer]):
                self._gaps[producer, consumer] = gap
            else:
                self._harmless[consumer].add(producer)
        return gap
