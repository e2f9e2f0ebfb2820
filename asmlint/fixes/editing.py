"""Turn "this line needs that above it" into edits of the source."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

from asmlint.fixes.obstacles import Obstacles, shifted_offset
from asmlint.fixes.regrouping import Groups
from asmlint.fixes.trimming import trim
from asmlint.isa import spellings
from asmlint.isa.counter_sets import DEPENDENCY_FIELDS
from asmlint.isa.counters import dependency_wait, wait_instructions
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.program.wait_text import adjustable, with_counts, with_dependencies
from asmlint.rules.findings import Edit, Span
from asmlint.rules.locations import statement_bounds, statement_start
from asmlint.rules.raw_findings import Need, strongest
from asmlint.syntax.source import Origin
from asmlint.syntax.statements import operand_offset


class InsertionPoint(NamedTuple):
    """A line of the file being checked, and where in the code an insertion at it would land."""

    origin: Origin
    places: Sequence[Place]  # one for each time that the line is expanded


class Change(NamedTuple):
    """Part of a fix, with its description."""

    title: str
    edits: list[Edit]


def merge_edits(edits: Sequence[Edit]) -> list[Edit]:
    """Sort edits, and add up the corrections of each branch offset."""
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.span):
        if edit.shift and merged and merged[-1].span == edit.span:
            last = merged.pop()
            edit = Edit(edit.span, shifted_offset(last.text, edit.shift), last.shift + edit.shift)
        merged.append(edit)
    return merged


class Editor:
    """Makes the changes that fixes consist of. A method gives None if it cannot be done."""

    def __init__(self, program: Program) -> None:
        self._code = program.code
        self.obstacles = Obstacles(program)
        self._groups = Groups(program)

    def meet(self, need: Need, point: InsertionPoint) -> list[Change] | None:
        """Meet a need at a place, or above the prefix, clause or delay that it would cut into."""
        for whole_clause in (True, False) if self._groups.exist else ():
            needs = [
                self._groups.lifted(replace(need, place=p), whole_clause) for p in point.places
            ]
            places = [one.place for one in needs]
            if places != list(point.places) and self._is_one_line([p.at for p in places]):
                return self._meet(
                    strongest(needs), InsertionPoint(self._code.origins[places[0].at], places)
                )
        return self._meet(need, point)

    def _meet(self, need: Need, point: InsertionPoint) -> list[Change] | None:
        """Grow or tighten the instructions above a place as far as that goes. Insert the rest."""
        ops, longest = self._code.ops, self._code.subtarget.longest_nop
        changes, wait_states = [], need.wait_states
        nop = self._above(point) if wait_states else None
        is_nop = nop is not None and "nop" in ops[nop].desc.tags
        if (
            nop is not None
            and is_nop
            and (grown := min(longest - ops[nop].wait_states, wait_states))
        ):
            changes.append(self._rewrite(nop, spellings.nop(ops[nop].wait_states + grown), "grow"))
            wait_states -= grown
        tightened, waits = self._waits(need, point)
        for wait, text in tightened.items():
            if self.obstacles.is_captured(self._code.origins[wait], text):
                return None
            changes.append(self._rewrite(wait, text, "tighten"))
        nops = self._code.subtarget.nops(wait_states)
        barrier = self._code.subtarget.barrier if need.barrier else ()
        new = [*nops, *waits, *need.instructions, *barrier]
        if new:
            if (regrouped := self._regroup(point, new)) is None:
                return None
            if not (inserted := self._insert(point, new + regrouped[1])):
                return None
            changes += [inserted, *regrouped[0]]
        return changes

    def _waits(self, need: Need, point: InsertionPoint) -> tuple[dict[int, str], list[str]]:
        """Return new texts for the waits above a place, and the waits that are still to insert."""
        ops, counters = self._code.ops, self._code.subtarget.counters
        counts = {c: n for c, n in need.counts.items() if c.name not in DEPENDENCY_FIELDS}
        fields = {c.name: n for c, n in need.counts.items() if c not in counts}
        fields |= dict.fromkeys(need.fields, 0)
        tightened = {}
        for distance in count(1):
            if (index := self._above(point, distance)) is None:
                break
            op = ops[index]
            if op.dependencies is not None and fields:
                tightened[index], fields = with_dependencies(op, fields, counters), {}
            elif own := {c: counts[c] for c in adjustable(op, counters) if c in counts}:
                old = op.waits or {}
                new = old | {c: min(n, old.get(c, n)) for c, n in own.items()}
                text = with_counts(op, new, counters) or ""
                if text.partition(" ")[0] == op.statement.mnemonic:
                    tightened[index] = text
                    counts = {c: n for c, n in counts.items() if c not in own}
            if "any_wait" not in op.desc.tags:
                break
        last = [dependency_wait(counters, fields)] if fields else []
        return tightened, sorted(wait_instructions(counts)) + last

    def _above(self, point: InsertionPoint, distance: int = 1) -> int | None:
        """Return the instruction so far above a place, if it always runs and may be rewritten."""
        gaps = [place.at + place.below for place in point.places]
        for gap, place in zip(gaps, point.places, strict=True):
            passed = range(gap - distance + 1, place.at + 1)
            if gap < distance or not self.obstacles.entries.isdisjoint(passed):
                return None
        indices = [gap - distance for gap in gaps]
        return indices[0] if self._is_rewritable(indices) else None

    def _is_one_line(self, indices: Sequence[int]) -> bool:
        """Say whether some instructions are all that a line of the file being checked gives."""
        code = self._code
        in_focus = code.origins[indices[0]].source is code.unit.focus
        return in_focus and sorted(indices) == code.instances(indices[0])

    def _is_rewritable(self, indices: Sequence[int]) -> bool:
        """Say whether they are one line that is always the same, and not computed by the author."""
        op, origin = self._code.ops[indices[0]], self._code.origins[indices[0]]
        # The words of a delay's fields are looked up like symbols.
        is_delay = "delays_alu" in op.desc.tags
        computed = any(value is not None or not is_delay for _, value in op.statement.uses)
        written = statement_start(origin, op.statement) is not None and not computed
        alike = all(self._code.ops[index].statement is op.statement for index in indices)
        return bool(op.form) and written and alike and self._is_one_line(indices)

    def _regroup(
        self, point: InsertionPoint, new: list[str]
    ) -> tuple[list[Change], list[str]] | None:
        """Return the changes to clauses and delays that an insertion needs, and more to insert."""
        if not self._groups.exist:
            return [], []
        found = [self._groups.around(place.at + place.below, new) for place in point.places]
        plans = [plan for plan in found if plan]
        variants = {(tuple(plan.rewrites.values()), plan.added) for plan in plans}
        if len(plans) < len(found) or len(variants) > 1:
            return None
        changes = []
        for indices in zip(*(plan.rewrites for plan in plans), strict=True):
            if not self._is_rewritable(indices):
                return None
            index, text = indices[0], plans[0].rewrites[indices[0]]
            if removal := not text and trim(self.obstacles, self._code, index, "", safe=True):
                changes.append(Change(removal.title, list(removal.edits)))
            else:
                changes.append(self._rewrite(index, text or spellings.nop(), "change"))
        return changes, list(plans[0].added)

    def _rewrite(self, index: int, text: str, verb: str) -> Change:
        origin, statement = self._code.origins[index], self._code.ops[index].statement
        mnemonic, _, new = text.partition(" ")
        old = statement.text[operand_offset(statement) :].lstrip()
        if mnemonic != statement.mnemonic:
            old, new = statement.text, text
        end = statement_bounds(origin)[1] + 1
        span = Span(origin.source.path, origin.line, end - len(old), origin.line, end)
        title = f"{verb} the {statement.mnemonic} on line {origin.line} to `{text}`"
        return Change(title, [Edit(span, new)])

    def _insert(self, point: InsertionPoint, instructions: Sequence[str]) -> Change | None:
        """Insert instructions, and correct the numeric branch offsets that this would break."""
        source, number, below = point.origin.source, point.origin.line, point.places[0].below
        dwords = sum(map(spellings.inserted_dwords, instructions))
        shadowed = any(text.split()[0] in self._code.unit.macros for text in instructions)
        if shadowed or not self.obstacles.may_insert(point.places):
            return None
        if self.obstacles.is_captured(point.origin, " ".join(instructions)):
            return None
        if not self.obstacles.claim_room(point.places, dwords):
            return None
        start, end = statement_bounds(point.origin)
        indent, newline = _indent(point.origin), source.newline
        lines = [indent + instruction for instruction in instructions]
        if below and number < len(source.lines) and number + 1 not in source.continued:
            at, text = (number + 1, 1), "".join(line + newline for line in lines)
        elif below:
            at, text = (number, end + 1), "".join(newline + line for line in lines)
        elif source.code[number - 1][:start].strip() or number in source.continued:
            at = number, start + 1  # a label or the end of a comment comes first
            text = newline.join((*lines, indent)).lstrip()
        else:
            at, text = (number, 1), "".join(line + newline for line in lines)
        runs = ((instruction, len(list(run))) for instruction, run in groupby(instructions))
        quoted = " and ".join(
            f"`{one}`" + (f" {times} times" if times > 1 else "") for one, times in runs
        )
        title = f"insert {quoted} {'after' if below else 'before'} line {number}"
        corrections = self.obstacles.corrections(dict.fromkeys(point.places, dwords))
        return Change(title, [Edit(Span(source.path, *at, *at), text), *corrections])


def _indent(origin: Origin) -> str:
    """Return the indentation of the nearest statement that starts its line."""
    lines = origin.source.lines
    nearby = range(max(origin.line - 8, 1), min(origin.line + 8, len(lines)) + 1)
    for number in sorted(nearby, key=lambda number: abs(number - origin.line)):
        start, end = statement_bounds(origin._replace(line=number))
        before, text = lines[number - 1][:start], lines[number - 1][start:end]
        if text and not before.strip() and (number == origin.line or text[0] != "."):
            return before
    return "\t"
