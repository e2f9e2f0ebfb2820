"""All the instructions of a file in one list, with their labels and addresses."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import accumulate

from asmlint.isa.abi import launch
from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.decoder import decoder_for
from asmlint.program.ops import Op
from asmlint.syntax import values
from asmlint.syntax.source import Expansion, Origin
from asmlint.syntax.statements import SKIPPED, Statement
from asmlint.syntax.unit import Label, Padding, Stretch, Unit
from asmlint.syntax.values import Name, ParseError, Value

_SECTION_SPACING = 1 << 28  # sections are laid far apart, as their distance is not known

# The slot of the global offset table that holds a label's address has no place here. It stands
# as that address plus this, where no instruction can start.
GOT_SLOT = 1
_RELOCATIONS = {"": 0, "rel32@lo": 0, "rel64": 0, "gotpcrel32@lo": GOT_SLOT, "gotpcrel": GOT_SLOT}
# Where the emulator has put a label of data, or else that label's slot of the global offset table.
DataPlaces = Callable[[str, bool], int | None]


def _unless_unknown(decode: Callable[[Statement], Op], statement: Statement) -> Op:
    """Treat an unknown mnemonic as skipped code: it may be a macro from a part not read."""
    op = decode(statement)
    unknown = op.problem and op.problem.code == "syntax/unknown-instruction"
    return decode(SKIPPED) if unknown else op


def _as_machine_code(decode: Callable[[Statement], Op], statement: Statement) -> Op:
    """AMD's own assembler makes code that LLVM's would refuse, and it runs as it is encoded."""
    op = decode(statement)
    return decode(_marked_disassembled(statement)) if op.problem else op


@lru_cache(maxsize=4096)
def _marked_disassembled(statement: Statement) -> Statement:
    return replace(statement, disassembled=True)


def _fitting(stretch: Stretch, statements: list[Statement]) -> Subtarget:
    """Return the processor for a stretch. A function's lane masks show its wave size."""
    given = stretch.subtarget
    if not stretch.is_function:
        return given
    return min(
        (given, *map(given.in_waves_of, given.wave_sizes)),
        key=lambda one: sum(bool(decoder_for(one)[each].problem) for each in set(statements)),
    )


class Code:
    """Instructions are known by their index here. Each section's follow the last one's."""

    def __init__(self, unit: Unit, subtarget: Subtarget) -> None:
        self.unit = unit
        self.subtarget = subtarget
        self.ops: list[Op] = []
        self.origins: list[Origin] = []
        self.labels: dict[str, int] = {}  # the index of the instruction that follows
        self.sections: list[range] = []
        self._instances: dict[object, list[int]] = {}
        self._aligned: list[int] = []
        self._boundaries: list[int] = []  # of each of those
        self._stretch_starts: list[int] = []
        self._subtargets: list[Subtarget] = []  # of each of those
        for section in unit.sections.values():
            start = len(self.ops)
            for stretch in unit.stretches(section, subtarget):
                statements = section.statements[stretch.start : stretch.stop]
                self._decode(statements, _fitting(stretch, statements))
            self.origins += section.origins
            self.sections.append(range(start, len(self.ops)))
            for position, mark in section.marks:
                if isinstance(mark, Label) and position < len(section.statements):
                    self.labels[mark.name] = start + position
                elif isinstance(mark, Padding) and mark.boundary > 4:
                    self._aligned.append(start + position)
                    self._boundaries.append(mark.boundary)

    def _decode(self, statements: list[Statement], subtarget: Subtarget) -> None:
        decode: Callable[[Statement], Op] = decoder_for(subtarget).__getitem__
        if self.unit.incomplete:
            decode = partial(_unless_unknown, decode)
        elif self.unit.assumptions.disassembled:
            decode = partial(_as_machine_code, decode)
        self._stretch_starts.append(len(self.ops))
        self._subtargets.append(subtarget)
        self.ops += map(decode, statements)

    def subtarget_at(self, index: int) -> Subtarget:
        """Return the processor in the wave size of the kernel that an instruction is in."""
        return self._subtargets[bisect_right(self._stretch_starts, index) - 1]

    def for_kernel_at(self, index: int) -> Code:
        """Return the same instructions, with `subtarget` in one kernel's wave size."""
        subtarget = self.subtarget_at(index)
        if subtarget.wave_size == self.subtarget.wave_size:
            return self
        view = copy(self)
        view.subtarget = subtarget
        return view

    def instances(self, index: int, level: int = 0) -> list[int]:
        """Return the instructions that come from the same line, through the same `level` calls."""
        origin = self.origins[index]
        if origin.parent is None:
            return [index]
        key = self._trace(index, level)
        if key not in self._instances:
            groups: dict[object, list[int]] = defaultdict(list)
            for other in self._by_line[origin[:2]]:
                groups[self._trace(other, level)].append(other)
            self._instances |= groups
        return self._instances[key]

    def _trace(self, index: int, level: int) -> object:
        return level, *[step[:2] for step in self.origins[index].chain()[: level + 1]]

    @cached_property
    def _by_line(self) -> dict[object, list[int]]:
        found: dict[object, list[int]] = defaultdict(list)
        for index, origin in enumerate(self.origins):
            if origin.parent:
                found[origin[:2]].append(index)
        return found

    def extent(self, expansion: Expansion) -> list[int]:
        """Return the first and the last instruction that an expansion yields."""
        return self._extents[expansion]

    @cached_property
    def _extents(self) -> dict[Expansion, list[int]]:
        found: dict[Expansion, list[int]] = {}
        for index, origin in enumerate(self.origins):
            for expansion in origin.expansions():
                found.setdefault(expansion, [index, index])[1] = index
        return found

    def has_label_from(self, index: int, expansion: Expansion) -> bool:
        """Say whether an expansion puts a label before an instruction."""
        names = (name for name, at in self.labels.items() if at == index)
        return any(expansion in self.unit.labels[name].origin.expansions() for name in names)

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
                elif isinstance(mark, Padding):
                    address += mark.size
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

    @cached_property
    def preload_addresses(self) -> dict[int, int]:
        """For each kernel that preloads arguments: its first instruction, and its second entry.

        Firmware that preloads the arguments starts the kernel 256 bytes after its label.
        """
        skips = self.subtarget.name in launch.SKIPS_PRELOAD_PROLOG
        return {
            self.labels[name]: self._layout[1][name] + launch.PRELOAD_PROLOG_BYTES
            for name, fields in self.unit.descriptors.items()
            if skips and fields.get(launch.PRELOAD_LENGTH) and name in self.labels
        }

    @cached_property
    def preload_entries(self) -> dict[int, int]:
        """The same with the instruction in place of the address, where one starts there."""
        found = {start: self._reached_from(at) for start, at in self.preload_addresses.items()}
        return {start: entry for start, entry in found.items() if entry is not None}

    def _reached_from(self, address: int) -> int | None:
        """Return the instruction that starts at an address, or after the padding that it is in."""
        index = bisect_left(self.addresses, address)
        inside = index > 0 and self.addresses[index - 1] + self.ops[index - 1].size > address
        return index if index in self.section_at(address) and not inside else None

    def address_of(self, label: str) -> int | None:
        """Return the address of a label, if the file defines it."""
        return self._layout[1].get(label)

    def section_at(self, address: int) -> range:
        """Return the instructions of the section that an address is in or near."""
        number = (address + _SECTION_SPACING // 2) // _SECTION_SPACING
        return self.sections[number] if 0 <= number < len(self.sections) else range(0)

    def end_at(self, address: int) -> int | None:
        """If an address is that of a section's end, return the index just past the section."""
        lasts = (indices[-1] for indices in self.sections if indices)
        return next((i + 1 for i in lasts if address == self.addresses[i] + self.ops[i].size), None)

    def is_padded_between(self, first: int, last: int) -> bool:
        """Say whether an alignment directive stands between two instructions."""
        return bisect_right(self._aligned, first) != bisect_right(self._aligned, last)

    def most_padding(self, first: int, last: int) -> int:
        """Return a bound on the bytes of alignment between two instructions."""
        start, stop = bisect_right(self._aligned, first), bisect_right(self._aligned, last)
        return sum(self._boundaries[start:stop])

    def evaluate(
        self, value: Value, index: int, moved: int = 0, data: DataPlaces | None = None
    ) -> int | None:
        """Evaluate an operand of an instruction, with each label standing for its address."""

        def lookup(name: str) -> Value:
            label, _, relocation = name.partition("@")
            address = self.addresses[index] if name == "." else self._layout[1].get(label)
            if address is None or relocation not in _RELOCATIONS:
                return Name(name)
            if data and (place := data(label, _RELOCATIONS[relocation] == GOT_SLOT)) is not None:
                return place + moved
            return address + _RELOCATIONS[relocation] + moved

        try:
            number = values.resolve(value, lookup)
        except ParseError:
            return None
        return number if isinstance(number, int) else None

    def literal(self, value: Value, index: int, data: DataPlaces | None = None) -> int | None:
        """Return what an operand is encoded as. An address is taken relative to the literal."""
        number = self.evaluate(value, index, 0, data)
        if number is not None and self.evaluate(value, index, 4, data) == number + 4:
            return number - self.addresses[index] - 4
        return number
