"""What an LDS instruction of a kernel asks of the queues.

Conflicts come from `banks.py`, as those of the findings do. On even strides the result is that of
`lds_groups.py`, which hardware was compared with.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.banks import Conflict, misalignment, worst_conflict
from asmlint.analysis.timing.lds_queues import LdsRequest
from asmlint.isa.lds import BANK_BYTES, Shape, Use
from asmlint.isa.selectors import matches
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.timing import LdsTiming
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

_NO_MEMORY = Shape(Use.READ, BANK_BYTES)  # a permute or swizzle is taken for the cheapest read


class LdsCost(NamedTuple):
    """The cost of an instruction in its worst wave and trip."""

    request: LdsRequest
    bank_cycles: int  # that one wave keeps the banks busy
    worst: tuple[Access, Conflict] | None  # without one, it is taken to have no conflict
    is_misaligned: bool = False
    is_guess: bool = False  # no such misaligned access was measured


def waves_of(kernel: Kernel) -> int:
    """Return the waves of a workgroup, or 1 if its size is not known."""
    x, y, z = kernel.workgroup_size or (1, 1, 1)
    return -(-x * y * z // kernel.code.subtarget.wave_size)


def uses_lds(op: Op) -> bool:
    """Say whether an instruction takes time in the LDS."""
    return matches("lds_dma, ds !gds|gws", op.desc.tags)


def lds_cost(
    op: Op, accesses: Sequence[Access], subtarget: Subtarget, timing: LdsTiming, waves: int
) -> LdsCost:
    """Price an instruction that uses the LDS, given the accesses that it was seen to make."""
    shape = shape_of(op) or _NO_MEMORY
    dwords, parts = -(-shape.width // BANK_BYTES), 2 if shape.pair_stride else 1
    ports = timing.reads if shape.use is Use.READ else timing.writes
    port_cycles = parts * subtarget.wave_size // ports[min(dwords, max(ports))].lanes
    worst = worst_conflict(accesses, op, subtarget)
    # The banks can keep their feeders' ports full, until conflicts slow them.
    bank_cycles = port_cycles // timing.feeders_per_banks + (worst[1].extra_cycles if worst else 0)
    placed = (one for one in accesses if not (one.window or one.pattern.ranged or shape.dma))
    lanes = [one.pattern.addresses for one in placed if misalignment(one)]
    if lanes:
        bank_cycles = max(bank_cycles, *(parts * (len(one) - one.count(None)) for one in lanes))
    data_cycles = max(port_cycles, min(waves, timing.feeders_per_banks) * bank_cycles)
    is_measured = shape.use is Use.READ and shape.width in timing.misaligned_reads
    sent = 0 if "lds_dma" in op.desc.tags else op.registers("data0").bit_count()
    sent += op.registers("data1").bit_count()
    request = LdsRequest(data_cycles, sent)
    return LdsCost(request, bank_cycles, worst, bool(lanes), bool(lanes) and not is_measured)


def why_unpriced(op: Op, accesses: Sequence[Access]) -> str | None:
    """Say why no table priced an instruction, unless it is one that can have no conflict."""
    shape = shape_of(op)
    if not shape or shape.lane_stride or shape.tile:
        return None
    if not accesses:
        return "no address was recovered"
    if any(access.pattern.ranged for access in accesses):
        return "the address depends on data"
    if not shape.dma and any(map(misalignment, accesses)):
        return "the address is misaligned"
    return "no bank table covers the instruction"
