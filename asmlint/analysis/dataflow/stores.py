"""A kernel's global stores: where their lanes go, and what kind of data they have."""

from __future__ import annotations

from typing import TYPE_CHECKING

from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.isa.semantics.memory import transfer_of
from asmlint.program.definitions import first_cell
from asmlint.program.kernels import Kernel, is_compiled, once_per_kernel
from asmlint.program.ops import Op

if TYPE_CHECKING:
    from asmlint.analysis.values.lane_addresses import LaneAddresses


def width_of(op: Op) -> int:
    """Return the bytes that each lane moves at the address in `vaddr`, or 0 if it is not that."""
    transfer, indexed = transfer_of(op.desc.opcode), {"idxen", "scale_offset"} & op.modifiers.keys()
    return transfer.size if transfer and op.registers("vaddr") and not indexed else 0


@once_per_kernel
def store_addresses(kernel: Kernel) -> dict[int, list[LaneAddresses]]:
    """Return those of the first store of each width through each address. A fragment has none."""
    chains, first = pointers_of(kernel).chains, dict[object, tuple[int, int]]()
    # With scratch, a descriptor may be the private one, which keeps the lanes apart by itself.
    buffers = "" if kernel.descriptor.get("private_segment_fixed_size") else "|mubuf"
    # A compiler aligns a store of one element. It takes a cast to a vector to misplace one.
    aligned = 4 if is_compiled(kernel) else 0
    for index in chains.where(f"store !atomic|lds_dma global|flat{buffers}"):
        if (width := width_of(op := chains.ops[index])) > aligned:
            cell = first_cell(op, "vaddr") or 0
            first.setdefault((cell, chains.reaching(index, cell), width), (index, cell))
    if not (first and kernel.descriptor):
        return {}
    from asmlint.analysis.values.lane_addresses import lane_addresses

    return lane_addresses(kernel, dict(first.values()))


def stores_result_of(pointers: Pointers, index: int, tag: str) -> bool:
    """Say whether a store's data may come straight from an instruction with some tag."""
    chains = pointers.chains
    data = first_cell(chains.ops[index], "vdata") or 0
    roots = (pointers.root(writer, data)[0] for writer in chains.reaching(index, data))
    return any(tag in chains.ops[at].desc.tags for at in filter(chains.is_plain, roots))
