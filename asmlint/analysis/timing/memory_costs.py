"""What a vector memory instruction asks of its unit: its width, and how its lanes coalesce."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from asmlint.analysis.dataflow.stores import width_of
from asmlint.isa.semantics.memory import transfer_of
from asmlint.isa.timing import TIMINGS
from asmlint.isa.timing.rows import MemoryTiming
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.definitions import first_cell
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op

if TYPE_CHECKING:
    from asmlint.analysis.values.lane_addresses import LaneAddresses

_DWORD = 4
KNOWN = "known"
LARGE_STRIDES = "sizes and strides that arguments give are taken to be large"
ROWS_APART = "lanes whose distance depends on data are taken to be in different lines"
CONTIGUOUS = "no address was recovered, so the lanes are taken to be contiguous"


class MemoryCost(NamedTuple):
    """One wave's access. Its lowest address is taken to be at the start of a cache line."""

    bytes: int
    lines: int  # the cache lines that its lanes touch
    fewest_lines: int  # that could hold those bytes
    cycles: int  # for which it has the unit
    basis: str  # KNOWN, or what was assumed of the addresses


def _lane_bytes(op: Op) -> int:
    if "lds_dma" in op.desc.tags and (shape := shape_of(op)):
        return shape.width
    transfer = transfer_of(op.desc.opcode)
    return transfer.size if transfer else _DWORD * max(op.registers("vdata vdst").bit_count(), 1)


@once_per_kernel
def memory_costs(kernel: Kernel) -> dict[int, MemoryCost]:
    """Price each of a kernel's vector memory instructions, as its first wave first runs it."""
    ops, subtarget = kernel.code.ops, kernel.code.subtarget
    indices = kernel.indices_of(kernel.ops_where("vmem !cache_control"))
    registers = {
        index: cell
        for index in indices
        if (cell := first_cell(ops[index], "vaddr")) is not None and _has_byte_address(ops[index])
    }
    addresses: dict[int, list[LaneAddresses]] = {}
    if registers and kernel.launched:
        from asmlint.analysis.values.lane_addresses import lane_addresses

        addresses = lane_addresses(kernel, registers, every=True)
    timing, costs = TIMINGS[subtarget.name], {}
    for index in indices:
        width = _lane_bytes(ops[index])
        cases = (
            _cost(width, one, timing.memory) for one in addresses.get(index, ()) if _tells(one)
        )
        cost = max(cases, default=None) or _contiguous(width, subtarget.wave_size, timing.memory)
        least = timing.memory.contiguous[min(-(-width // _DWORD), max(timing.memory.contiguous))]
        least = least * subtarget.wave_size // timing.lanes
        costs[index] = cost._replace(cycles=max(cost.lines * timing.memory.line_cycles, least))
    return costs


def _has_byte_address(op: Op) -> bool:
    """Scratch is left out, since the hardware interleaves its lanes."""
    by_dma = "lds_dma" in op.desc.tags and "idxen" not in op.modifiers
    return "scratch" not in op.desc.tags and (by_dma or bool(width_of(op)))


def _tells(addresses: LaneAddresses) -> bool:
    """Say whether anything is known of how the lanes lie."""
    return bool(addresses.example) or any(group[1:] for group in addresses.groups)


def _contiguous(width: int, lanes: int, timing: MemoryTiming) -> MemoryCost:
    lines = -(-width * lanes // timing.line_bytes)
    return MemoryCost(width * lanes, lines, lines, 0, CONTIGUOUS)


def _cost(width: int, addresses: LaneAddresses, timing: MemoryTiming) -> MemoryCost:
    groups = [{address for address, _ in group} for group in addresses.groups]
    basis = KNOWN if len(groups) == 1 else LARGE_STRIDES if addresses.example else ROWS_APART
    line, lines, moved = timing.line_bytes, 0, 0
    for starts in [set(addresses.example)] if basis is LARGE_STRIDES else groups:
        lowest = min(starts)
        lines += len({(start - lowest + end) // line for start in starts for end in (0, width - 1)})
        moved += width * len(starts)
    return MemoryCost(moved, lines, min(-(-moved // line), lines), 0, basis)
