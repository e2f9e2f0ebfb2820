"""What each instruction reads, writes and accepts, according to LLVM 22.

The data is in instructions.txt, whose format docs/internals/instruction-table.md describes. Its
lines are sorted by key, so a lookup is a binary search and only the rows that are asked for get
parsed.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import NamedTuple

from asmlint.isa import later

_SUFFIXES = ("_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa")


class Slot(NamedTuple):
    """One operand of a form, in written order."""

    name: str
    reads: bool
    writes: bool
    accepts: frozenset[str]  # of: v a s vcc inline literal imm label off word
    widths: tuple[int, ...]  # in dwords; empty for lane masks and for what is not a register
    bits: int  # size of the value type, which decides the inline constants
    optional: bool
    source_modifiers: frozenset[str] = frozenset()  # of: neg abs sext
    vgpr_limit: int = 0  # if not 0, only VGPRs below this number fit the encoding
    specials: frozenset[str] = frozenset()  # of: half null m0 exec vcc flag aperture lds_direct


class Form(NamedTuple):
    """One encoding of an instruction, with one list of operands."""

    opcode: str  # as the disassembler prints it, without an encoding suffix
    encoding: str  # e32 e64 dpp dpp8 e64_dpp e64_dpp8 sdwa vopd, or empty if there is no choice
    size: int  # in bytes, without an optional literal
    traits: frozenset[str]
    slots: tuple[Slot, ...]
    implicit_reads: tuple[str, ...]
    implicit_writes: tuple[str, ...]
    passes: int
    modifiers: frozenset[str]
    requires: frozenset[str]  # unless empty, one of these modifiers must be written
    values: frozenset[str] = frozenset()  # see `allowed`


@cache
def forms(subtarget: str, mnemonic: str) -> tuple[Form, ...]:
    """Return the forms of a lower-case mnemonic, in the order in which to try them.

    An encoding suffix narrows the choice. The result is empty if the processor is unknown or
    lacks the instruction.
    """
    group = _groups().get(subtarget)
    if group is None or not mnemonic.isidentifier():
        return ()
    suffix = next((suffix for suffix in _SUFFIXES if mnemonic.endswith(suffix)), "")
    name = mnemonic.removesuffix(suffix)
    rows = [row for row in _rows(name) if group in row[0]]
    if rows and rows[0][1] == "alias":
        name = rows[0][2]
        rows = [row for row in _rows(name) if group in row[0] and row[1] != "alias"]
    return tuple(_form(name, row) for row in rows if (suffix or "bare") in _words(row[1]))


@cache
def mnemonics(subtarget: str) -> list[str]:
    """Return a processor's mnemonics and aliases, sorted and without encoding suffixes."""
    group = _groups().get(subtarget)
    if group is None:
        return []
    rows = (line.split("\t", 2) for line in _table().decode().splitlines() if line[0].isalpha())
    return list(dict.fromkeys(name for name, groups, _ in rows if group in groups))


@cache
def modifiers_of(mnemonic: str) -> frozenset[str]:
    """Return the modifiers that a mnemonic takes on any processor."""
    return frozenset().union(*(f.modifiers for name in _groups() for f in forms(name, mnemonic)))


@cache
def allowed(values: frozenset[str]) -> dict[str, range | frozenset[int | str]]:
    """Return what a form's `values` say each modifier or immediate operand can be.

    For a list of bits, such as `op_sel`, they are the places that can hold a 1.
    """
    found: dict[str, range | frozenset[int | str]] = {}
    for name, _, value in (word.partition("=") for word in sorted(values)):
        low, is_range, high = value.partition("..")
        if is_range:
            found[name] = range(int(low), int(high) + 1)
        else:
            found[name] = frozenset((*found.get(name, ()), int(low) if low.isdigit() else low))
    return found


@cache
def names(subtarget: str, category: str) -> frozenset[str]:
    """Return a processor's names of one sort: register, hwreg, message, format or export."""
    rows = (row for row in _rows(f"%{category}") if _groups()[subtarget] in row[0])
    return _words(next(rows)[1]).union(later.NAMES.get((subtarget, category), ()))


def is_mnemonic(name: str) -> bool:
    """Say whether any subtarget has a mnemonic."""
    return bool(_rows(name))


@cache
def traits() -> frozenset[str]:
    """Return every trait that some form has."""
    rows = re.findall(rb"\n\$t\.\w+\t(.*)", _shared_rows())
    return frozenset(b" ".join(rows).decode().split())


@cache
def operand_names() -> frozenset[str]:
    """Return the name of every operand that some form has."""
    return frozenset(name.decode() for name in re.findall(rb"\n\$(\w\w+)\.", _shared_rows()))


def subtargets_with(mnemonic: str) -> list[str]:
    """Return the processors that have a mnemonic."""
    return [subtarget for subtarget in _groups() if forms(subtarget, mnemonic)]


def subtargets() -> list[str]:
    """Return every processor in the table, oldest first, then the generic ones."""
    return list(_groups())


@cache
def _table() -> bytes:
    return Path(__file__).with_suffix(".txt").read_bytes()


def _shared_rows() -> bytes:
    """Return the lines whose keys start with `$`, which come first in the table."""
    table = _table()
    return table[: table.index(b"\n%")]


def _rows(key: str) -> list[list[str]]:
    """Return the remaining fields of every line whose first field is `key`."""
    table = _table()
    prefix = f"\n{key}\t".encode(errors="replace")

    def next_line_start(offset: int) -> bytes:
        start = table.find(b"\n", offset)
        return table[start : start + len(prefix)]

    # The search leaves out the last line, which no line follows.
    offsets = range(table.rfind(b"\n", 0, -1) + 1)
    at = table.find(b"\n", bisect_left(offsets, prefix, key=next_line_start))
    rows = []
    while table.startswith(prefix, at):
        start, at = at + len(prefix), table.find(b"\n", at + 1)
        rows.append(table[start:at].decode().rstrip("\r").split("\t"))
    return rows


@cache
def _groups() -> dict[str, str]:
    """Map each processor to the letter of its instruction set."""
    return {row[0]: row[1] for row in _rows("%processor")}


@cache
def _words(reference: str) -> frozenset[str]:
    return frozenset(_rows("$" + reference)[0][0].split()) if reference else frozenset()


@cache
def _slot(reference: str) -> Slot:
    ((role, accepts, widths, bits, source_modifiers, vgpr_limit, specials),) = _rows(
        "$" + reference
    )
    return Slot(
        name=reference.partition(".")[0],
        reads="r" in role,
        writes="w" in role,
        accepts=frozenset(accepts.split()),
        widths=tuple(map(int, widths.split())),
        bits=int(bits),
        optional="?" in role,
        source_modifiers=frozenset(source_modifiers.split()),
        vgpr_limit=int(vgpr_limit),
        specials=frozenset(specials.split()),
    )


def _form(name: str, row: list[str]) -> Form:
    opcode, encoding, traits, slots, reads, writes = row[2:8]
    modifiers, requires, values, passes, size = row[8:]
    return Form(
        opcode=opcode or name,
        encoding=encoding,
        size=int(size),
        traits=_words(traits),
        slots=tuple(map(_slot, slots.split())),
        implicit_reads=tuple(reads.split()),
        implicit_writes=tuple(writes.split()),
        passes=int(passes or 0),
        modifiers=_words(modifiers),
        requires=_words(requires),
        values=_words(values),
    )
