"""Which blocks every wave of a workgroup is sure to run, equally often."""

from operator import and_, or_

from asmlint.isa import registers
from asmlint.isa.abi import launch
from asmlint.isa.effects import Hidden
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.program.walls import walls_of
from asmlint.syntax.values import Register

# Results that can differ between waves even when the inputs do not.
_VARYING = frozenset(("vmem", "ds", "atomic", "varies_by_wave"))
# A bit of no register: EXEC may be partial, so a vector write leaves some lanes as they were.
_PARTIAL = 1 << registers.HWREG0 - 1


def divergent_blocks(kernel: Kernel) -> set[Block]:
    """Return the blocks that depend on a branch which waves may take differently."""
    return _divergence(kernel)[0]


def divergent_places(kernel: Kernel) -> set[Place]:
    """Return the places that a wave may skip, in any call of their function."""
    divergent, splitting = _divergence(kernel)
    indices = (index for block in divergent for index in range(block.start, block.stop))
    found = {Place(index, below) for index in indices for below in (False, True)}
    for block in splitting:
        # Just below a branch is on only one of its ways, unless all waves must leave by that.
        after = block.fallthrough
        if after is None or after in divergent or after.predecessors != [block]:
            found.add(Place(block.stop - 1, below=True))
    return found


def _divergence(kernel: Kernel) -> tuple[set[Block], set[Block]]:
    """Return the divergent blocks, and those whose last instruction may part the waves."""
    ops, blocks, walls = kernel.code.ops, kernel.blocks, walls_of(kernel)
    always_after = _post_dominators(blocks)
    divergent: set[Block] = set()
    splitting: set[Block] = set()

    def transfer(block: Block, varying: int) -> int:
        for index, op in enumerate(ops[block.start : block.stop], block.start):
            if index in walls:
                varying |= op.writes if walls[index] is Hidden.LDS else -1
            elif block in divergent or op.reads & varying or _varies(op):
                varying |= op.writes
            else:
                varying &= ~(op.replaces & ~registers.VECTOR if varying & _PARTIAL else op.replaces)
            if op.writes & registers.EXEC:
                varying |= _PARTIAL
        last = block.stop - 1
        if len(block.successors) > 1 and (ops[last].reads & varying or last in walls):
            splitting.add(block)
        return -1 if block.exits_to_unknown else varying

    info = kernel.descriptor.get("system_sgpr_workgroup_info")  # holds the wave's number
    at_entry = registers.VECTOR | (registers.SCALAR & ~registers.EXEC if info else 0)
    # Only where the wave's number is known to be in one trap register do the others agree.
    has_wave_id = kernel.code.subtarget.wave_id_bit is not None
    at_entry |= 1 << launch.WAVE_ID if has_wave_id else registers.span(registers.TTMP0, 16)
    while True:
        solve(blocks, at_entry, transfer, or_)
        found = {b for split in splitting for b in _controlled_by(split, always_after[split])}
        if found <= divergent:
            return divergent, splitting
        divergent |= found


def _varies(op: Op) -> bool:
    named = (one.name for one in op.operands.values() if isinstance(one, Register))
    return not _VARYING.isdisjoint(op.desc.tags) or any(
        name in registers.PER_WAVE_SOURCES for name in named
    )


def _post_dominators(blocks: list[Block]) -> dict[Block, int]:
    """Return for each block the set, by order, of those that run after it on every path."""
    everything = (1 << len(blocks)) - 1

    def transfer(block: Block, after: int) -> int:
        return (after if block.successors else 0) | 1 << block.order

    return solve(blocks, everything, transfer, and_, backward=True)


def _controlled_by(split: Block, rejoined: int) -> set[Block]:
    found: set[Block] = set()
    work = list(split.successors)
    while work:
        block = work.pop()
        if block not in found and not rejoined >> block.order & 1:
            found.add(block)
            work += block.successors
    return found
