"""All the instructions of a file in one list, with their labels and addresses."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from asmlint.isa.targets import Processor
from asmlint.program.decode import decoder_for
from asmlint.program.ops import Op
from asmlint.syntax import values
from asmlint.syntax.source import Origin
from asmlint.syntax.unit import Alignment, Label, Unit
from asmlint.syntax.values import Name, ParseError, Value

_SECTION_SPACING = 1 << 28  # sections are laid far apart, as their distance is not known


class Code:
    """Instructions are known by their index here. Each section's follow the last one's."""

    def __init__(self, unit: Unit, processor: Processor) -> None:
        self.unit = unit
        self.processor = processor
        self.ops: list[Op] = []
        self.origins: list[Origin] = []
        self.labels: dict[str, int] = {}  # the index of the instruction that follows
        self.sections: list[range] = []
        self._aligned: list[int] = []
        decode = decoder_for(processor).__getitem__
        for section in unit.sections.values():
            start = len(self.ops)
            self.ops += map(decode, section.statements)
            self.origins += section.origins
            self.sections.append(range(start, len(self.ops)))
            for position, mark in section.marks:
                if isinstance(mark, Label) and position < len(section.statements):
                    self.labels[mark.name] = start + position
                elif isinstance(mark, Alignment) and mark.boundary > 4:
                    self._aligned.append(start + position)

    @cached_property
    def _layout(self) -> tuple[list[int], dict[str, int]]:
        addresses: list[int] = []
        label_addresses = {}
        for number, section in enumerate(self.unit.sections.values()):
            indices, address = self.sections[number], number * _SECTION_SPACING
            for position, mark in (*section.marks, (len(indices), None)):
                sizes = (op.size for op in self.ops[len(addresses) : indices.start + position])
                addresses += accumulate(sizes, initial=address)
                address = addresses.pop()
                if isinstance(mark, Label):
                    label_addresses[mark.name] = address
                elif isinstance(mark, Alignment):
                    padding = -address % mark.boundary
                    address += padding if mark.most is None or padding <= mark.most else 0
        return addresses, label_addresses

    @property
    def addresses(self) -> list[int]:
        """The byte address of each instruction."""
        return self._layout[0]

    @cached_property
    def _indices(self) -> dict[int, int]:
        at_labels = {self._layout[1][name]: index for name, index in self.labels.items()}
        return at_labels | {address: index for index, address in enumerate(self.addresses)}

    def index_at(self, address: int) -> int | None:
        """Return the instruction that runs first after a jump to an address."""
        return self._indices.get(address)

    def end_at(self, address: int) -> int | None:
        """If an address is that of a section's end, return the index just past the section."""
        lasts = (indices[-1] for indices in self.sections if indices)
        return next((i + 1 for i in lasts if address == self.addresses[i] + self.ops[i].size), None)

    def is_padded_between(self, first: int, last: int) -> bool:
        """Say whether an alignment directive stands between two instructions."""
        return bisect_right(self._aligned, first) != bisect_right(self._aligned, last)

    def evaluate(self, value: Value, index: int, moved: int = 0) -> int | None:
        """Evaluate an operand of an instruction, with each label standing for its address."""

        def lookup(name: str) -> Value:
            label, _, relocation = name.partition("@")
            address = self.addresses[index] if name == "." else self._layout[1].get(label)
            known = address is not None and relocation in ("", "rel32@lo")
            return (address or 0) + moved if known else Name(name)

        try:
            number = values.resolve(value, lookup)
        except ParseError:
            return None
        return number if isinstance(number, int) else None

    def literal(self, value: Value, index: int) -> int | None:
        """Return what an operand is encoded as. An address is taken relative to the literal."""
        number = self.evaluate(value, index)
        if number is not None and self.evaluate(value, index, moved=4) == number + 4:
            return number - self.addresses[index] - 4
        return number
