"""Find the instructions of a kernel that its processor gets wrong."""

from __future__ import annotations

from collections.abc import Iterator
from operator import or_

from asmlint.isa.errata import ERRATA, FIRST_IN_CLAUSE, Erratum
from asmlint.isa.selectors import matches
from asmlint.program.dataflow import solve
from asmlint.program.decoding.rare_tags import erratum_tags
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel


def errata_in(kernel: Kernel) -> Iterator[tuple[int, Erratum]]:
    """Yield each such instruction with its erratum."""
    name = kernel.code.subtarget.name
    for row in (row for row in ERRATA if name in row.targets):
        suspects = kernel.ops_where(row.selector.split()[0])
        faulty = (op for op in suspects if matches(row.selector, erratum_tags(op)))
        yield from ((index, row) for index in kernel.indices_of(faulty))
    if name in FIRST_IN_CLAUSE.targets and kernel.descriptor and kernel.ops_where("starts_clause"):
        for index in _first_of(kernel, FIRST_IN_CLAUSE.selector):
            if index and "starts_clause" in kernel.code.ops[index - 1].desc.tags:
                yield index, FIRST_IN_CLAUSE


def _first_of(kernel: Kernel, selector: str) -> list[int]:
    """Return the instructions of a sort that some path reaches before any other of that sort."""
    found: set[int] = set()

    def transfer(block: Block, is_awaited: bool) -> bool:
        for index in range(block.start, block.stop) if is_awaited else ():
            if matches(selector, kernel.code.ops[index].desc.tags):
                found.add(index)
                return False
        return is_awaited and not block.exits_to_unknown

    solve(kernel.blocks, True, transfer, or_)
    return sorted(found)
