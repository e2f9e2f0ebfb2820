"""The assembler's state while a file is read: symbols, labels and the current section."""

from __future__ import annotations

from dataclasses import replace

from asmlint.syntax import values
from asmlint.syntax.operands import parse_expression
from asmlint.syntax.source import Origin, Problem
from asmlint.syntax.statements import Statement, parse_instruction
from asmlint.syntax.unit import Alignment, Label, Section, Unit
from asmlint.syntax.values import Name, ParseError, Register, Value


class Builder:
    """Collects statements into a unit."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.section = unit.sections.setdefault(".text", Section(executable=True))
        self.previous_section = self.section
        self.section_stack: list[Section] = []
        # Whole lines that are one instruction, for as long as their symbols keep their values.
        self.known_lines: dict[str, Statement] = {}
        self._lines_using: dict[str, list[str]] = {}
        self._defined_late: dict[str, Value] = {}

    def complain(
        self, code: str, message: str, origin: Origin, earlier: Origin | None = None
    ) -> None:
        """Record a problem."""
        self.unit.problems.append(Problem(code, message, origin, earlier=earlier))

    def lookup(self, name: str) -> Value:
        """Return a symbol's present value, or its name if it has none."""
        return self.unit.symbols.get(name, Name(name))

    def evaluate(self, text: str) -> Value:
        """Evaluate an expression as far as it is known."""
        return parse_expression(text, self.lookup)

    def integer(self, text: str) -> int:
        """Evaluate an expression that must be known now."""
        value = values.resolve(self.evaluate(text), self.lookup)
        if isinstance(value, int):
            return value
        for part in values.parts(value):
            if isinstance(part, Name) and part.text not in self.unit.labels:
                raise ParseError(f"`{part.text}` is not defined here")
        raise ParseError(f"`{text.strip()}` is not a whole number")

    def assign(self, name: str, value: Value, origin: Origin) -> None:
        """Give a symbol a value."""
        if name in self.unit.labels:
            raise ParseError(f"`{name}` is already a label")
        if isinstance(value, Register):
            raise ParseError("a symbol cannot stand for a register; write v[name] with a number")
        if not isinstance(value, int):
            inside = list(values.parts(value))
            if Name(name) in inside:
                raise ParseError(f"`{name}` is used in its own first definition")
            if Name(".") in inside:
                here = Name(f".Lhere{len(self.unit.labels)}")
                self.label(here.text, origin)
                value = values.resolve(value, lambda text: here if text == "." else Name(text))
        if name not in self.unit.symbols and name in self._lines_using:
            self._defined_late[name] = value
        self._set(name, value)

    def _set(self, name: str, value: Value) -> None:
        self.unit.symbols[name] = value
        for line in self._lines_using.pop(name, ()):
            self.known_lines.pop(line, None)

    def label(self, name: str, origin: Origin) -> None:
        """Name the present place. A number may be used again, and is reached as `1b` or `1f`."""
        if name.isdigit():
            unique = self.lookup(f"{name}f")
            assert isinstance(unique, Name)
            self._set(f"{name}b", unique)
            self._set(f"{name}f", Name(f"{name}f#{len(self.unit.labels)}"))
            name = unique.text
        elif name in self.unit.labels or name in self.unit.symbols:
            first = self.unit.labels.get(name)
            message = f"`{name}` is already defined"
            self.complain("syntax/duplicate-label", message, origin, first and first.origin)
            return
        self.unit.labels[name] = Label(name, origin)
        self.mark(self.unit.labels[name])

    def mark(self, mark: Label | Alignment) -> None:
        """Put a label or padding before the next statement."""
        self.section.marks.append((len(self.section.statements), mark))

    def instruction(self, text: str, origin: Origin, whole_line: str | None) -> None:
        """Add an instruction. `whole_line` is given if the line holds nothing else."""
        statement = parse_instruction(text, self.unit.symbols)
        self.add(statement, origin)
        for name, _ in statement.uses:
            self._lines_using.setdefault(name, []).append(whole_line or "")
        if whole_line and not statement.error:
            self.known_lines[whole_line] = statement

    def add(self, statement: Statement, origin: Origin) -> None:
        """Add a statement to the current section."""
        self.section.statements.append(statement)
        self.section.origins.append(origin)

    def enter_section(self, section: Section) -> None:
        """Send what follows to another section."""
        self.previous_section, self.section = self.section, section

    def finish(self) -> None:
        """Fill in the symbols that were used before they were defined."""
        for fields in self.unit.descriptors.values():
            fields.update({name: self._late(value) for name, value in fields.items()})
        for section in self.unit.sections.values() if self._defined_late else ():
            for position, statement in enumerate(section.statements):
                if any(self._was_late(name, value) for name, value in statement.uses):
                    items = tuple(
                        item if (value := self._late(item.value)) == item.value
                        else item._replace(value=value, late=True)
                        for item in statement.items
                    )  # fmt: skip
                    section.statements[position] = replace(statement, items=items)

    def _was_late(self, name: str, value: Value | None) -> bool:
        return name in self._defined_late if value is None else not isinstance(value, int)

    def _late(self, value: Value, depth: int = 0) -> Value:
        def lookup(name: str) -> Value:
            found = self._defined_late.get(name, self.unit.symbols.get(name))
            if found is None or name[0].isdigit() or depth > 20:
                return Name(name)
            return self._late(found, depth + 1)

        try:
            return values.resolve(value, lookup)
        except ParseError:
            return value
