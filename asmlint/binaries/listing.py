"""Write a part of a code object as assembly."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import yaml

from asmlint.binaries.code_objects import DataSection, Function
from asmlint.binaries.decoding import UPPER_HALF, Body, Instructions, Reference, decode, ends_flow
from asmlint.binaries.parts import FunctionCode, Part
from asmlint.isa.abi.launch import KERNEL_ALIGNMENT
from asmlint.syntax.host import Decoded, Host

_UNFILLED = re.compile(r"lit(?:64)?\(0x0\)|(?<= )0(?:x0)?(?=,| |$)")
_BYTES_A_LINE = 256
_NOT_PLAIN = re.compile(r"[^ -~]|;|//|/\*")


class Listing(NamedTuple):
    """Assembly, and for each of its lines the function and address that it is about."""

    lines: list[str]
    places: list[tuple[Function | None, int | None]]

    @property
    def text(self) -> str:
        """The lines, each with its newline."""
        return "\n".join(self.lines) + "\n"

    @property
    def instructions(self) -> int:
        """How many lines are instructions or data."""
        pairs = zip(self.lines, self.places, strict=True)
        return sum(line[0] == "\t" for line, (_, address) in pairs if address is not None)


def listing_of(part: Part, host: Host) -> Listing:
    """Disassemble a part. Raise ToolError if that cannot be done."""
    bodies = [Body(one.function.address, one.code, one.function.labels) for one in part.pieces]
    return _Writer(part, decode(bodies, part.subtarget, host)).listing


class _Writer:
    def __init__(self, part: Part, decoded: list[Instructions]) -> None:
        self.listing, self._part = Listing([], []), part
        self._labels = self._name_places(decoded)
        self._add(None, [f'\t.amdgcn_target "amdgcn-amd-amdhsa--{part.target}"'])
        if part.version:
            self._add(None, [f"\t.amdhsa_code_object_version {part.version}"])
        if len(part.subtarget.wave_sizes) > 1 and not any(one.directives for one in part.pieces):
            self._add(None, [f"; asmlint: wave-size={part.wave_size}"])
        section = "\t.text"
        self._add(None, [section])
        following = [*(one.function.address for one in part.pieces[1:]), None]
        for piece, own, after in zip(part.pieces, decoded, following, strict=True):
            self._function(piece, own, section)
            if own.runs_on and after not in (None, piece.runs_into):
                section = f'\t.section .text.{after:x},"ax",@progbits'
                self._add(None, [section])
        for number, data in enumerate(part.data):
            self._add(None, self._data_section(number, data))
        self._add(None, self._metadata())

    def _add(self, function: Function | None, lines: Iterable[str], at: int | None = None) -> None:
        for line in lines:
            self.listing.lines.append(line)
            self.listing.places.append((function, at))

    def _name_places(self, decoded: list[Instructions]) -> dict[int, list[str]]:
        """Give a label to each place that has a symbol, or that an instruction names."""
        part, labels = self._part, dict[int, list[str]]()
        references = (one.target for own in decoded for one in own.references.values())
        wanted = {part.pointers.get(target, target) for target in references}
        wanted.update(fixup.address for fixup in part.fixups.values() if fixup.address is not None)
        for piece, own in zip(part.pieces, decoded, strict=True):
            function = piece.function
            ending = f".copy{part.number}" if piece.is_copy else ""
            labels[function.address] = [function.label + ending]
            for address, name in function.labels.items():
                labels.setdefault(address, []).append(name + ending)
            for one in own.decoded:
                if one.offset in wanted and one.offset not in labels:
                    labels[one.offset] = [f".L{one.offset:x}{ending}"]
        labels |= {place: [f".Ldata{place:x}"] for place in wanted if self._is_data(place)}
        return labels

    def _is_data(self, address: int) -> bool:
        return any(address in section.places for section in self._part.data)

    def _data_section(self, number: int, section: DataSection) -> Iterator[str]:
        """Write a section out if the code names a place in it."""
        if not (named := sorted(place for place in self._labels if place in section.places)):
            return
        is_first = all(one.name != section.name for one in self._part.data[:number])
        name = section.name if is_first else f"{section.name}.{number}"
        yield f'\t.section {name},"{"aw" if section.writable else "a"}"'
        yield "\t.p2align 8"
        if section.has_addresses:  # a run that uses the section stops at this
            yield "\t.quad address_filled_in_by_the_loader"
        first, last = section.places.start, section.places.stop
        for start, stop in pairwise(sorted({first, *named, last})):
            yield from (f"{label}:" for label in self._labels.get(start, ()))
            if not section.octets:
                yield f"\t.zero {stop - start}"
                continue
            for at in range(start - first, stop - first, _BYTES_A_LINE):
                octets = section.octets[at : min(at + _BYTES_A_LINE, stop - first)]
                yield '\t.ascii "\\x' + octets.hex(" ").replace(" ", "\\x") + '"'

    def _function(self, piece: FunctionCode, own: Instructions, section: str) -> None:
        function = piece.function
        name, *others = self._labels[function.address]
        if function.symbol:
            is_aligned = function.descriptor and function.address % KERNEL_ALIGNMENT == 0
            alignment = f"\t.p2align {8 if is_aligned else 2}"
            self._add(function, (f"\t.globl {name}", alignment, f"\t.type {name},@function"))
        self._add(function, (f"{label}:" for label in (name, *others)), function.address)
        data = set(self._data(piece, own.decoded))
        for one in own.decoded:
            if one.offset != function.address and one.offset in self._labels:
                self._add(function, (f"{n}:" for n in self._labels[one.offset]), one.offset)
            if one.text and one.offset not in data:
                text = self._symbolic(one, own.references.get(one.offset))
            else:
                text = _as_data(piece.code[one.offset - function.address :][: one.size])
            self._add(function, [f"\t{text}"], one.offset)
        if piece.directives:
            self._add(function, ("\t.rodata", "\t.p2align 6", f".amdhsa_kernel {name}"))
            self._add(function, (f"\t.amdhsa_{k} {v}" for k, v in piece.directives.items()))
            self._add(function, (".end_amdhsa_kernel", section))

    def _data(self, piece: FunctionCode, decoded: list[Decoded]) -> Iterator[int]:
        """Yield the places that nothing is seen to reach, where the words do not look like code.

        They are written as data, which is decoded after all if a computed jump does lead there.
        """
        run: list[Decoded] = []
        unreached = False
        for one in (*decoded, None):
            if one is None or one.offset in self._labels:
                starts = (each.offset - piece.function.address for each in run)
                if not all(each.text for each in run) or any(
                    piece.code[start : start + 4] == bytes(4) for start in starts
                ):
                    yield from (each.offset for each in run)
                run, unreached = [], False
            if one and unreached:
                run.append(one)
            elif one:
                unreached = ends_flow(one)

    def _symbolic(self, one: Decoded, reference: Reference | None) -> str:
        """Return an instruction with a label in place of each distance and relocation."""
        part, head = self._part, one.text.rpartition(" ")[0]
        places = range(one.offset, one.offset + one.size, 4) if part.fixups else ()
        if fixup := next((part.fixups[at] for at in places if at in part.fixups), None):
            known = self._labels.get(-1 if fixup.address is None else fixup.address)
            operand = _operand(known[0] if known else fixup.symbol, fixup.suffix, fixup.addend)
            if reference:
                return f"{head} {operand}"
            fields = sorted(_UNFILLED.finditer(one.text), key=lambda found: "lit" in found[0])
            start, end = fields[-1].span() if fields else (0, 0)
            return one.text[:start] + operand + one.text[end:] if fields else one.text
        if not reference:
            return one.text
        target, suffix, addend = reference
        if suffix and target in part.pointers:
            target, suffix = part.pointers[target], suffix.replace("rel", "gotpcrel", 1)
            suffix = suffix.removesuffix("64")
        # Functions keep their order, so the upper half of a distance between them stays right.
        is_kept = reference.suffix == UPPER_HALF and not self._is_data(target)
        if is_kept or target not in self._labels:
            return one.text
        return f"{head} {_operand(self._labels[target][0], suffix, addend)}"

    def _metadata(self) -> list[str]:
        kernels = [
            {**piece.metadata, ".symbol": f"{self._labels[piece.function.address][0]}.kd"}
            for piece in self._part.pieces
            if piece.metadata
        ]
        if not kernels:
            return []
        dumper = yaml.CSafeDumper if yaml.__with_libyaml__ else yaml.SafeDumper
        document = {"amdhsa.kernels": _plain(kernels), "amdhsa.version": [1, 2]}
        text = yaml.dump(document, None, dumper, default_flow_style=None, width=1 << 20)
        return ["\t.amdgpu_metadata", "---", *text.splitlines(), "...", "\t.end_amdgpu_metadata"]


def _operand(label: str, suffix: str, addend: int) -> str:
    return f"{label}{suffix}{addend:+}" if addend else label + suffix


def _as_data(code: bytes) -> str:
    if len(code) % 4:
        return ".byte " + ", ".join(f"{byte:#04x}" for byte in code)
    words = (int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code), 4))
    return ".long " + ", ".join(f"{word:#010x}" for word in words)


def _plain(value: object) -> object:
    """Keep the strings in metadata from ending its block, or from starting a comment."""
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    return value if isinstance(value, int) else _NOT_PLAIN.sub("?", str(value))
