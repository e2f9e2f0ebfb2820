"""The one place that says what may not move or be split.

Every fix, code action and schedule asks here before it inserts, removes or moves an instruction.

pins      lengths that something relies on (`program/pins.py`), numeric branches and `.org`
pairs     a scale prefix and its matrix instruction (`isa/effects.py`), and raw words
groups    `s_clause` and `s_delay_alu`, which count instructions (`program/groups.py`)
walls     instructions whose effects are not fully known (`program/walls.py`)
capture   names that a macro would replace in a new line
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from asmlint.isa import registers
from asmlint.isa.effects import PAIRS, Hidden
from asmlint.isa.selectors import matches
from asmlint.program.groups import is_counted
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.program.ops import Op
from asmlint.program.pins import Pin, Pins, across_branch
from asmlint.program.places import Place
from asmlint.program.walls import walls_in
from asmlint.rules.findings import Edit, Span
from asmlint.rules.locations import statement_span, statement_start
from asmlint.syntax import values
from asmlint.syntax.lexer import split_line
from asmlint.syntax.source import Origin, Source
from asmlint.syntax.values import Name, Register

_OPENERS = (".macro", ".rept", ".rep", ".irp", ".irpc")
_CLOSERS = (".endm", ".endmacro", ".endr")
_WORD = re.compile(r"[\w.$]+")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*|0x[0-9a-f]+)")
# Instructions read these without naming them.
_UNNAMED = registers.HWREGS | registers.span(registers.FLAT_SCRATCH_LO, 4)
_SHORT_LIVED = registers.SCC | registers.VCC | registers.M0


def shifted_offset(offset: str, by: int) -> str:
    """Return a numeric branch's operand with some dwords added, in the base that it has."""
    number = int(offset, 0) + by
    return hex(number) if "x" in offset else str(number)


def _directives(source: Source) -> Iterable[tuple[int, str, list[str]]]:
    """Yield the line and name of each directive, with the headers of the bodies around it."""
    headers: list[str] = []
    for number, line in enumerate(source.code, 1):
        if "." in line and (parts := split_line(line)).head.text.startswith("."):
            name = parts.head.text.lower()
            if name in _OPENERS:
                headers = [*headers, parts.text[parts.rest :]]
            elif name in _CLOSERS:
                headers = headers[:-1]
            yield number, name, headers


def _position(place: Place) -> int:
    return 2 * place.at + place.below


def _has_other_effects(op: Op) -> bool:
    """Say whether an instruction does more than its registers and memory accesses tell."""
    tags, form = op.desc.tags, op.form
    if form is None or tags & TRANSFERS or op.statement.size:
        return True
    if "nop" in op.desc.tags or op.waits is not None:
        return False
    if op.writes & _UNNAMED or op.reads & registers.HWREGS or "mode" in form.implicit_writes:
        return True
    named = (one for one in op.operands.values() if isinstance(one, Register))
    if any(not one.mask and one.name != "null" for one in named):
        return True
    if tags.isdisjoint(("ds", "vmem", "smem")):
        return not op.writes or not tags.isdisjoint(("gets_pc", "varies_by_wave"))
    plain = not tags.isdisjoint(("load", "store")) or ("ds" in tags and bool(op.writes))
    return "mimg" in tags or bool(op.writes & _SHORT_LIVED) or not (plain and op.desc.wait_events)


def _names_a_place(op: Op) -> bool:
    """Say whether an operand is an address, which is encoded relative to the instruction."""
    if not (op.statement.uses and op.form):
        return False
    numbers = (op.operands.get(s.name, 0) for s in op.form.slots if "literal" in s.accepts)
    return any(isinstance(part, Name) for number in numbers for part in values.parts(number))


class Obstacles:
    """Says which edits would break a program."""

    def __init__(self, program: Program) -> None:
        self._program, self._code, self._jumps = program, program.code, program.jumps
        self._pins = Pins(program)
        self._granted: dict[Place, int] = {}  # dwords
        self._stays: dict[Op, bool] = {}

    def may_insert(self, places: Sequence[Place]) -> bool:
        """Say whether code can go at some places, given room and corrected branch offsets."""
        gaps = (place.at + place.below for place in places)
        return not (any(map(self._is_pinned, places)) or any(map(self.is_joined, gaps)))

    def may_remove(self, index: int) -> bool:
        """Say whether the layout allows an instruction to be taken away."""
        around = Place(index), Place(index, below=True)
        passed = (across_branch(*branch) for branch in self._jumps.numeric.items())
        return not (
            self._holds_its_place(index)
            or any(pin.first <= place <= pin.last for pin in passed for place in around)
        )

    def against_moving(self, index: int, regroups: bool = False, understood: bool = False) -> str:
        """Return why an instruction cannot move, as the end of a sentence; or nothing if it can.

        A caller that `regroups` writes the clauses and delays around it anew. If the instruction
        is `understood`, the caller answers for what it does beyond its registers and memory.
        """
        if hidden := self.walls.get(index):
            return hidden.value
        if (op := self._code.ops[index]) not in self._stays:
            self._stays[op] = _has_other_effects(op) or _names_a_place(op)
        if (self._stays[op] and not understood) or self.is_joined(index):
            return "has an effect beyond its registers and memory"
        is_held = self._holds_its_place(index, regroups)
        return "is inside a distance that the code relies on" if is_held else ""

    def is_joined(self, index: int) -> bool:
        """Say whether nothing may come between an instruction and the one above it."""
        ops = self._code.ops
        if not 0 < index < len(ops):
            return False
        above, op = ops[index - 1], ops[index]
        # A word that was not decoded may be the start of an instruction that goes on below it.
        is_raw = above.form is None and above.statement.size and index not in self.entries
        return bool(is_raw or not op.statement.starts_line) or any(
            matches(pair.first, above.desc.tags) and matches(pair.second, op.desc.tags)
            for pair in PAIRS
        )

    def is_in_prologue(self, index: int) -> bool:
        """Say whether an instruction is skipped when its kernel's arguments are preloaded."""
        return any(index in prologue for prologue in self._pins.prologues)

    @cached_property
    def entries(self) -> set[int]:
        """The instructions that can be reached other than from the one above."""
        found = {*self._code.labels.values(), *self._code.preload_entries.values()}
        return found.union(*self._jumps.targets.values())

    @cached_property
    def walls(self) -> Mapping[int, Hidden]:
        """The instructions whose effects are not fully known."""
        return walls_in(self._program)

    def _holds_its_place(self, index: int, regroups: bool = False) -> bool:
        return (
            not self.may_insert([Place(index), Place(index, below=True)])
            or self.is_in_prologue(index)
            or (self._has_groups and not regroups and is_counted(self._code, index))
        )

    @cached_property
    def _has_groups(self) -> bool:
        return any(
            not op.desc.tags.isdisjoint(("starts_clause", "delays_alu"))
            for op in set(self._code.ops)
        )

    def _is_pinned(self, place: Place) -> bool:
        if self._last_org and self._code.origins[place.at].outermost.line < self._last_org:
            return True
        return bool(self._exact[_position(place)])

    @cached_property
    def _all_pins(self) -> list[Pin]:
        return [*self._pins, *self._uncorrectable()]

    @cached_property
    def _exact(self) -> bytearray:
        """For each place, whether it is in a stretch that must keep its length."""
        found = bytearray(2 * len(self._code.ops))
        for pin in self._all_pins:
            start, stop = max(_position(pin.first), 0), min(_position(pin.last) + 1, len(found))
            if pin.room is None and start < stop:
                found[start:stop] = b"\1" * (stop - start)
        return found

    def _uncorrectable(self) -> Iterator[Pin]:
        """Yield the numeric branches that cross an alignment, or whose offset cannot be edited."""
        for branch, target in self._jumps.numeric.items():
            is_padded = self._code.is_padded_between(min(branch, target), max(branch, target))
            if is_padded or self._offset_of(branch) is None:
                yield self._pins.anchored(across_branch(branch, target))

    def _offset_of(self, branch: int) -> tuple[Span, str] | None:
        """Return a branch's operand, if it is a plain number that serves this branch alone."""
        code = self._code
        origin, statement = code.origins[branch], code.ops[branch].statement
        if origin.source is not code.unit.focus or len(code.instances(branch)) > 1:
            return None
        if statement_start(origin, statement) is None:
            return None
        span = statement_span(origin, statement, len(statement.items) - 1)
        offset = span.line_text[span.column - 1 : span.end_column - 1].lower()
        return (span, offset) if _PLAIN_NUMBER.fullmatch(offset) else None

    def corrections(self, growth: Mapping[Place, int]) -> list[Edit]:
        """Return new operands for the numeric branches across places that gain or lose dwords."""
        edits = []
        for branch, target in self._jumps.numeric.items():
            pin = across_branch(branch, target)
            added = sum(n for place, n in growth.items() if pin.first <= place <= pin.last)
            if added and (operand := self._offset_of(branch)):
                shift = added if target > branch else -added
                edits.append(Edit(operand[0], shifted_offset(operand[1], shift), shift))
        return edits

    @cached_property
    def _room(self) -> dict[Pin, int]:
        return {pin: pin.room for pin in self._all_pins if pin.room is not None}

    def claim_room(self, places: Sequence[Place], count: int) -> bool:
        """Set dwords aside at some places, if they fit together with all earlier claims."""
        more = {place: max(count - self._granted.get(place, 0), 0) for place in places}
        left = {
            pin: room - sum(added for at, added in more.items() if pin.first <= at <= pin.last)
            for pin, room in self._room.items()
        }
        if min(left.values(), default=0) < 0:
            return False
        self._room.update(left)
        self._granted |= {place: count for place, added in more.items() if added}
        return True

    @cached_property
    def _sources(self) -> set[Source]:
        unit = self._code.unit
        bodies = (line.source for macro in unit.macros.values() for line in macro.body[:1])
        return {unit.source, *bodies, *(origin.source for origin in self._code.origins)}

    def _uses(self, directive: str) -> list[tuple[Source, int, list[str]]]:
        return [
            (source, number, headers)
            for source in self._sources
            if directive in source.text.lower()
            for number, name, headers in _directives(source)
            if name == directive
        ]

    @cached_property
    def _last_org(self) -> int:
        """The line of the file above which an `.org` may fix the size of the code."""
        main = self._code.unit.source
        lines = (
            number if source is main and not headers else len(main.lines) + 1
            for source, number, headers in self._uses(".org")
        )
        return max(lines, default=0)

    @cached_property
    def _alternate(self) -> bool:
        """Whether `.altmacro` may be in force. An included file may hold nothing else."""
        return bool(self._uses(".altmacro") or self._uses(".include"))

    @cached_property
    def _bodies(self) -> list[tuple[int, str, list[str]]]:
        return list(_directives(self._code.unit.source))

    def is_captured(self, origin: Origin, text: str) -> bool:
        """Say whether `.altmacro` would take a word of a new line for a parameter."""
        if origin.parent is None or not self._alternate:
            return False
        above = (headers for number, _, headers in reversed(self._bodies) if number < origin.line)
        names = {word for header in next(above, ()) for word in _WORD.findall(header)}
        return any(word in names for word in _WORD.findall(text) if not word.isdigit())
