"""The assembler's state while a file is read: symbols, labels and the current section."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from asmlint.isa import registers
from asmlint.isa.abi import descriptors
from asmlint.isa.constants import float_bits
from asmlint.isa.subtargets import Target
from asmlint.syntax import limits, transcript, values
from asmlint.syntax.limits import HaltError, too_much
from asmlint.syntax.operands import parse_expression
from asmlint.syntax.source import Origin, Problem
from asmlint.syntax.statements import SKIPPED, Statement, parse_instruction
from asmlint.syntax.unit import Label, Padding, Section, Unit
from asmlint.syntax.values import Lookup, Name, ParseError, Register, Symbols, UndefinedError, Value

_VERSION_SYMBOLS = (
    (".amdgcn.gfx_generation_number", ".option.machine_version_major"),
    (".amdgcn.gfx_generation_minor", ".option.machine_version_minor"),
    (".amdgcn.gfx_generation_stepping", ".option.machine_version_stepping"),
)
_COUNT_SYMBOLS = {
    ".amdgcn.next_free_vgpr": "v",
    ".amdgcn.next_free_sgpr": "s",
    ".kernel.vgpr_count": "v",
    ".kernel.sgpr_count": "s",
}
_BUILT_IN = re.compile(r"\.(?:amdgcn\.(gfx)?|option\.(machine)|kernel\.[vs]gpr)")
_DEFINES_OLD_NAME = re.compile(r"(\.if\w*def\s+|\.set\s+)?\.option\.", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"\s*(0x[0-9a-fA-F]{1,15}|[1-9][0-9]{0,17}|0)\s*")
_FIELD_BITS = {row.name: row.width for row in descriptors.FIELDS if not row.granule}

# Gives the encoded size of a statement, which takes more knowledge than the reader has.
Measure = Callable[["Target | None", Statement], "int | None"]


def _registers_of(statement: Statement) -> int:
    used = 0
    for item in statement.items:
        for value in item.value if isinstance(item.value, tuple) else (item.value,):
            used |= value.mask if isinstance(value, Register) and not value.name else 0
    return used


def _encode(section: Section, statement: Statement, numbers: list[Value]) -> bool:
    """Give a data statement its bytes if all its numbers are known, and say if they are."""
    whole = [number for number in numbers if isinstance(number, int)]
    if len(whole) < len(numbers):
        return False
    width = statement.size // len(whole)
    statement.data = b"".join((one % (1 << 8 * width)).to_bytes(width, "little") for one in whole)
    section.has_words = True
    return True


class Builder:
    """Collects statements into a unit."""

    def __init__(self, unit: Unit, measure: Measure) -> None:
        self.unit = unit
        self._measure = measure
        self.section = unit.sections.setdefault(".text", Section(executable=True))
        self.previous_section = self.section
        self.section_stack: list[Section] = []
        self.top_line = 0  # of the file itself, while a transcript is being made
        # Whole lines that are one instruction, for as long as their symbols keep their values.
        self.known_lines: dict[str, Statement] = {}
        self._lines_using: dict[str, list[str]] = {}
        self._defined_late: dict[str, Value] = {}
        self._late_data: list[tuple[Section, Statement, list[Value]]] = []
        self.constants: set[str] = set()  # the symbols of `.equiv`
        self.undefined: dict[str, None] = {}  # symbols that were needed and had no value, in order
        # What is left. The reader halts at the next line once it is used up.
        self.work = limits.WORK + limits.WORK_PER_SOURCE_LINE * len(unit.source.code)
        self._counted: dict[Section, int] = {}  # statements that the register counts include

    def complain(
        self, code: str, message: str, origin: Origin, earlier: Origin | None = None
    ) -> None:
        """Record a problem."""
        self.unit.problems.append(Problem(code, message, origin, earlier=earlier))

    def reject(self, error: ParseError, origin: Origin) -> None:
        """Record a line that the assembler would refuse."""
        if error.rule == "label-arithmetic":
            raise too_much(str(error), origin)
        self._note_undefined(error)
        if not (self.unit.incomplete and error.rule in ("undefined-symbol", "unknown-directive")):
            self.complain(f"syntax/{error.rule}", str(error), origin)

    def _note_undefined(self, error: ParseError | None) -> None:
        if isinstance(error, UndefinedError):
            self.undefined |= dict.fromkeys(error.names)

    @contextmanager
    def skipping_on_error(self, origin: Origin) -> Iterator[None]:
        """Leave a gap where code could not be read, so that its absence causes no finding."""
        try:
            yield
        except ParseError as error:
            self.reject(error, origin)
            self.add(SKIPPED, origin)
            self.unit.incomplete = True

    def record(self, text: str, substitute: bool = True, defines: str = "") -> None:
        """Add a line to the transcript, if one is being made."""
        if self.unit.transcript is not None:
            if substitute:
                head = re.match(r"\s*\S*", text)
                end = head.end() if head else 0
                text = text[:end] + transcript.with_values(text[end:], self.unit.symbols)
            self.unit.transcript.append(transcript.TranscriptLine(text, defines, self.top_line))

    def is_defined(self, name: str) -> bool:
        """Say whether a name is a symbol or a label by now."""
        return name in self.unit.symbols or name in self.unit.labels

    def evaluate(self, text: str) -> Value:
        """Evaluate an expression as far as it is known."""
        return (
            int(text, 0)
            if _PLAIN_NUMBER.fullmatch(text)
            else parse_expression(text, Symbols(self.unit.symbols))
        )

    def integer(self, text: str) -> int:
        """Evaluate an expression that must be known now."""
        value = self.evaluate(text)
        if isinstance(value, int):
            return value
        names = [part.text for part in values.parts(value) if isinstance(part, Name)]
        if undefined := [name for name in names if name not in self.unit.labels and name != "."]:
            raise UndefinedError(*undefined)
        if len(names) > 1:
            if isinstance(distance := values.resolve(value, self._offsets(names)), int):
                return distance
            raise ParseError(
                "a distance between labels is needed here, and is not known", "label-arithmetic"
            )
        raise ParseError(f"`{text.strip()}` is not a whole number")

    def _offsets(self, names: list[str]) -> Lookup:
        """Return the offsets of some labels of this section, and of `.`, from the first of them."""
        offsets: dict[str, Value] = {}
        target, statements, done, offset = (
            self.unit.expected_target(),
            self.section.statements,
            0,
            0,
        )
        for position, mark in (
            *self.section.marks,
            (len(statements), Label(".", Origin(self.unit.source, 1))),
        ):
            sizes = [self._measure(target, one) for one in statements[done:position] if offsets]
            self.work -= 1 + len(sizes) // limits.SIZES_PER_WORK
            if None in sizes or (offsets and isinstance(mark, Padding)):
                break
            done, offset = position, offset + sum(filter(None, sizes))
            if isinstance(mark, Label) and mark.name in names:
                offsets[mark.name] = offset
        return lambda name: offsets.get(name, Name(name))

    def refresh(self, text: str, origin: Origin) -> bool:
        """Bring the assembler's own symbols up to date if a text names any, and say if it does."""
        found = _BUILT_IN.findall(text)
        if any(map(any, found)):
            if (target := self.unit.expected_target()) is None:
                message = "this depends on the target, and none is named; pass --target gfx942"
                raise HaltError("coverage/no-target", message, origin)
            for (name, old_name), number in zip(_VERSION_SYMBOLS, target.version, strict=True):
                self.unit.symbols.setdefault(name, number)
                # Only old assemblers define these, and a file that asks for them defines its own.
                if old_name in text and not _DEFINES_OLD_NAME.match(text):
                    self.unit.symbols.setdefault(old_name, number)
        if not all(map(any, found)):
            self._count_registers(text)
        return bool(found)

    def _count_registers(self, text: str) -> None:
        """Count those of the instructions so far, and of the operands before a symbol in `text`."""
        used = 0
        before_symbol = _BUILT_IN.split(text)[0].rpartition(",")[0]
        if before_symbol[:1].isalpha() and before_symbol.split()[0] not in self.unit.macros:
            used = _registers_of(parse_instruction(before_symbol, self.unit.symbols))
        self.work -= len(self.unit.sections)
        for section in self.unit.sections.values():
            for statement in set(section.statements[self._counted.get(section, 0) :]):
                used |= _registers_of(statement)
            self._counted[section] = len(section.statements)
        for name, file in _COUNT_SYMBOLS.items():
            _, first, size = registers.FILES[file]
            before = self.unit.symbols.get(name)
            count = (used >> first & registers.span(0, size)).bit_length()
            self._set(name, max(count, before if isinstance(before, int) else 0))

    def assign(self, name: str, value: Value, origin: Origin) -> None:
        """Give a symbol a value."""
        if name in self.unit.labels:
            raise ParseError(f"`{name}` is already a label")
        if name[:-1].isdigit() and name[-1] in "bf":
            raise ParseError(f"`{name}` names a numbered label, and cannot be given a value")
        if isinstance(value, Register):
            raise ParseError("a symbol cannot stand for a register; write v[name] with a number")
        if isinstance(value, float):
            value = values.wrap(float_bits(value, 64) or 0)
        if not isinstance(value, int):
            value = self._deferred(name, values.folded(value), origin)
        if self.unit.transcript is not None:
            self.record(
                f".set {name}, {values.spell(value)}", False, "" if name in _COUNT_SYMBOLS else name
            )
        if name not in self.unit.symbols and name in self._lines_using:
            self._defined_late[name] = value
        self.unit.assignments.append((name, value, origin))
        self._set(name, value)

    def _deferred(self, name: str, value: Value, origin: Origin) -> Value:
        inside = [
            part
            for part, _ in zip(values.parts(value), range(values.LARGEST_EXPRESSION), strict=False)
        ]
        if Name(name) in inside:
            raise UndefinedError(name)
        if len(inside) == values.LARGEST_EXPRESSION:
            unknown = next((p.text for p in values.parts(value) if isinstance(p, Name)), name)
            if self.unit.incomplete:
                raise UndefinedError(unknown)
            what = f"`{name}` has grown to {len(inside)} terms while `{unknown}` has no value yet"
            raise too_much(what, origin)
        if Name(".") not in inside:
            return value
        here = Name(f".Lhere{len(self.unit.labels)}")
        self.label(here.text, origin)
        return values.resolve(value, lambda text: here if text == "." else Name(text))

    def _set(self, name: str, value: Value) -> None:
        self.unit.symbols[name] = value
        for line in self._lines_using.pop(name, ()):
            self.known_lines.pop(line, None)

    def label(self, name: str, origin: Origin) -> None:
        """Name the present place. A number may be used again, and is reached as `1b` or `1f`."""
        self.record(transcript.label_line(name), False)
        if name.isdigit():
            unique = self.unit.symbols.get(f"{name}f", Name(f"{name}f"))
            assert isinstance(unique, Name)
            self._set(f"{name}b", unique)
            self._set(f"{name}f", Name(f"{name}f#{len(self.unit.labels)}"))
            name = unique.text
        elif name in self.unit.labels or name in self.constants:
            first = self.unit.labels.get(name)
            message = f"`{name}` is already defined"
            self.complain("syntax/duplicate-label", message, origin, first and first.origin)
            return
        elif name in self.unit.symbols:  # from here on it is the label
            self._set(name, 0)
            del self.unit.symbols[name]
        self.unit.labels[name] = Label(name, origin)
        self.mark(self.unit.labels[name])

    def mark(self, mark: Label | Padding) -> None:
        """Put a label or padding before the next statement."""
        self.section.marks.append((len(self.section.statements), mark))
        if self.section.is_data:
            self.section.contents.append(mark)

    def instruction(self, text: str, origin: Origin, whole_line: str | None) -> None:
        """Add an instruction. `whole_line` is given if the line holds nothing else."""
        statement = parse_instruction(text, self.unit.symbols)
        if self.unit.transcript is not None:
            self.record("\t" + transcript.plain_instruction(statement, self.unit.symbols), False)
            whole_line = None
        if statement.error and statement.error.rule == "undefined-symbol" and self.unit.incomplete:
            self._note_undefined(statement.error)
            statement = SKIPPED
        self.add(statement, origin)
        if self.unit.transcript is not None and isinstance(statement.error, UndefinedError):
            self.reject(statement.error, origin)
        for name, _ in statement.uses:
            self._lines_using.setdefault(name, []).append(whole_line or "")
        if whole_line and not statement.error and not statement.opaque:
            self.known_lines[whole_line] = statement

    def add(self, statement: Statement, origin: Origin) -> None:
        """Add a statement to the current section."""
        self.section.statements.append(statement)
        self.section.origins.append(origin)

    def add_data(self, statement: Statement, numbers: list[Value], origin: Origin) -> None:
        """Add data that is made of some numbers of equal width, or of none that are known."""
        self.add(statement, origin)
        if numbers and not _encode(self.section, statement, numbers):
            self._late_data.append((self.section, statement, numbers))
            for part in (part for number in numbers for part in values.parts(number)):
                if isinstance(part, Name):
                    self._lines_using.setdefault(part.text, [])

    def enter_subsection(self, name: str, executable: bool, expression: str) -> None:
        """Send what follows to a numbered part of a section. No number means 0."""
        number = self.integer(expression) if expression.strip() else 0
        if not 0 <= number < 1 << 31:
            raise ParseError("a subsection's number must be from 0 to 2**31 - 1")
        section = self.unit.sections.setdefault(name, Section(executable, name=name))
        if number:
            part = Section(section.executable, name=name, subsection=number)
            section = self.unit.sections.setdefault(f"{name}\0{number}", part)
        self.enter_section(section)

    def _join_subsections(self) -> None:
        sections = self.unit.sections
        for key, part in sorted(sections.items(), key=lambda entry: entry[1].subsection):
            if part.subsection:
                whole = sections[sections.pop(key).name]
                whole.marks += [(len(whole.statements) + at, mark) for at, mark in part.marks]
                whole.statements += part.statements
                whole.origins += part.origins
                whole.contents += part.contents
                whole.has_words |= part.has_words

    def enter_section(self, section: Section) -> None:
        """Send what follows to another section."""
        self.previous_section, self.section = self.section, section

    def finish(self) -> None:
        """Fill in the symbols that were used before they were defined, and order the code."""
        for section, statement, numbers in self._late_data:
            _encode(section, statement, [self._late(number) for number in numbers])
        self._join_subsections()
        for kernel, fields in self.unit.descriptors.items():
            for name, value in fields.items():
                fields[name] = self._in_range(kernel, name, self._late(value))
        for section in self.unit.sections.values():
            late = {
                s: self._filled_in(s) for s in set(section.statements) if s.uses and self._waits(s)
            }
            if late:
                section.statements = [late.get(one, one) for one in section.statements]

    def _in_range(self, kernel: str, field: str, value: Value) -> Value:
        """Return a descriptor's value, or an unknown in place of one that its field cannot hold."""
        limit = 1 << _FIELD_BITS.get(field, 32)
        if not isinstance(value, int) or 0 <= value < limit:
            return value
        first = self.unit.labels.get(kernel)
        origin = self.unit.descriptor_lines.get((kernel, field)) or (first and first.origin)
        message = f"`{field}` is {value}, but its field holds 0 to {limit - 1}"
        self.complain("syntax/invalid-directive", message, origin or Origin(self.unit.source, 1))
        return Name(f".amdhsa_{field}")

    def _waits(self, statement: Statement) -> bool:
        for name, value in statement.uses:
            if name in self._defined_late if value is None else not isinstance(value, int):
                return True
        return False

    def _filled_in(self, statement: Statement) -> Statement:
        resolved = ((item, self._late(item.value)) for item in statement.items)
        items = (
            i if value == i.value else replace(i, value=value, late=True) for i, value in resolved
        )
        return replace(statement, items=tuple(items))

    def _late(self, value: Value) -> Value:
        """Evaluate again with the symbols that have been defined since."""
        budget = values.LARGEST_EXPRESSION

        def lookup(name: str) -> Value:
            nonlocal budget
            found = self._defined_late.get(name, self.unit.symbols.get(name))
            if found is None or name[0].isdigit() or (budget := budget - 4) < 0:
                return Name(name)
            return values.resolve(found, lookup)

        try:
            return values.resolve(value, lookup)
        except (ParseError, RecursionError):
            return value
