"""Turn "put this instruction here" into edits of the source."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from asmlint.isa.counters import Counter, spell_wait
from asmlint.program.kernels import Program
from asmlint.program.places import Place
from asmlint.rules.findings import Edit, Fix, Span
from asmlint.rules.locations import statement_span, statement_start
from asmlint.syntax.statements import operand_offset


class Change(NamedTuple):
    """Part of a fix, with its description."""

    title: str
    edits: list[Edit]


def make_fix(changes: Sequence[Change | None], safe: bool = True) -> Fix | None:
    """Join changes into a fix, unless one of them cannot be made."""
    made = [change for change in changes if change]
    if not made or len(made) < len(changes):
        return None
    edits = merge_edits([edit for change in made for edit in change.edits])
    return Fix(", and ".join(change.title for change in made), safe, tuple(edits))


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
    """Makes the changes that fixes consist of. Each method gives None if it cannot be done."""

    def __init__(self, program: Program) -> None:
        self._program, self._code = program, program.code

    def add_wait_states(self, place: Place, states: int) -> Change | None:
        """Grow the `s_nop` above a place as far as it goes, and insert others for the rest."""
        longest, changes = self._code.processor.longest_nop, []
        nop = self._above(place, "s_nop")
        if nop is not None and (room := longest - self._code.ops[nop].states):
            grown = self._code.ops[nop].states + min(room, states)
            if change := self._rewrite(nop, f"s_nop {grown - 1}", "grow"):
                changes.append(change)
                states -= min(room, states)
        if states:
            nops = [f"s_nop {min(left, longest) - 1}" for left in range(states, 0, -longest)]
            if not (change := self.insert(place, nops)):
                return None
            changes.append(change)
        edits = [edit for change in changes for edit in change.edits]
        return Change(", and ".join(change.title for change in changes), edits)

    def add_wait(self, place: Place, counts: Mapping[Counter, int]) -> Change | None:
        """Tighten the `s_waitcnt` above a place, or insert one."""
        if (wait := self._above(place, "s_waitcnt")) is not None:
            old = self._code.ops[wait].waits or {}
            both = old | {counter: min(n, old.get(counter, n)) for counter, n in counts.items()}
            if change := self._rewrite(wait, spell_wait(both), "tighten"):
                return change
        return self.insert(place, [spell_wait(dict(counts))])

    def insert(self, place: Place, instructions: Sequence[str]) -> Change | None:
        """Insert instructions, and correct the numeric branch offsets that this would break."""
        origin, statement = self._code.origins[place.at], self._code.ops[place.at].statement
        source, number = origin.source, origin.line
        start = statement_start(origin, statement)
        corrections = self._corrections(place, len(instructions))
        if start is None or corrections is None:
            return None
        lines = [self._indent(place.at) + instruction for instruction in instructions]
        newline = source.newline
        if place.below and number < len(source.lines) and number + 1 not in source.continued:
            at, text = (number + 1, 1), "".join(line + newline for line in lines)
        elif place.below:
            at = number, start + len(statement.text) + 1
            text = "".join(newline + line for line in lines)
        elif source.code[number - 1][:start].strip() or number in source.continued:
            at = number, start + 1  # a label or the end of a comment comes first
            text = newline.join((*lines, self._indent(place.at))).lstrip()
        else:
            at, text = (number, 1), "".join(line + newline for line in lines)
        quoted = " and ".join(f"`{instruction}`" for instruction in instructions)
        title = f"insert {quoted} {'after' if place.below else 'before'} line {number}"
        return Change(title, [Edit(Span(source.path, *at, *at), text), *corrections])

    @cached_property
    def _entries(self) -> set[int]:
        return set(self._code.labels.values()).union(*self._program.jumps.targets.values())

    def _above(self, place: Place, opcode: str) -> int | None:
        """Return the instruction right above a place, if it is of this opcode and always runs."""
        index = place.at - (not place.below)
        if index < 0 or (not place.below and place.at in self._entries):
            return None
        op = self._code.ops[index]
        return index if op.form and op.kind.opcode == opcode else None

    def _rewrite(self, index: int, text: str, verb: str) -> Change | None:
        """Replace an instruction's operands, unless the author computes them."""
        origin, statement = self._code.origins[index], self._code.ops[index].statement
        start = statement_start(origin, statement)
        if start is None or statement.uses:
            return None
        operands = statement.text[operand_offset(statement) :].lstrip()
        end = start + len(statement.text) + 1
        span = Span(origin.source.path, origin.line, end - len(operands), origin.line, end)
        mnemonic, _, new = text.partition(" ")
        title = f"{verb} the {mnemonic} on line {origin.line} to `{text}`"
        return Change(title, [Edit(span, new)])

    def _indent(self, index: int) -> str:
        """Return the indentation of the nearest instruction that starts its line."""
        nearby = range(max(index - 8, 0), min(index + 9, len(self._code.ops)))
        for other in sorted(nearby, key=lambda other: abs(other - index)):
            origin = self._code.origins[other]
            start = statement_start(origin, self._code.ops[other].statement)
            before = origin.source.lines[origin.line - 1][:start]
            if not before.strip():
                return before
        return "\t"

    def _corrections(self, place: Place, count: int) -> list[Edit] | None:
        """Return new operands for the numeric branches across a place that gains dwords."""
        code, jumps = self._code, self._program.jumps
        gap = place.at + place.below  # the instruction that the new ones come before
        if any(first < gap <= last for first, last in jumps.rigid):
            return None
        edits = []
        for branch, target in jumps.numeric.items():
            # A branch to the instruction below must reach the new ones, unless they are an edge's.
            target_moves = target > gap or (target == gap and place.below)
            if code.is_padded_between(min(branch, target), max(branch, target)) and gap <= max(
                branch, target
            ):
                return None
            if shift := (target_moves - (branch >= gap)) * count:
                statement = code.ops[branch].statement
                span = statement_span(code.origins[branch], statement, len(statement.items) - 1)
                written = code.origins[branch].source.lines[span.line - 1]
                offset = written[span.column - 1 : span.end_column - 1].lower()
                if not re.fullmatch(r"-?(0|[1-9]\d*|0x[0-9a-f]+)", offset):
                    return None
                edits.append(Edit(span, _moved(offset, shift), shift))
        return edits
