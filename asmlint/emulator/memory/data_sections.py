"""The constant tables and variables of the kernel's own file, as the loader leaves them."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.memory.global_memory import CODE, AddressSpace
from asmlint.emulator.values.value import Array
from asmlint.program.code import Code
from asmlint.syntax import values
from asmlint.syntax.operands import parse_expression, split_pieces
from asmlint.syntax.unit import Data, Label, Padding, Section
from asmlint.syntax.values import Name, ParseError, Symbols, Value
from asmlint.syntax.vocabulary import DATA_WIDTHS

_MOST_BYTES = 1 << 30  # of one section
_FLOATS = {".float": "<f", ".single": "<f", ".dc.s": "<f", ".double": "<d", ".dc.d": "<d"}
_STRING = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))")
_LETTERS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


class DataSections:
    """Each section becomes a buffer when an instruction first names one of its labels."""

    def __init__(self, code: Code, space: AddressSpace) -> None:
        self._code, self._space = code, space
        self._homes = {
            item.name: section
            for section in code.unit.sections.values()
            for item in section.contents
            if isinstance(item, Label)
        }
        self._addresses: dict[str, int] = {}
        self._slots: dict[str, int] = {}
        self._begun: set[Section] = set()  # a size in one may depend on its own labels

    def place_of(self, label: str, through_table: bool) -> int | None:
        """Return how far a label of data is from the start of the code.

        `through_table` asks for the slot of the global offset table that holds its address.
        """
        if (address := self._address(label)) is None:
            return None
        if through_table and label not in self._slots:
            slot = np.frombuffer(struct.pack("<Q", address), np.uint8)
            self._slots[label] = self._space.place(f"the address of `{label}`", slot).start
        return (self._slots[label] if through_table else address) - CODE

    def _address(self, label: str) -> int | None:
        if (section := self._homes.get(label)) and section not in self._begun:
            self._begun.add(section)
            try:
                self._load(section)
            except (ParseError, OverflowError) as error:
                message = f"uses `{label}`, whose section {section.name} cannot be loaded: {error}"
                raise UnsupportedError(message) from None
        return self._addresses.get(label)

    def _load(self, section: Section) -> None:
        """Place the labels before any byte is made, since a table may hold their addresses."""
        size, offsets, pieces = 0, {}, []
        for item in section.contents:
            if isinstance(item, Label):
                offsets[item.name] = size
            elif isinstance(item, Padding):
                padding = -size % item.boundary
                size += padding if item.most is None or padding <= item.most else 0
            else:
                pieces.append((size, item))
                size += self._size(item)
        if size > _MOST_BYTES:
            raise ParseError("it has over 1 GiB")
        octets: Array = np.zeros(max(size, 1), np.uint8)
        start = self._space.place(f"the section {section.name}", octets).start
        self._addresses |= {name: start + offset for name, offset in offsets.items()}
        for offset, item in pieces:
            data = b"".join(self._bytes(item))
            octets[offset : offset + len(data)] = np.frombuffer(data, np.uint8)
        self._space.regions[start].buffer.octets.flags.writeable = section.writable

    def _size(self, item: Data) -> int:
        if item.directive in DATA_WIDTHS:
            return DATA_WIDTHS[item.directive] * len(split_pieces(item.text)) if item.text else 0
        if repeated := self._repeated(item):
            return len(repeated[0]) * repeated[1]
        return sum(map(len, self._bytes(item)))

    def _repeated(self, item: Data) -> tuple[bytes, int] | None:
        """Return the unit and the count of a directive that repeats one value."""
        if item.directive not in (".fill", ".zero", ".space", ".skip"):
            return None
        times, *rest = map(self._number, split_pieces(item.text))
        if item.directive == ".fill":
            width, number = (*rest, *(1, 0)[len(rest) :])[:2]
            return struct.pack("<Q", number % 2**32)[: max(width, 0)], max(times, 0)
        return bytes([rest[0] % 256 if rest else 0]), max(times, 0)

    def _bytes(self, item: Data) -> Iterator[bytes]:
        """Yield a directive's bytes. One that only leaves zeros yields none."""
        directive, text = item.directive, item.text
        if width := DATA_WIDTHS.get(directive):
            for piece in split_pieces(text) if text else ():
                if directive in _FLOATS:
                    yield struct.pack(_FLOATS[directive], self._float(piece))
                else:
                    yield (self._number(piece) % (1 << 8 * width)).to_bytes(width, "little")
        elif repeated := self._repeated(item):
            yield repeated[0] * repeated[1] if any(repeated[0]) else b""
        elif directive in (".ascii", ".asciz", ".string"):
            for string in _STRING.findall(text):
                yield _ESCAPE.sub(_unescaped, string.encode(errors="surrogateescape"))
                yield b"" if directive == ".ascii" else b"\0"
        elif directive == ".incbin":
            yield item.octets
        else:
            raise ParseError(f"`{directive}` is not emulated")

    def _value(self, text: str) -> Value:
        def address(name: str) -> Value:
            if name in self._code.labels:
                return CODE + self._code.addresses[self._code.labels[name]]
            return self._address(name) or Name(name)

        return values.resolve(parse_expression(text, Symbols(self._code.unit.symbols)), address)

    def _number(self, text: str) -> int:
        if not isinstance(number := self._value(text), int):
            raise ParseError(f"`{text.strip()}` is not known")
        return number

    def _float(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise ParseError(f"`{text.strip()}` is not a decimal number") from None


def _unescaped(found: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = found.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) % 256])
