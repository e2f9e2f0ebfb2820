"""Which argument, or other loaded value, each address starts from.

A pointer is followed back through copies, additions, masks and selects, one half at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from asmlint.analysis.dataflow.constants import Constants
from asmlint.isa.abi import launch
from asmlint.isa.constants import signed
from asmlint.program.definitions import LAUNCH, Definitions, definitions_of, first_cell
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

ARGUMENTS = -2  # as a word's source: the kernel's arguments
GLOBAL_ACCESS = "load|store smem|global|flat|mubuf|mtbuf !cache_control"
_LONGEST_CHAIN = 64  # of copies and steps from the pointer to the arguments


class Word(NamedTuple):
    """32 bits that a kernel is given: by a load, as an argument, or in a register at launch."""

    source: int  # the load, `ARGUMENTS` or `LAUNCH`
    offset: int  # in bytes; at launch, four times the register's number

    @property
    def next(self) -> Word:
        """The word after it."""
        return Word(self.source, self.offset + 4)


UNTRACED = Word(-3, 0)  # the result of something that a pointer may have gone through
Words = frozenset[Word]
Definition = tuple[int, int]  # a writer and its register


def base_cell(op: Op) -> int | None:
    """Return the first register of the 64-bit pointer or the descriptor that an access uses."""
    if (scalar := first_cell(op, "sbase srsrc saddr")) is not None:
        return scalar
    address = op.operands.get("vaddr")
    return address.first if isinstance(address, Register) and address.count == 2 else None


def copied_cell(op: Op, cell: int) -> int | None:
    """Return the register that an instruction copies to another, if that is all that it does."""
    source, tags = op.operands.get("src0"), op.desc.tags
    if "copies" in tags and isinstance(source, Register) and tags.isdisjoint(("dpp", "sdwa")):
        return source.first + cell - (first_cell(op, "vdst sdst") or 0) if source.count else None
    return None


def carried_cells(op: Op, cell: int) -> list[int] | None:
    """Return the registers whose pointer a result would still be, or None if that is not known."""
    tags, result = op.desc.tags, op.operands.get("vdst") or op.operands.get("sdst")
    if not isinstance(result, Register) or not result.mask >> cell & 1:
        return None
    if "multiplies_and_adds" in tags:
        names = ["src2"]
    elif "shifts_and_adds" in tags:
        names = ["src2", *["src0"] * (op.operands.get("src1") == 0)]
    elif "keeps_pointer" in tags or "copies" in tags:
        names = ["src0", "src1", "sdst" if "simm16" in op.operands else "src2"]
        names = names[:2] if "takes_mask" in tags else names
    else:
        return [] if "scales" in tags or "short_move" in tags else None
    half, sources = cell - result.first, map(op.operands.get, names)
    return [one.first + half for one in sources if isinstance(one, Register) and half < one.count]


class Pointers:
    """Traces the addresses of one kernel."""

    def __init__(self, chains: Definitions) -> None:
        self.chains, self.constants, self._ops = chains, Constants(chains), chains.ops
        self._fields = chains.kernel.descriptor
        self._words: dict[Definition, Words] = {}
        self._distinct: dict[Words, Words] = {}  # each step of a pointer has the same
        self._offsets: dict[int, int | None] = {}

    @cached_property
    def bases(self) -> dict[tuple[int, frozenset[int], frozenset[int]], int]:
        """The first access for each base register with each choice of writers of its halves."""
        found: dict[tuple[int, frozenset[int], frozenset[int]], int] = {}
        reaching = self.chains.reaching
        for index in self.chains.where(GLOBAL_ACCESS):
            if (cell := base_cell(self._ops[index])) is not None:
                found.setdefault((cell, reaching(index, cell), reaching(index, cell + 1)), index)
        return found

    def of_access(self, index: int) -> list[Word]:
        """Return the lower words of the 64-bit values that an access's base may start from."""
        if (cell := base_cell(self._ops[index])) is None:
            return []
        upper = self.before(index, cell + 1)
        return sorted(word for word in self.before(index, cell) if word.next in upper)

    def before(self, index: int, cell: int) -> Words:
        """Return the words that a register may be, with something added, at an instruction."""
        writers = self.chains.reaching(index, cell)
        return frozenset().union(*(self.written(writer, cell) for writer in writers))

    def written(self, writer: int, cell: int) -> Words:
        """Return the same for what one writer leaves."""
        if (writer, cell) not in self._words:
            found, work = set[Word](), [(writer, cell)]
            seen = set(work)
            for step in work:
                if step in self._words:
                    found |= self._words[step]
                elif (word := self.given(*step)) is not None:
                    found.add(word)
                else:
                    work += (one for one in self.sources(*step) if one not in seen)
                    seen.update(work[len(seen) :])
            words = frozenset(found)
            self._words[writer, cell] = self._distinct.setdefault(words, words)
        return self._words[writer, cell]

    def sources(self, writer: int, cell: int) -> Iterator[Definition]:
        """Yield the definitions whose pointer a result would still be."""
        for source in carried_cells(self.chains.writing_half(writer, cell), cell) or ():
            yield from ((one, source) for one in self.chains.reaching(writer, source))

    def given(self, writer: int, cell: int) -> Word | None:
        """Return the word that a definition is, unless it is computed from others."""
        if writer == LAUNCH:
            offset = launch.preloaded_offset(self._fields, cell)
            return Word(LAUNCH, 4 * cell) if offset is None else Word(ARGUMENTS, offset)
        op = self.chains.writing_half(writer, cell)
        if writer in self.chains.opaque:
            return UNTRACED
        if "scalar_load" not in op.desc.tags:
            return UNTRACED if carried_cells(op, cell) is None else None
        within, offset = 4 * (cell - (first_cell(op, "sdst") or 0)), self.argument_offset(writer)
        return Word(writer, within) if offset is None else Word(ARGUMENTS, offset + within)

    def argument_offset(self, load: int) -> int | None:
        """Return where in the arguments a scalar load starts, if it is sure to read them."""
        if load not in self._offsets:
            cell, offset = self.launch_pointer(load)
            is_arguments = cell == launch.user_sgpr(self._fields, launch.ARGUMENT_POINTER)
            self._offsets[load] = offset if is_arguments and cell is not None else None
        return self._offsets[load]

    def launch_pointer(self, load: int) -> tuple[int | None, int | None]:
        """Return the register at launch that a scalar load counts from, and how many bytes."""
        op, chains = self._ops[load], self.chains
        named = (name for name in ("offset", "soffset") if name in op.operands)
        steps = [op.number("offset"), *(self.constants.operand(load, name) for name in named)]
        index, cell = load, first_cell(op, "sbase")
        for _ in range(_LONGEST_CHAIN):
            if cell is None or len(writers := chains.reaching(index, cell)) != 1:
                break
            if (index := min(writers)) == LAUNCH:
                return cell, None if None in steps else sum(signed(one or 0) for one in steps)
            step = self._ops[index]
            if "scalar_add" in step.desc.tags and "src1" in step.operands:
                steps.append(self.constants.operand(index, "src1"))
                cell = first_cell(step, "src0")
            else:
                cell = copied_cell(step, cell) if chains.is_plain(index) else None
        return None, None

    def root(self, writer: int, cell: int) -> Definition:
        """Return the definition that another is a copy of, or else itself."""
        for _ in range(_LONGEST_CHAIN):
            is_plain = self.chains.is_plain(writer)
            source = copied_cell(self.chains.writing_half(writer, cell), cell) if is_plain else None
            if source is None or len(writers := self.chains.reaching(writer, source)) != 1:
                break
            writer, cell = min(writers), source
        return writer, cell


@once_per_kernel
def pointers_of(kernel: Kernel) -> Pointers:
    """Return a kernel's def-use chains, with the constants and pointers that they give."""
    return Pointers(definitions_of(kernel))
