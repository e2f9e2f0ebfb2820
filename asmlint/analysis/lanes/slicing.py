"""Keep only the assignments that LDS addresses, their EXEC masks and branches depend on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from operator import and_, or_
from typing import NamedTuple

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes.accesses import shapes_in
from asmlint.analysis.lanes.lowering import CONDITION, UNKNOWN, Assignment, Lowerer
from asmlint.analysis.lanes.tiles import descriptor_cells
from asmlint.analysis.lds.barriers import role_of, roles_in
from asmlint.isa import registers
from asmlint.isa.registers import EXEC, EXEC_LO, M0, M0_INDEX, SCRATCH, VGPR0
from asmlint.program.assumed import assumed_values
from asmlint.program.dataflow import solve
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.walls import under_indexing
from asmlint.syntax.values import Register

_REGISTERS = registers.span(0, registers.AGPR0 + 256)


class Kept(NamedTuple):
    """An assignment in the slice."""

    assignment: Assignment
    masked: bool  # it works on lanes, and EXEC may not be full


@dataclass
class Slice:
    """For each block, the assignments to run, by instruction; under `~index`, those before it."""

    kept: dict[Block, dict[int, list[Kept]]]
    constants: list[int]


def address_cell(op: Op) -> int:
    """Return the cell that an LDS access takes its address from."""
    shape = shape_of(op)
    assert shape
    if shape.lane_stride:
        return M0_INDEX
    address = op.operands.get(shape.address)
    return address.first if isinstance(address, Register) else UNKNOWN


def _operands_needed(op: Op) -> int:
    """Return the registers that tell what an instruction does to LDS, or to a barrier."""
    if not (shape := shape_of(op)):
        return op.reads & M0 if role_of(op) else 0
    if shape.tile:
        return sum({1 << cell for cell in descriptor_cells(op).values()})
    return 1 << address_cell(op) | EXEC


def take_slice(kernel: Kernel, extra: Mapping[int, Assignment]) -> Slice:
    """Slice a kernel. `extra` has assignments to keep in any case, with keys as in `Slice`."""
    ops, descriptor = kernel.code.ops, kernel.descriptor
    lowerer = Lowerer(
        kernel.code, any(map(descriptor.get, ("private_segment_fixed_size", "uses_dynamic_stack")))
    )
    addresses = {op: _operands_needed(op) for op in (*shapes_in(kernel), *roles_in(kernel))}
    spills = set(filter(lowerer.is_spill, kernel.ops_where("store scratch|mubuf")))
    partial, indexed = _under_partial_exec(kernel), under_indexing(kernel)
    kept: dict[Block, dict[int, list[Kept]]] = {}
    assumed: dict[int, list[Assignment]] = defaultdict(list)
    for place, cell, value in assumed_values(kernel):
        key = place.at if place.below else ~place.at
        assumed[key].append(Assignment(cell, alu.copy, (lowerer.cell_of(value),)))

    notable, marked = {*addresses, *spills}, {max(key, ~key) for key in (*assumed, *extra)}

    def need(index: int, assignments: list[Assignment], needed: int, block: Block) -> int:
        masked = index in partial and "salu" not in ops[index].desc.tags
        for assignment in reversed(assignments):
            if needed >> assignment.destination & 1:
                on_lanes = masked and not assignment.on_wave
                # A write under a partial EXEC leaves the other lanes as they were.
                if not (on_lanes and assignment.destination >= VGPR0):
                    needed ^= 1 << assignment.destination
                for source in assignment.sources:
                    needed |= 1 << source
                if on_lanes or (index >= 0 and lowerer.is_spill(ops[index])):
                    needed |= EXEC
                kept[block].setdefault(index, []).insert(0, Kept(assignment, on_lanes))
        return needed & _REGISTERS

    def transfer(block: Block, needed: int) -> int:
        kept[block] = {}
        last = block.stop - 1
        if "conditional" in ops[last].desc.tags or len(block.jumps) > 1:
            needed = need(last, lowerer.branch_condition(ops[last]), needed | 1 << CONDITION, block)
        for index in range(last, block.start - 1, -1):
            op = ops[index]
            if not (op.writes & needed or op in notable or index in marked):
                continue
            if index in extra:
                needed = need(index, [extra[index]], needed | 1 << extra[index][0], block)
            if index in assumed:
                needed = need(index, assumed[index], needed, block)
            if op.writes & needed or (op in spills and needed & SCRATCH):
                needed = need(index, lowerer.lower(index, indexed.get(index, 0)), needed, block)
            if op in addresses:
                needed |= addresses[op]
            if ~index in extra:
                needed = need(~index, [extra[~index]], needed | 1 << extra[~index][0], block)
            if ~index in assumed:
                needed = need(~index, assumed[~index], needed, block)
        return needed

    solve(kernel.blocks, 0, transfer, or_, backward=True)
    return Slice(kept, list(lowerer.constants))


def _under_partial_exec(kernel: Kernel) -> set[int]:
    """Return the instructions at which EXEC is not sure to be full."""
    found: set[int] = set()
    ops = kernel.code.ops
    lanes = registers.span(EXEC_LO, kernel.code.subtarget.wave_size // 32)
    writers = {op for op in kernel.distinct_ops if op.writes & registers.SCALAR}

    def transfer(block: Block, ones: int) -> int:
        full = ones & lanes == lanes
        for index in range(block.start, block.stop):
            if not full:
                found.add(index)
            if ops[index] in writers:
                ones = _all_ones_after(ops[index], ones, lanes)
                full = ones & lanes == lanes
        return ones

    if any(op.writes & lanes for op in writers):
        solve(kernel.blocks, lanes, transfer, and_)
    return found


def _all_ones_after(op: Op, ones: int, lanes: int) -> int:
    """Follow the set of SGPRs that have every bit set. `lanes` is the registers of EXEC."""

    def is_ones(name: str) -> bool:
        value = op.operands.get(name)
        if isinstance(value, Register):
            return bool(value.mask) and ones & value.mask == value.mask
        return value == -1 or (value == 0xFFFFFFFF and op.desc.opcode == "s_mov_b32")

    opcode, after = op.desc.opcode, ones & ~op.writes
    if opcode in ("s_mov_b32", "s_mov_b64", "s_or_b32", "s_or_b64"):
        return after | op.registers("sdst") * (is_ones("src0") or is_ones("src1"))
    if opcode.endswith(("_saveexec_b32", "_saveexec_b64")):
        full = ones & lanes == lanes
        stays_full = opcode.startswith("s_or_saveexec_") and (full or is_ones("src0"))
        return after | op.registers("sdst") * full | op.writes & EXEC * stays_full
    return after
