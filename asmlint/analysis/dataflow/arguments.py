"""Where a kernel loads its arguments, and what it does with them."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import ARGUMENTS, Pointers, Word, copied_cell
from asmlint.isa.registers import members
from asmlint.program.definitions import Definitions, first_cell

_MOST_COPIES = 32


def loaded_words(pointers: Pointers) -> Iterator[tuple[int, int, int]]:
    """Yield each load of arguments with each of its registers, and that one's offset."""
    for load in pointers.chains.where("scalar_load"):
        if (offset := pointers.argument_offset(load)) is not None:
            cells = members(pointers.chains.ops[load].registers("sdst"))
            yield from ((load, cell, offset + 4 * n) for n, cell in enumerate(cells))


def bare_argument(pointers: Pointers, index: int, name: str) -> Word | None:
    """Return the argument that an operand is, just as it was loaded."""
    cell = first_cell(pointers.chains.ops[index], name)
    writer = None if cell is None else pointers.chains.only(index, cell)
    word = None if cell is None or writer is None else pointers.given(*pointers.root(writer, cell))
    return word if word and word.source == ARGUMENTS else None


def has_several_layouts(pointers: Pointers) -> bool:
    """Say whether pointers may come from a further block of arguments, as in a grouped GEMM.

    The metadata may then describe that block, or only one of the layouts.
    """
    words = (word for access in pointers.bases.values() for word in pointers.of_access(access))
    return any(word.source >= 0 for word in words)


def uses_past_copies(chains: Definitions, writer: int, cell: int) -> Iterator[tuple[int, int]]:
    """Yield what works on a value, and does not just move it, each with its register."""
    work = [(writer, cell)]
    for at, held in work:
        for use in filter(chains.is_plain, chains.direct_uses(at, held)):
            op = chains.ops[use]
            halves = ((chains.writing_half(use, to), to) for to in members(op.writes))
            copies = [(use, to) for half, to in halves if copied_cell(half, to) == held]
            work += (one for one in copies if one not in work and len(work) < _MOST_COPIES)
            if not (copies or "writelane" in op.desc.tags):
                yield use, held
