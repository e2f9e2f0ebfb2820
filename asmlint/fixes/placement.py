"""Choose the line at which a need is met: in a macro's body, or at its call.

Only the file being checked is ever edited, since others may include the same files.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from asmlint.fixes.editing import Editor, InsertionPoint, merge_edits
from asmlint.fixes.trimming import trim
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.rules.findings import Fix, Span
from asmlint.rules.raw_findings import Need, RawFinding, strongest
from asmlint.syntax.source import Expansion

_TITLES_SHOWN = 3


class Placement(NamedTuple):
    """Where a need is met. Level 0 is the instruction's own line, 1 what brought that in."""

    level: int
    need: Need
    point: InsertionPoint
    safe: bool


class Placer:
    """Makes the fixes for the reports of one program."""

    def __init__(self, program: Program, reports: Iterable[RawFinding]) -> None:
        self._code, self._editor = program.code, Editor(program)
        self._wanted: dict[object, set[int]] = defaultdict(set)
        self._points: dict[object, tuple[InsertionPoint, bool]] = {}
        for report in reports:
            for need in report.needs:
                self._wanted[need.kind].add(need.place.at)

    def fix(self, reports: Sequence[RawFinding]) -> Fix | None:
        """Return the fix that meets every need of some reports, if each can be met."""
        if (first := reports[0]).replacement is not None:
            obstacles = self._editor.obstacles
            return trim(obstacles, self._code, first.index, first.replacement, first.safe)
        by_line: dict[object, list[Placement]] = defaultdict(list)
        for need in (need for report in reports for need in report.needs):
            if (placement := self.place(need)) is None:
                return None
            by_line[placement.point.origin.line, need.kind].append(placement)
        changes = []
        for placements in by_line.values():
            places = sorted({place for point in _distinct(placements) for place in point.places})
            need = strongest(placement.need for placement in placements)
            if not (made := self._editor.meet(need, placements[0].point._replace(places=places))):
                return None
            changes += made
        titles = [change.title for change in changes[:_TITLES_SHOWN]]
        if len(changes) > len(titles):
            titles.append(f"{len(changes) - len(titles)} more")
        edits = merge_edits([edit for change in changes for edit in change.edits])
        if any(_overlap(a.span, b.span) for a, b in pairwise(edits)):  # two change one clause
            return None
        safe = all(report.safe for report in reports)
        safe &= all(placement.safe for found in by_line.values() for placement in found)
        # Other files may include this one, and their waves may not all reach a barrier in it.
        if self._code.unit.focus is not self._code.unit.source:
            safe &= not any(need.barrier for report in reports for need in report.needs)
        return Fix(", and ".join(titles), safe, tuple(edits)) if changes else None

    def place(self, need: Need) -> Placement | None:
        """Return the innermost line that has the need every time it is expanded.

        Failing that, a nop or wait can still go where only some expansions need it. That is
        safe in a repetition, which has no call to put it at. In a macro it is left to the user.
        """
        fallbacks = []
        for level, origin in enumerate(self._code.origins[need.place.at].chain()):
            if origin.source is self._code.unit.focus and (moved := self._moved(need, level)):
                point, always = self._point(need, level)
                if always:  # a call that is itself expanded may yield no such instruction
                    return Placement(
                        level, moved, point, not (need.barrier and level and origin.parent)
                    )
                repeated = origin.parent is not None and origin.parent.kind == "repetition"
                fallbacks.append(Placement(level, moved, point, repeated))
        return None if need.barrier else max(fallbacks, key=lambda p: p.safe, default=None)

    def _point(self, need: Need, level: int) -> tuple[InsertionPoint, bool]:
        """Return the line at a level, and whether its every expansion has such a need."""
        code, (index, below) = self._code, need.place
        indices = code.instances(index, level)
        if (key := (indices[0], level, need.kind)) not in self._points:
            if level:  # of a repetition's passes, only the one at its edge can be served
                ordered = indices if below else reversed(indices)
                indices = sorted({self._expansion(i, level): i for i in ordered}.values())
            places = [Place(self._edge(i, level, below), below) for i in indices]
            point = InsertionPoint(code.origins[index].chain()[level], places)
            self._points[key] = point, self._wanted[need.kind].issuperset(indices)
        return self._points[key]

    def _expansion(self, index: int, level: int) -> Expansion:
        return self._code.origins[index].expansions()[level - 1]

    def _edge(self, index: int, level: int, last: bool) -> int:
        """Return the first or last instruction of the expansion that holds another."""
        return self._code.extent(self._expansion(index, level))[last] if level else index

    def _moved(self, need: Need, level: int) -> Need | None:
        """Return a need as it is at the edge of an expansion, if it can be met from outside."""
        if level == 0:
            return need
        code, (index, below) = self._code, need.place
        edge, expansion = self._edge(index, level, below), self._expansion(index, level)
        if code.has_label_from(edge + below, expansion) or (
            edge != index and (below or need.barrier)
        ):
            return None
        if any(edge <= earlier < index for earlier in need.after):
            return None
        obstacles = self._editor.obstacles
        for passed in range(edge, index):
            is_entered = passed + 1 in obstacles.entries
            if is_entered or passed in obstacles.walls or code.ops[passed].desc.tags & TRANSFERS:
                return None
        return need.moved_up(Place(edge, below), code.ops[edge:index])


def _overlap(earlier: Span, later: Span) -> bool:
    return (earlier.end_line, earlier.end_column) > (later.line, later.column)


def _distinct(placements: Iterable[Placement]) -> Iterable[InsertionPoint]:
    return {id(placement.point): placement.point for placement in placements}.values()
