"""Decode functions, and find the instructions in them that name other code."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from asmlint.isa import spellings
from asmlint.isa.constants import signed
from asmlint.isa.encodings import LONGEST_INSTRUCTION, S_NOP
from asmlint.isa.subtargets import Subtarget
from asmlint.syntax.host import Decoded, Host

_SEPARATOR = S_NOP * (LONGEST_INSTRUCTION // 4)
UPPER_HALF = "@rel32@hi"
_ADDRESS_SEQUENCE = 8  # instructions from `s_getpc_b64` to the addition, at most


class Body(NamedTuple):
    """A function's machine code."""

    address: int
    code: bytes
    labels: Mapping[int, str]  # by address; an instruction starts at each


class Reference(NamedTuple):
    """An address that an instruction encodes as a distance."""

    target: int
    suffix: str = ""  # nothing for a branch; `@rel32@lo`, `@rel32@hi` or `@rel64` for an addition
    addend: int = 0


class Instructions(NamedTuple):
    """A function, decoded. Each `offset` is an address."""

    decoded: list[Decoded]
    references: dict[int, Reference]  # by the address of the instruction

    @property
    def runs_on(self) -> bool:
        """Whether control can pass beyond the last instruction."""
        return not (self.decoded and ends_flow(self.decoded[-1]))


def ends_flow(one: Decoded) -> bool:
    """Say whether control never goes from an instruction to the next."""
    return bool(spellings.ENDS_FLOW.match(one.text))


def decode(bodies: Sequence[Body], subtarget: Subtarget, host: Host) -> list[Instructions]:
    """Decode some functions. Data in the code cannot swallow an instruction with a label."""
    cuts = [set(body.labels) for body in bodies]
    found = _decode(bodies, cuts, subtarget, host)
    missed = False
    for body, own, (decoded, references) in zip(bodies, cuts, found, strict=True):
        inside = range(body.address, body.address + len(body.code), 4)
        targets = {one.target for one in references.values() if not one.suffix}
        if hidden := {at for at in targets if at in inside} - {one.offset for one in decoded}:
            own |= hidden
            missed = True
    return _decode(bodies, cuts, subtarget, host) if missed else found


def _decode(
    bodies: Sequence[Body], cuts: list[set[int]], subtarget: Subtarget, host: Host
) -> list[Instructions]:
    runs = [
        (number, start, body.code[start - body.address : stop - body.address])
        for number, (body, own) in enumerate(zip(bodies, cuts, strict=True))
        for start, stop in pairwise(sorted({body.address, *own, body.address + len(body.code)}))
    ]
    joined = b"".join(code + bytes(-len(code) % 4) + _SEPARATOR for _, _, code in runs)
    every = iter(host.disassemble(subtarget, joined))
    decoded: list[list[Decoded]] = [[] for _ in bodies]
    place, one = 0, next(every, None)
    for number, address, code in runs:
        while one and (offset := one.offset - place) < len(code):
            if offset >= 0:
                size = min(one.size, len(code) - offset)
                decoded[number].append(
                    Decoded(address + offset, size, one.text if size == one.size else "")
                )
            one = next(every, None)
        place += len(code) + -len(code) % 4 + len(_SEPARATOR)
    return [
        Instructions(own, dict(_references(body, own)))
        for body, own in zip(bodies, decoded, strict=True)
    ]


def _references(body: Body, decoded: list[Decoded]) -> Iterator[tuple[int, Reference]]:
    def field(one: Decoded, start: int, stop: int) -> int:
        data = body.code[one.offset - body.address + start : one.offset - body.address + stop]
        return signed(int.from_bytes(data, "little"), 8 * len(data))

    for index, one in enumerate(decoded):
        if spellings.BRANCH.match(one.text):
            yield one.offset, Reference(one.offset + 4 + 4 * field(one, 0, 2))
        elif counter := spellings.GET_PC.match(one.text):
            for later in decoded[index + 1 : index + _ADDRESS_SEQUENCE]:
                if (add := spellings.ADD_TO_ITSELF.match(later.text)) and counter[1] == (
                    add[1] or add[2]
                ):
                    if later.size > 4:
                        target = one.offset + 4 + field(later, 4, later.size)
                        suffix = "@rel32@lo" if add[1] else "@rel64"
                        yield later.offset, Reference(target, suffix, later.offset - one.offset)
                        if add[1] and (upper := _carry_after(later, decoded, int(add[1]) + 1)):
                            addend = upper.offset - one.offset
                            yield upper.offset, Reference(target, UPPER_HALF, addend)
                    break


def _carry_after(lower: Decoded, decoded: list[Decoded], register: int) -> Decoded | None:
    """Return the addition of a distance's upper half, if that is a literal."""
    first = bisect_right(decoded, lower.offset, key=attrgetter("offset"))
    for one in decoded[first : first + _ADDRESS_SEQUENCE]:
        if (add := spellings.ADD_CARRY_TO_ITSELF.match(one.text)) and int(add[1]) == register:
            return one if one.size > 4 else None
    return None
