"""Which memory accesses of a loop may pass each other, or a barrier."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.analysis.lds.barriers import role_of
from asmlint.analysis.lds.polling import may_poll
from asmlint.analysis.redundancy import changes_memory, is_shared_memory_access
from asmlint.analysis.uniformity import divergent_blocks
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.unseen import open_entries, open_exits
from asmlint.program.walls import walls_of
from asmlint.schedule.graph.memory import Overlaps, may_alias, touches_lds, touches_memory
from asmlint.schedule.graph.nodes import Node
from asmlint.schedule.roles import belongs_to_barrier, is_barrier

_COHERENT = frozenset(("glc", "sc0", "sc1", "scc", "dlc", "scope"))  # as volatile loads have


def is_access(op: Op) -> bool:
    """Say whether an instruction reads or writes memory, which a permute of lanes does not."""
    return touches_memory(op) or changes_memory(op)


def _may_synchronise(op: Op) -> bool:
    """Say whether another wave may act on an access, or its value may come from another wave."""
    if _is_private(op):
        return False
    if "flat" in op.desc.tags or changes_memory(op):
        return True
    if is_shared_memory_access(op):
        return is_access(op) and not _COHERENT.isdisjoint(op.modifiers)
    return {"load", "store"} <= op.desc.tags  # an atomic in LDS


def _is_private(op: Op) -> bool:
    return "scratch" in op.desc.tags and "lds_dma" not in op.desc.tags


def _spill_slot(op: Op) -> range | None:
    """Return at least the bytes of scratch that an access with a constant address touches."""
    offset, data = op.number("offset"), op.registers("vdata vdst")
    if offset is None or op.registers("vaddr saddr") or not data:
        return None
    return range(offset, offset + 4 * data.bit_count())


class MemoryOrder:
    """What the accesses of one loop rely on. In doubt, that is all the order that they have."""

    def __init__(self, kernel: Kernel, head: Block, overlaps: Overlaps, is_reused: bool) -> None:
        """A loop `is_reused` if several calls or kernels run it. Only one of them is looked at."""
        self._kernel, self._overlaps = kernel, overlaps
        self._keeps_all = is_reused or may_poll(kernel)
        self.why_loads_stay = self._why_loads_stay(head)  # nothing if they may pass barriers

    def _why_loads_stay(self, head: Block) -> str:
        """A barrier orders a load only after what the workgroup has written, or learnt of."""
        kernel, ops, origins = self._kernel, self._kernel.code.ops, self._kernel.code.origins
        before, work = {head}, [head]
        while work:
            new = set(work.pop().predecessors) - before
            before |= new
            work += new
        if self._keeps_all:
            return "the kernel may poll LDS, or the loop is run from several places"
        if not before.isdisjoint(open_entries(kernel)):
            return "what runs before the loop is not all known"
        for index in sorted(i for block in before for i in range(block.start, block.stop)):
            if self._may_write(index):
                line = origins[index].outermost.line
                return f"line {line} may write global memory, or synchronise through it"
        skippable = (op for b in divergent_blocks(kernel) & before for op in ops[b.start : b.stop])
        return "waves may reach different barriers" if any(map(role_of, skippable)) else ""

    def _may_write(self, index: int) -> bool:
        ops = self._kernel.code.ops
        if not ops[index].desc.tags.isdisjoint(("cache_control", "message")):
            return not belongs_to_barrier(ops, index)
        is_global = is_shared_memory_access(ops[index])
        return (is_global and _may_synchronise(ops[index])) or index in walls_of(self._kernel)

    def barriers_before_stores(self, nodes: Sequence[Node]) -> list[Node]:
        """Return the barriers of a region after which other waves may go on to a global store.

        That is its last one, or both halves of that, unless a later barrier holds those waves up.
        """
        found: list[Node] = []
        has_wait = False
        for node in reversed(nodes):
            if is_barrier(node.op):
                found.append(node)
                is_wait = "barrier_wait" in node.op.desc.tags
                if "whole_barrier" in node.op.desc.tags or (has_wait and not is_wait):
                    break
                has_wait |= is_wait
        is_open = bool(found) and "barrier_signal" in found[0].op.desc.tags
        return found if is_open or self._stores_after(nodes[-1].piece.indices.stop - 1) else []

    def _stores_after(self, index: int) -> bool:
        """Say whether a store can run after an instruction, before a barrier that starts later."""
        ops, exits = self._kernel.code.ops, open_exits(self._kernel)
        work = [(b, index + 1, False) for b in self._kernel.blocks if b.start <= index < b.stop]
        seen = set(work)
        while work:
            block, start, has_signalled = work.pop()
            for at in range(start, block.stop):
                if self._may_write(at):
                    return True
                if is_barrier(ops[at]):
                    tags = ops[at].desc.tags
                    if "whole_barrier" in tags or (has_signalled and "barrier_wait" in tags):
                        break
                    has_signalled |= "barrier_signal" in tags
            else:
                if block in exits:
                    return True
                new = {(after, after.start, has_signalled) for after in block.successors} - seen
                seen |= new
                work += new
        return False

    def is_strict(self, op: Op) -> bool:
        """Say whether an access keeps its place among all others, with the waits between them."""
        return is_access(op) and (self._keeps_all or _may_synchronise(op))

    def passes_barriers(self, op: Op) -> bool:
        """Say whether an instruction may be issued above a barrier that it stood below."""
        return not is_access(op) or _is_private(op) or not (self.why_loads_stay or touches_lds(op))

    def may_meet(self, one: int, other: int) -> bool:
        """Say whether two accesses of one trip may touch the same bytes, and one change them."""
        both = self._kernel.code.ops[one], self._kernel.code.ops[other]
        if not may_alias(*both):
            return False
        if all(map(_is_private, both)):
            first, second = map(_spill_slot, both)
            return not first or not second or first[0] in second or second[0] in first
        if any(map(_is_private, both)):
            return all("scratch" in op.desc.tags for op in both)
        return bool(self._overlaps.memory(one, other))

    def order(self, nodes: Sequence[Node]) -> None:
        """Give each node the accesses, barriers and changes of priority that must precede it."""
        accesses: list[tuple[int, Op, Node]] = []
        bound: list[Node] = []  # the accesses that the next barrier has to follow
        barrier: list[Node] = []
        last = self.barriers_before_stores(nodes)
        for node in nodes:
            if is_barrier(node.op):
                node.before.update(bound, barrier)
                if node in last:
                    node.before.update(earlier for _, _, earlier in accesses)
                accesses = [one for one in accesses if self.passes_barriers(one[1])]
                bound, barrier = [], [node]
                continue
            own = [one for one in node.piece.steps if is_access(one[1])]
            for index, op in own:
                is_strict = self.is_strict(op)
                node.before.update(
                    earlier
                    for at, other, earlier in accesses
                    if is_strict or self.is_strict(other) or self.may_meet(at, index)
                )
                if not self.passes_barriers(op):
                    node.before.update(barrier)
                    bound.append(node)
            accesses += [(index, op, node) for index, op in own]
        _order_priorities(nodes)


def _order_priorities(nodes: Sequence[Node]) -> None:
    """Keep matrix instructions and barriers under their `s_setprio`, whose gain is not modelled."""
    since: list[Node] = []
    setter: list[Node] = []
    for node in nodes:
        if "sets_priority" in node.op.desc.tags:
            node.before.update(since, setter)
            since, setter = [], [node]
        elif any(is_barrier(op) or "multiplies_matrices" in op.desc.tags for op in node.piece.ops):
            node.before.update(setter)
            since.append(node)
