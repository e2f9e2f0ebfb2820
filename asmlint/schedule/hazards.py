"""The wait states that an instruction would lack if it came next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import takewhile

from asmlint.analysis.hazards.clauses import unsafe_clauses
from asmlint.analysis.hazards.hazard_rules import HazardRules, Path
from asmlint.isa.hazards.pipeline import CLAUSES
from asmlint.program.decoding.decoder import decoder_for
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.schedule.surroundings import REACH
from asmlint.syntax.statements import parse_instruction


class Gaps:
    """Applies the hazard table to straight paths."""

    def __init__(self, program: Program, rules: HazardRules, clauses: bool) -> None:
        """With `clauses`, runs of memory instructions must be safe under XNACK as well."""
        self.rules, self.clauses, self._program = rules, clauses, program
        self._reach: dict[Op, tuple[int, int]] = {}

    def decode(self, text: str) -> Op:
        """Return the op of a line that the scheduler writes."""
        return decoder_for(self._program.code.subtarget)[parse_instruction(text, {})]

    def nops(self, wait_states: int) -> list[Op]:
        """Return the fewest nops that are worth so many wait states."""
        return list(map(self.decode, self._program.code.subtarget.nops(wait_states)))

    def before(self, ways: Iterable[list[Op]], ops: Sequence[Op]) -> int:
        """Return the wait states to put above some instructions, after the worst of some paths."""
        return max(
            self.lack([*way, *ops[:inside]] if inside else way, op, inside)
            for way in ways
            for inside, op in enumerate(ops[:REACH])
        )

    def lack(self, way: Sequence[Op], op: Op, inside: int = 0) -> int:
        """Return what an instruction lacks after a path, whose last `inside` are not its hazard."""
        rules, touched = self.rules, op.reads | op.writes or 1
        most, gap = int(self.clauses and not inside and self._spoils_clause(way, op)), 0
        for position in range(len(way) - 1, -1, -1):
            first = way[position]
            if first not in self._reach:
                self._reach[first] = rules.reach(first)
            reach, watched = self._reach[first]
            if gap < reach and watched & touched and position < len(way) - inside:
                for demand in rules.demands(first, op, gap + most):
                    if rules.judge(demand, Path((), first, way[position + 1 :])):
                        most = max(most, demand.needed - gap)
            if (gap := gap + first.wait_states) >= REACH:
                break
        return most

    def _spoils_clause(self, way: Sequence[Op], op: Op) -> bool:
        if not way or any(one.desc.tags.isdisjoint(CLAUSES) for one in (op, way[-1])):
            return False
        run = list(takewhile(lambda one: not one.desc.tags.isdisjoint(CLAUSES), reversed(way)))
        code = copy(self._program.code)
        code.ops, code.sections = [*reversed(run), op], [range(len(run) + 1)]
        return any(
            one.at == len(run) for one in unsafe_clauses(replace(self._program, code=code), ())
        )
