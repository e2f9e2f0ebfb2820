"""Where the offset into an argument has only 32 or 24 bits, and what size that allows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.dataflow.pointers import (
    ARGUMENTS,
    GLOBAL_ACCESS,
    Definition,
    Pointers,
    Word,
    base_cell,
)
from asmlint.analysis.dataflow.products import factors
from asmlint.isa.registers import EXEC, VGPR0, members
from asmlint.program.definitions import LAUNCH, first_cell
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

_WHOLE = 1 << 32
_PRODUCTS = frozenset(("low_product",))
_SHIFTS = frozenset(("shifts_left", "shifts_and_adds"))
_FOLLOWED = _PRODUCTS | _SHIFTS | {"copies", "keeps_pointer", "multiplies_and_adds"}


class Step(NamedTuple):
    """An instruction at which the offset into an argument can wrap."""

    at: int
    argument: int  # its place in the arguments
    bits: int  # of a product's factors, or of the result
    limit: int | None  # the offset in bytes at which it does, if the text tells
    is_access: bool = False  # the access itself takes an offset of 32 bits


class _Offset(NamedTuple):
    definition: Definition
    scale: int  # what it is multiplied by in 64 bits; a signed one counts half
    argument: int


class Offsets:
    """Follows each offset back from where it joins a pointer."""

    def __init__(self, pointers: Pointers) -> None:
        self._pointers, self._chains, self._ops = pointers, pointers.chains, pointers.chains.ops
        self._unbounded: dict[Definition, bool] = {}
        self._wide = {
            factors(self._chains, at) for at in self._chains.where("high_of_32|high_of_24")
        }

    def steps(self) -> list[Step]:
        """Return them in order. An access is listed for only the first use of each argument."""
        found: dict[tuple[int, int], Step] = {}
        by_access: set[int] = set()
        seen: set[tuple[Definition, int]] = set()
        for access in self._chains.where(GLOBAL_ACCESS):
            for word in (w for w in self._pointers.of_access(access) if w.source == ARGUMENTS):
                own = list(self._in_access(access, word.offset))
                if word.offset not in by_access and any(
                    self._is_unbounded(o.definition) for o in own
                ):
                    by_access.add(word.offset)
                    found[access, word.offset] = Step(access, word.offset, 32, _WHOLE, True)
                work = [*own, *self._in_pointer(access, word, seen)]
                for offset in work:
                    if (offset.definition, offset.argument) not in seen:
                        seen.add((offset.definition, offset.argument))
                        work += self._earlier(offset)
                        if step := self._step(offset):
                            found.setdefault((step.at, step.argument), step)
        return sorted(found.values(), key=lambda step: step[:2])

    def _inputs(self, index: int, cells: int) -> Iterator[Definition]:
        return ((at, cell) for cell in members(cells) for at in self._chains.reaching(index, cell))

    def _in_access(self, access: int, argument: int) -> Iterator[_Offset]:
        op = self._ops[access]
        cells = op.registers("soffset") | op.registers("vaddr") * (
            base_cell(op) != first_cell(op, "vaddr")
        )
        return (_Offset(one, _WHOLE, argument) for one in self._inputs(access, cells))

    def _in_pointer(
        self, access: int, word: Word, seen: set[tuple[Definition, int]]
    ) -> Iterator[_Offset]:
        """Yield what is added to a pointer's lower half on its way to an access."""
        pointers, cell = self._pointers, base_cell(self._ops[access]) or 0
        work = list(self._inputs(access, 1 << cell))
        for one in work:
            if (one, ~word.offset) in seen or pointers.given(*one):
                continue
            seen.add((one, ~word.offset))
            op = self._chains.writing_half(*one)
            for source in self._inputs(one[0], _number_sources(op)):
                if word in pointers.written(*source):
                    work.append(source)
                else:
                    yield _Offset(source, _WHOLE * self._scale(one[0], op, source[1]), word.offset)

    def _scale(self, index: int, op: Op, cell: int) -> int:
        """Return the constant by which a 64-bit instruction multiplies one of its sources."""
        tags, constant = op.desc.tags, self._pointers.constants.operand
        if op.registers("vdst sdst").bit_count() < 2 or "gives_carry" in tags:
            return 1
        if tags & _SHIFTS:
            by = "src0" if "wide_shift" in tags else "src1"
            is_shifted = first_cell(op, "src1" if "wide_shift" in tags else "src0") == cell
            return 1 << min(constant(index, by) or 0, 31) * is_shifted
        if "multiplies_and_adds" in tags and first_cell(op, "src2") != cell:
            return constant(index, "src0") or constant(index, "src1") or 1
        return 1

    def _earlier(self, offset: _Offset) -> Iterator[_Offset]:
        writer, cell = offset.definition
        if not self._chains.is_plain(writer):
            return
        op = self._chains.writing_half(writer, cell)
        if (
            op.desc.tags & _FOLLOWED and cell == first_cell(op, "vdst sdst")
        ) or "copies" in op.desc.tags:
            for source in self._inputs(writer, _number_sources(op)):
                scale = offset.scale * self._scale(writer, op, source[1])
                yield _Offset(source, scale, offset.argument)

    def _step(self, offset: _Offset) -> Step | None:
        writer, cell = offset.definition
        if not self._chains.is_plain(writer):
            return None
        op = self._chains.writing_half(writer, cell)
        tags, is_narrow = op.desc.tags, op.registers("vdst sdst").bit_count() == 1
        if not (is_narrow and tags & (_PRODUCTS | _SHIFTS)):
            return None
        names = "src0 src1" if "src0" in op.operands else "sdst"
        if not any(map(self._is_unbounded, self._inputs(writer, op.registers(names)))):
            return None
        if "low_of_24" in tags:
            known = [self._pointers.constants.operand(writer, name) for name in ("src0", "src1")]
            factor = known[0] or known[1]
            limit = factor and offset.scale // _WHOLE * min(factor << 24, _WHOLE)
            return Step(writer, offset.argument, 24, limit)
        if "low_of_32" in tags and factors(self._chains, writer) in self._wide:
            return None
        uses = (self._ops[at] for at in self._chains.fate(writer, cell).uses)
        signed = any(
            "extends_sign" in use.desc.tags and 31 in use.operands.values() for use in uses
        )
        return Step(writer, offset.argument, 32 - signed, offset.scale >> signed)

    def _is_unbounded(self, start: Definition) -> bool:
        """Say whether a value grows with an argument, a workgroup's id, loaded data or a loop."""
        if start not in self._unbounded:
            work, seen, found = [start], {start}, False
            for writer, cell in work:
                if (known := self._unbounded.get((writer, cell))) is not None:
                    found = known
                elif not self._chains.is_plain(writer):
                    found = writer != LAUNCH or cell < VGPR0
                elif not (found := "load" in self._ops[writer].desc.tags):
                    op = self._chains.writing_half(writer, cell)
                    more = (
                        set() if _is_masked(op) else set(self._inputs(writer, _number_sources(op)))
                    )
                    found = start in more
                    work += more - seen
                    seen |= more
                if found:
                    break
            self._unbounded[start] = found
        return self._unbounded[start]


def _number_sources(op: Op) -> int:
    """Return the lowest register of each source that is a number, and no mask or flag."""
    names = [
        n for n in op.operand_names("sources") if n != "src2" or "takes_mask" not in op.desc.tags
    ]
    operands = (op.operands.get(name) for name in names)
    return (
        sum({1 << one.first for one in operands if isinstance(one, Register) and one.count}) & ~EXEC
    )


def _is_masked(op: Op) -> bool:
    numbers = (one for one in op.operands.values() if isinstance(one, int))
    return "extracts_field" in op.desc.tags or (
        "masks" in op.desc.tags and any(0 <= n < 1 << 16 for n in numbers)
    )
