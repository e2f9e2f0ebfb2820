"""Which wait states can be taken away, all together, with no hazard arising.

The hazard search runs on the code with every candidate worth nothing. On each short path that it
finds, the candidates must keep so many wait states between them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from asmlint.analysis.hazards.clauses import unsafe_in_run
from asmlint.analysis.hazards.padding import ShortPath, all_short_paths
from asmlint.analysis.hazards.tracks import HazardRules
from asmlint.analysis.redundancy import rewritten, with_code
from asmlint.isa.hazards import MOST_WAIT_STATES
from asmlint.isa.hazards.pipeline import CLAUSES
from asmlint.program.graph import Block
from asmlint.program.kernels import Program
from asmlint.program.places import Step
from asmlint.program.unseen import open_entries, open_exits
from asmlint.program.walls import walls_of


@dataclass(eq=False)
class _Stretch:
    short: ShortPath
    slack: int  # the wait states that it has beyond its need


class RedundantNops:
    """Hands out the wait states of some instructions, for as long as no path needs them."""

    def __init__(
        self, program: Program, rules: HazardRules, clauses: bool, candidates: Collection[int]
    ) -> None:
        ops = program.code.ops
        self._program, self._clauses = program, clauses
        self.left = {index: ops[index].wait_states for index in candidates}
        bare = rewritten(program.code, {i: replace(ops[i], wait_states=0) for i in candidates})
        self._bare_ops = bare.ops
        short_paths, crowded = all_short_paths(with_code(program, bare), rules)
        self._stretches: dict[int, list[_Stretch]] = defaultdict(list)
        for short in short_paths:
            between = [index for _, index in short.path[1:-1] if index in self.left]
            stretch = _Stretch(short, sum(self.left[i] for i in between) - short.missing)
            for index in between:
                self._stretches[index].append(stretch)
        self._doubtful = self._near_unknown(crowded)

    def take(self, line: Sequence[int]) -> int:
        """Take as many wait states as each of these instructions can lose, and say how many."""
        if not self._doubtful.isdisjoint(line):
            return 0
        crossed = Counter(stretch for index in line for stretch in self._stretches[index])
        cut = min(self.left[index] for index in line)
        cut = min([cut, *(stretch.slack // times for stretch, times in crossed.items())])
        gone = {index for index in line if self.left[index] == cut}
        if self._clauses and any(self._ends_clause(index, gone) for index in gone):
            cut -= 1
        if cut <= 0:
            return 0
        for index in line:
            self.left[index] -= cut
        for stretch, times in crossed.items():
            stretch.slack -= cut * times
        return cut

    def tightest(self, index: int) -> ShortPath | None:
        """Return the pair that keeps an instruction from losing more, if it is not a clause."""
        stretch = min(self._stretches[index], key=lambda one: one.slack, default=None)
        return stretch.short if stretch and stretch.slack <= 0 else None

    def served(self, index: int) -> list[ShortPath]:
        """Return the pairs that would be too close without the candidates, around one of them."""
        return [s.short for s in sorted(self._stretches[index], key=lambda one: one.slack)]

    def ends_clause(self, index: int) -> bool:
        """Say whether XNACK could not replay the run that forms without an instruction."""
        return self._ends_clause(index, {index})

    def is_doubtful(self, index: int) -> bool:
        """Say whether code that cannot be seen runs near an instruction."""
        return index in self._doubtful

    def _ends_clause(self, index: int, gone: set[int]) -> bool:
        """Say whether XNACK could not replay the run that forms once some instructions are gone."""
        ops = self._program.code.ops
        kinds = CLAUSES.get(self._program.code.subtarget.name, ())

        def joins(at: int) -> bool:
            absent = at in gone or self.left.get(at) == 0
            return 0 <= at < len(ops) and (absent or not ops[at].desc.tags.isdisjoint(kinds))

        first = last = index
        while joins(first - 1):
            first -= 1
        while joins(last + 1):
            last += 1
        run = [at for at in range(first, last + 1) if self.left.get(at) != 0]
        return not self._unsafe([at for at in run if at not in gone]) <= self._unsafe(run)

    def _unsafe(self, run: list[int]) -> set[int]:
        code = self._program.code
        return {run[one.at] for one in unsafe_in_run([code.ops[at] for at in run], code.subtarget)}

    def _near_unknown(self, crowded: set[Step]) -> set[int]:
        ahead, behind = [], list(crowded)
        for kernel in self._program.kernels:
            walls = walls_of(kernel)
            ahead += [(block, block.start) for block in open_entries(kernel)]
            behind += [(block, block.stop) for block in open_exits(kernel)]
            for block in kernel.blocks if walls else ():
                for index in range(block.start, block.stop):
                    if index in walls:
                        ahead.append((block, index + 1))
                        behind.append((block, index))
        return self._within_reach(ahead, True) | self._within_reach(behind, False)

    def _within_reach(self, starts: Iterable[Step], forward: bool) -> set[int]:
        """Return what is nearer than the longest hazard to the places above some instructions."""
        found: set[int] = set()
        nearest: dict[Block, int] = {}
        work = [(block, at, 0) for block, at in starts]
        while work:
            block, at, gap = work.pop()
            for index in range(at, block.stop) if forward else range(at - 1, block.start - 1, -1):
                if gap >= MOST_WAIT_STATES:
                    break
                found.add(index)
                gap += self._bare_ops[index].wait_states
            for other in block.successors if forward else block.predecessors:
                if gap < nearest.get(other, MOST_WAIT_STATES):
                    nearest[other] = gap
                    work.append((other, other.start if forward else other.stop, gap))
        return found
