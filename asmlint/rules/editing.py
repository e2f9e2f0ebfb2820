"""Turn "this line needs that above it" into edits of the source."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from asmlint.isa.counters import wait_instructions
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.rules.findings import Edit, Span
from asmlint.rules.locations import statement_bounds, statement_span, statement_start
from asmlint.rules.obstacles import Obstacles
from asmlint.rules.reports import Need
from asmlint.syntax.source import Origin
from asmlint.syntax.statements import operand_offset

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*|0x[0-9a-f]+)")


class Spot(NamedTuple):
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
            edit = Edit(edit.span, _moved(last.text, edit.shift), last.shift + edit.shift)
        merged.append(edit)
    return merged


def _moved(offset: str, by: int) -> str:
    number = int(offset, 0) + by
    return hex(number) if "x" in offset else str(number)


class Editor:
    """Makes the changes that fixes consist of. A method gives None if it cannot be done."""

    def __init__(self, program: Program) -> None:
        self._program, self._code = program, program.code
        self._obstacles = Obstacles(program)

    @cached_property
    def entries(self) -> set[int]:
        """The instructions that can be reached other than from the one above."""
        return set(self._code.labels.values()).union(*self._program.jumps.targets.values())

    def meet(self, need: Need, spot: Spot) -> list[Change] | None:
        """Grow or tighten the instruction above a spot as far as that goes, and insert the rest."""
        ops, longest = self._code.ops, self._code.processor.longest_nop
        changes, states = [], need.states
        nop = self._above(spot, "s_nop") if states else None
        if nop is not None and (grown := min(longest - ops[nop].states, states)):
            changes.append(self._rewrite(nop, f"s_nop {ops[nop].states + grown - 1}", "grow"))
            states -= grown
        new = [f"s_nop {min(left, longest) - 1}" for left in range(states, 0, -longest)]
        for mnemonic in dict.fromkeys(counter.mnemonic for counter in need.counts):
            counts = {c: count for c, count in need.counts.items() if c.mnemonic == mnemonic}
            if (wait := self._above(spot, mnemonic)) is None:
                new += wait_instructions(counts)
                continue
            old = ops[wait].waits or {}
            [text] = wait_instructions(old | {c: min(n, old.get(c, n)) for c, n in counts.items()})
            if self._obstacles.is_captured(self._code.origins[wait], text):
                return None
            changes.append(self._rewrite(wait, text, "tighten"))
        if new := new + [*self._code.processor.barrier] * need.barrier:
            if not (inserted := self._insert(spot, new)):
                return None
            changes.append(inserted)
        return changes

    def _above(self, spot: Spot, opcode: str) -> int | None:
        """Return the instruction above a spot, if it has this opcode and may be rewritten.

        It must always run, be there in every expansion, and not be computed by the author.
        """
        code, found = self._code, set()
        for place in spot.places:
            index = place.at - (not place.below)
            if index < 0 or (not place.below and place.at in self.entries):
                return None
            op, origin = code.ops[index], code.origins[index]
            written = statement_start(origin, op.statement) is not None and not op.statement.uses
            if not (
                op.form
                and op.kind.opcode == opcode
                and written
                and origin.source is spot.origin.source
            ):
                return None
            found.add((origin.line, op.statement))
        index = spot.places[0].at - (not spot.places[0].below)
        everywhere = len(code.instances(index)) == len(spot.places)
        return index if len(found) == 1 and everywhere else None

    def _rewrite(self, index: int, text: str, verb: str) -> Change:
        origin, statement = self._code.origins[index], self._code.ops[index].statement
        operands = statement.text[operand_offset(statement) :].lstrip()
        end = statement_bounds(origin)[1] + 1
        span = Span(origin.source.path, origin.line, end - len(operands), origin.line, end)
        mnemonic, _, new = text.partition(" ")
        return Change(f"{verb} the {mnemonic} on line {origin.line} to `{text}`", [Edit(span, new)])

    def _insert(self, spot: Spot, instructions: Sequence[str]) -> Change | None:
        """Insert instructions, and correct the numeric branch offsets that this would break."""
        source, number, below = spot.origin.source, spot.origin.line, spot.places[0].below
        corrections = self._corrections(spot.places, len(instructions))
        shadowed = any(text.split()[0] in self._code.unit.macros for text in instructions)
        if corrections is None or shadowed or not all(map(self._between_lines, spot.places)):
            return None
        if self._obstacles.is_captured(spot.origin, " ".join(instructions)):
            return None
        if not self._obstacles.claim_room(spot.places, len(instructions)):
            return None
        start, end = statement_bounds(spot.origin)
        indent, newline = _indent(spot.origin), source.newline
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
        quoted = " and ".join(f"`{instruction}`" for instruction in instructions)
        title = f"insert {quoted} {'after' if below else 'before'} line {number}"
        return Change(title, [Edit(Span(source.path, *at, *at), text), *corrections])

    def _between_lines(self, place: Place) -> bool:
        """Say whether a place is not inside a line of data that holds several instructions."""
        following = self._code.ops[place.at + place.below : place.at + place.below + 1]
        return all(op.statement.starts_line for op in following)

    def _corrections(self, places: Sequence[Place], count: int) -> list[Edit] | None:
        """Return new operands for the numeric branches across places that gain dwords."""
        code, jumps = self._code, self._program.jumps
        gaps = [place.at + place.below for place in places]  # what the new ones come before
        if self._obstacles.is_fixed(places):
            return None
        edits = []
        for branch, target in jumps.numeric.items():
            low, high = sorted((branch, target))
            if min(gaps) <= high and code.is_padded_between(low, high):
                return None
            # A branch to the instruction below must reach the new ones, unless they are an edge's.
            moved = sum((target + places[0].below > gap) - (branch >= gap) for gap in gaps)
            if moved:
                origin, statement = code.origins[branch], code.ops[branch].statement
                span = statement_span(origin, statement, len(statement.items) - 1)
                offset = span.line_text[span.column - 1 : span.end_column - 1].lower()
                editable = origin.source is code.unit.focus and len(code.instances(branch)) == 1
                if not (editable and _PLAIN_NUMBER.fullmatch(offset)):
                    return None
                edits.append(Edit(span, _moved(offset, moved * count), moved * count))
        return edits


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
