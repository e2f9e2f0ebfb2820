"""Keep only the assignments that LDS addresses, their EXEC masks and branches depend on."""

from __future__ import annotations

from dataclasses import dataclass
from operator import and_, or_
from typing import NamedTuple

from asmlint.analysis.dataflow import solve
from asmlint.analysis.lanes.accesses import shape_of
from asmlint.analysis.lanes.lowering import CONDITION, UNKNOWN, Assignment, Lowerer
from asmlint.isa import registers
from asmlint.isa.registers import EXEC, M0_INDEX, SCRATCH, VGPR0
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Register


class Kept(NamedTuple):
    """An assignment in the slice."""

    assignment: Assignment
    masked: bool  # it works on lanes, and EXEC may not be full


@dataclass
class Slice:
    """For each block, the assignments to run, by instruction."""

    kept: dict[Block, dict[int, list[Kept]]]
    constants: list[int]


def address_cell(op: Op) -> int:
    """Return the cell that an LDS access takes its address from."""
    shape, address = shape_of(op), op.operands.get("addr")
    if shape and shape.lane_stride:
        return M0_INDEX
    return address.first if isinstance(address, Register) else UNKNOWN


def take_slice(kernel: Kernel) -> Slice:
    """Slice a kernel."""
    ops, descriptor = kernel.code.ops, kernel.descriptor
    lowerer = Lowerer(
        kernel.code, any(map(descriptor.get, ("private_segment_fixed_size", "uses_dynamic_stack")))
    )
    used = kernel.distinct_ops
    addresses = {op: 1 << address_cell(op) | EXEC for op in used if shape_of(op)}
    spills = {op for op in used if "store" in op.kind.tags and lowerer.is_spill(op)}
    partial, indexed = _under_partial_exec(kernel, used), _under_indexing(kernel, used)
    kept: dict[Block, dict[int, list[Kept]]] = {}

    def need(index: int, assignments: list[Assignment], needed: int, block: Block) -> int:
        masked = index in partial and "salu" not in ops[index].kind.tags
        for assignment in reversed(assignments):
            if needed >> assignment.destination & 1:
                on_lanes = masked and not assignment.on_wave
                # A write under a partial EXEC leaves the other lanes as they were.
                if not (on_lanes and assignment.destination >= VGPR0):
                    needed ^= 1 << assignment.destination
                for source in assignment.sources:
                    needed |= 1 << source
                if on_lanes or lowerer.is_spill(ops[index]):
                    needed |= EXEC
                kept[block].setdefault(index, []).insert(0, Kept(assignment, on_lanes))
        return needed & registers.span(0, registers.AGPR0 + 256)

    def transfer(block: Block, needed: int) -> int:
        kept[block] = {}
        last = block.stop - 1
        if "conditional" in ops[last].kind.tags or len(block.jumps) > 1:
            needed = need(last, lowerer.branch_condition(ops[last]), needed | 1 << CONDITION, block)
        for index in range(last, block.start - 1, -1):
            op = ops[index]
            if op.writes & needed or (op in spills and needed & SCRATCH):
                needed = need(index, lowerer.lower(index, index in indexed), needed, block)
            if op in addresses:
                needed |= addresses[op]
        return needed

    solve(kernel.blocks, 0, transfer, or_, backward=True)
    return Slice(kept, list(lowerer.constants))


def _under_indexing(kernel: Kernel, used: set[Op]) -> set[int]:
    """Return the instructions whose VGPR numbers `s_set_gpr_idx_on` may have shifted."""
    found: set[int] = set()

    def transfer(block: Block, on: bool) -> bool:
        for index in range(block.start, block.stop):
            opcode = kernel.code.ops[index].kind.opcode
            on = opcode == "s_set_gpr_idx_on" or (on and opcode != "s_set_gpr_idx_off")
            if on:
                found.add(index)
        return on

    if any(op.kind.opcode == "s_set_gpr_idx_on" for op in used):
        solve(kernel.blocks, False, transfer, or_)
    return found


def _under_partial_exec(kernel: Kernel, used: set[Op]) -> set[int]:
    """Return the instructions at which EXEC is not sure to be full."""
    found: set[int] = set()
    ops = kernel.code.ops
    writers = {op for op in used if op.writes & registers.SCALAR}

    def transfer(block: Block, ones: int) -> int:
        full = ones & EXEC == EXEC
        for index in range(block.start, block.stop):
            if not full:
                found.add(index)
            if ops[index] in writers:
                ones = _all_ones_after(ops[index], ones)
                full = ones & EXEC == EXEC
        return ones

    if any(op.writes & EXEC for op in writers):
        solve(kernel.blocks, EXEC, transfer, and_)
    return found


def _all_ones_after(op: Op, ones: int) -> int:
    """Follow the set of SGPRs that have every bit set."""

    def is_ones(name: str) -> bool:
        value = op.operands.get(name)
        if isinstance(value, Register):
            return bool(value.mask) and ones & value.mask == value.mask
        return value == -1 or (value == 0xFFFFFFFF and op.kind.opcode == "s_mov_b32")

    opcode, after = op.kind.opcode, ones & ~op.writes
    if opcode in ("s_mov_b32", "s_mov_b64", "s_or_b32", "s_or_b64"):
        return after | op.registers("sdst") * (is_ones("src0") or is_ones("src1"))
    if opcode.endswith("_saveexec_b64"):
        full = ones & EXEC == EXEC
        stays_full = opcode == "s_or_saveexec_b64" and (full or is_ones("src0"))
        return after | op.registers("sdst") * full | EXEC * stays_full
    return after
