"""Loops that wait for another workgroup by reading a flag in global memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.dataflow.loops import Loop, loops_of
from asmlint.isa.selectors import matches
from asmlint.program.definitions import Definitions

_ADDRESS = "vaddr saddr srsrc sbase soffset"
_READS_GLOBAL = "load smem|global|flat|mubuf !lds_dma"
_OTHER_WORK = "store !atomic, ds, mai|wmma, whole_barrier|barrier_wait"


class Poll(NamedTuple):
    """A load, or an atomic, that a loop repeats at one address until its value lets it end."""

    load: int
    loop: Loop


def _idle_part(loop: Loop) -> Loop | None:
    """Return a loop that only waits. One at the top of a loop that works shares that one's head."""
    ops, parts = loop.chains.ops, [loop]
    if len(loop.blocks) > 1 and loop.head in loop.head.successors:
        parts.insert(0, Loop(loop.chains, loop.head, [loop.head]))
    for part in parts:
        if not any(matches(_OTHER_WORK, ops[at].desc.tags) for at in part.indices()):
            loads = (at for at in part.indices() if matches(_READS_GLOBAL, ops[at].desc.tags))
            return part if all(_stays_put(part, at) for at in loads) else None
    return None


def _stays_put(loop: Loop, load: int) -> bool:
    return loop.inputs([load], loop.chains.ops[load].registers(_ADDRESS)).is_invariant


def polls_in(chains: Definitions) -> Iterator[Poll]:
    """Yield a kernel's polls. A loop that stores, multiplies or walks memory is there to work."""
    loads = chains.where(_READS_GLOBAL)
    heads = {block.loops[-1] for at in loads for block in chains.blocks_at(at) if block.loops}
    for loop in filter(None, (_idle_part(one) for one in loops_of(chains) if one.head in heads)):
        for load in loop.inputs(block.stop - 1 for block in loop.exits).loads:
            op = chains.ops[load]
            is_update = "atomic" in op.desc.tags and load in loop.inputs([load]).loads
            if matches(_READS_GLOBAL, op.desc.tags) and not is_update:
                yield Poll(load, loop)
