"""Def-use chains: which instructions last wrote a register, and which read what one writes.

They are worked out one register at a time, when asked for. An instruction that could not be read,
one that indexes registers and a call of unknown code are taken to read and write every register.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from itertools import islice
from operator import attrgetter, or_
from typing import NamedTuple

from asmlint.isa.registers import EXEC, SGPRS, VECTOR, VGPR0, members
from asmlint.isa.selectors import matches
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op
from asmlint.program.partial_exec import under_partial_exec
from asmlint.program.walls import under_indexing
from asmlint.syntax.cancellation import checkpoint
from asmlint.syntax.values import Register

LAUNCH = -1  # stands for the writer of what a register holds at the kernel's entry
_MOST_STEPS = 64
ARITHMETIC = "salu|valu !branch|setreg|mai|wmma|call|indirect|signal"


class Fate(NamedTuple):
    """What becomes of a value, over all paths."""

    uses: list[int]
    ends: list[int]  # the instructions that replace it


@once_per_kernel
def definitions_of(kernel: Kernel) -> Definitions:
    """Return a kernel's chains."""
    return Definitions(kernel)


def _opaque(kernel: Kernel) -> set[int]:
    unread = (op for op in kernel.distinct_ops if op.form is None or "indexes" in op.desc.tags)
    calls = (block.stop - 1 for block in kernel.blocks if block.exits_to_unknown)
    return {*kernel.indices_of(unread), *calls, *under_indexing(kernel)}


def _by_cell(ops: Iterable[tuple[int, Op]]) -> dict[int, list[Op]]:
    found = defaultdict[int, list[Op]](list)
    for registers, op in ops:
        for cell in members(registers):
            found[cell].append(op)
    return found


class Definitions:
    """The chains of one kernel. A register is known by its number, its *cell*."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.ops = kernel, kernel.code.ops
        self._partial, self.opaque = under_partial_exec(kernel), _opaque(kernel)
        self._holders: dict[int, list[Block]] = defaultdict(list)
        for block in kernel.blocks:
            self._holders[block.start].append(block)
        self._starts = sorted(self._holders)
        self._writers: dict[int, list[int]] = {}
        self._accesses: dict[int, list[int]] = {}
        self._at_start: dict[tuple[Block, int], frozenset[int]] = {}
        self._fates: dict[tuple[int, int], Fate] = {}

    @cached_property
    def _places(self) -> dict[Op, list[int]]:
        found, ops = defaultdict[Op, list[int]](list), self.ops
        for index in self.kernel.indices:
            found[ops[index]].append(index)
        return found

    @cached_property
    def _by_write(self) -> dict[int, list[Op]]:
        return _by_cell((op.writes, op) for op in self._places)

    @cached_property
    def _by_read(self) -> dict[int, list[Op]]:
        return _by_cell((op.reads, op) for op in self._places)

    @cached_property
    def _in_block(self) -> dict[Block, tuple[int, int]]:
        """The registers that each block may write, and those that it may read or write."""
        found = {}
        for block in self.kernel.blocks:
            ops = self.ops[block.start : block.stop]
            written = reduce(or_, map(attrgetter("writes"), ops))
            found[block] = written, reduce(or_, map(attrgetter("reads"), ops), written)
        for index in self.opaque:
            found.update(dict.fromkeys(self.blocks_at(index), (-1, -1)))
        return found

    def places(self, ops: Iterable[Op]) -> list[int]:
        """Return where some instructions are, in order."""
        return sorted([index for op in ops for index in self._places[op]])

    def where(self, selector: str) -> list[int]:
        """Return the instructions that a selector names, in order."""
        return self.places(self.kernel.ops_where(selector))

    def blocks_at(self, index: int) -> list[Block]:
        """Return the blocks that hold an instruction: in a subroutine, one for each call."""
        return self._holders[self._starts[bisect_right(self._starts, index) - 1]]

    def writers(self, cell: int) -> list[int]:
        """Return all that write a register, in order."""
        if cell not in self._writers:
            own = self.places(self._by_write[cell])
            self._writers[cell] = sorted({*own, *self.opaque}) if self.opaque else own
        return self._writers[cell]

    def writer_in(self, cell: int, start: int, stop: int) -> int | None:
        """Return the last instruction of a stretch that writes a register."""
        writers = self.writers(cell)
        at = bisect_left(writers, stop)
        return writers[at - 1] if at and writers[at - 1] >= start else None

    def are_kept(self, registers: int, start: int, stop: int) -> bool:
        """Say whether nothing in a stretch writes any of some registers."""
        return all(self.writer_in(cell, start, stop) is None for cell in members(registers))

    def reaching(self, index: int, cell: int) -> frozenset[int]:
        """Return the last writers of a register on the paths to an instruction."""
        first, *others = self.blocks_at(index)
        if (writer := self.writer_in(cell, first.start, index)) is not None:
            return frozenset((writer,))
        found = self._entering(first, cell)
        return found.union(*(self._entering(one, cell) for one in others)) if others else found

    def only(self, index: int, cell: int) -> int | None:
        """Return the instruction that gives a register its value on every path, if one does."""
        found = self.reaching(index, cell)
        return min(found) if len(found) == 1 and self.is_plain(min(found)) else None

    def is_plain(self, writer: int) -> bool:
        """Say whether a writer is an instruction whose effect is known."""
        return writer != LAUNCH and writer not in self.opaque

    def _entering(self, start: Block, cell: int) -> frozenset[int]:
        if (start, cell) not in self._at_start:
            checkpoint()
            found, work, seen, in_block = set[int](), [start], {start}, self._in_block
            for block in work:
                if block.is_entry:
                    found.add(LAUNCH)
                for before in block.predecessors:
                    if in_block[before][0] >> cell & 1:
                        writers = self.writers(cell)
                        found.add(writers[bisect_left(writers, before.stop) - 1])
                    elif (before, cell) in self._at_start:
                        found |= self._at_start[before, cell]
                    elif before not in seen:
                        seen.add(before)
                        work.append(before)
            self._at_start[start, cell] = frozenset(found)
        return self._at_start[start, cell]

    def fate(self, index: int, cell: int) -> Fate:
        """Follow what a register holds just after an instruction, or at the launch."""
        if (index, cell) not in self._fates:
            checkpoint()
            uses, ends, seen = set[int](), set[int](), set[Block]()
            firsts = self.kernel.entries if index == LAUNCH else self.blocks_at(index)
            work = [(block, max(index + 1, block.start)) for block in firsts]
            for block, start in work:
                is_there = self._in_block[block][1] >> cell & 1
                if is_there and (end := self._follow(cell, start, block.stop, uses)) is not None:
                    ends.add(end)
                    continue
                for after in block.successors:
                    if after not in seen:
                        seen.add(after)
                        work.append((after, after.start))
            self._fates[index, cell] = Fate(sorted(uses), sorted(ends))
        return self._fates[index, cell]

    def direct_uses(self, index: int, cell: int) -> list[int]:
        """Return the uses that come past no write, not even one that may leave some lanes alone.

        Only these can count against the code. The others most often take the later value.
        """
        return [at for at in self.fate(index, cell).uses if index in self.reaching(at, cell)]

    def next_reads(self, index: int, cell: int) -> set[int]:
        """Return the first use, on each path, of what a register holds after an instruction."""
        checkpoint()
        found, seen = set[int](), set[Block]()
        work = [(block, index + 1) for block in self.blocks_at(index)]
        for block, start in work:
            end = self._follow(cell, start, block.stop, uses := set[int]())
            if uses:
                found.add(min(uses))
            elif end is None:
                work += ((after, after.start) for after in block.successors if after not in seen)
                seen.update(block.successors)
        return found

    def _follow(self, cell: int, start: int, stop: int, uses: set[int]) -> int | None:
        """Add the uses of a register in a stretch, up to what replaces it. Return that."""
        bit = 1 << cell
        if cell not in self._accesses:
            own = self.places({*self._by_read[cell], *self._by_write[cell]})
            self._accesses[cell] = sorted({*own, *self.opaque}) if self.opaque else own
        accesses = self._accesses[cell]
        for at in range(bisect_left(accesses, start), bisect_left(accesses, stop)):
            op = self.ops[index := accesses[at]]
            if op.reads & bit or index in self.opaque:
                uses.add(index)
            if op.replaces & bit and not (cell >= VGPR0 and index in self._partial):
                return index
        return None

    def matters(self, index: int, cell: int) -> bool:
        """Say whether a value, or anything computed from it, may reach more than arithmetic."""
        work, seen = [(index, cell)], {index}
        for step in work:
            for use in (use for use in self.fate(*step).uses if use not in seen):
                op = self.ops[use]
                if use in self.opaque or not matches(ARITHMETIC, op.desc.tags) or op.writes & EXEC:
                    return True
                seen.add(use)
                work += ((use, written) for written in members(op.writes))
            if len(work) > _MOST_STEPS:
                return True
        return False

    def writing_half(self, index: int, cell: int) -> Op:
        """Return an instruction, or of a dual one the half that writes a register."""
        op = self.ops[index]
        return next((half for half in op.pair if half.writes >> cell & 1), op)


def first_cell(op: Op, names: str) -> int | None:
    """Return the first register of the first of some operands that has one."""
    operands = (op.operands.get(name) for name in names.split())
    return next((one.first for one in operands if isinstance(one, Register) and one.count), None)


def last_writers(kernel: Kernel, index: int, registers: int) -> tuple[dict[int, int], int]:
    """Return each with the registers that it wrote, and those that some path leaves unwritten."""
    chains, writers = definitions_of(kernel), defaultdict[int, int](int)
    for cell in members(registers):
        for writer in chains.reaching(index, cell):
            writers[writer] |= 1 << cell
    unwritten = writers.pop(LAUNCH, 0)
    return dict(writers), unwritten


def scalar_inputs(kernel: Kernel, index: int, registers: int) -> int:
    """Return SGPRs, loaded or given at launch, from which some registers were computed.

    This is for advice: a long computation is followed only so far.
    """
    found, work, seen = 0, [(index, registers)], {index}
    for at, wanted in islice(work, _MOST_STEPS):
        writers, unwritten = last_writers(kernel, at, wanted)
        found |= unwritten
        for writer, written in writers.items():
            op = kernel.code.ops[writer]
            if "smem" in op.desc.tags:
                found |= written
            elif writer not in seen and not op.desc.tags.isdisjoint(("salu", "valu")):
                seen.add(writer)
                work.append((writer, op.reads & (SGPRS | VECTOR)))
    return found & SGPRS
