"""A wave's accesses to LDS bytes that its own DMA has yet to write, or to read."""

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.lds.races.activities import Activity, DmaOverlap, ReplayedInterval
from asmlint.analysis.lds.races.interleaving import Interleaving, WaveAccess
from asmlint.analysis.values.witness import Witness
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.liveness import Liveness, liveness_of


class ShownOverlap(NamedTuple):
    """An access that needs a wait. `younger` is the count of the weakest."""

    overlap: DmaOverlap
    witness: Witness


def own_overlaps(kernel: Kernel, intervals: list[ReplayedInterval]) -> list[ShownOverlap]:
    """Return one for each wait that is missing."""
    found: dict[tuple[int, str], ShownOverlap] = {}
    liveness = liveness_of(kernel)
    everything = (
        (*one, interval) for interval in intervals for one in _overlaps(interval, liveness)
    )
    for overlap, activity, visit, interval in sorted(
        everything, key=lambda one: one[0].access.index
    ):
        place, count, event = overlap.access.index, overlap.younger, overlap.dma.queue
        for position in range(overlap.position - 1, -1, -1):
            age = overlap.younger - activity.issued_between(event, position, overlap.position)
            if age < 0:
                break
            if shown := found.get((activity.accesses[position].index, event.name)):
                # Writes that take a buffer over have one cause, and get one wait before the first.
                earlier = shown.overlap
                reuse = earlier.access.shape.use is overlap.access.shape.use is Use.WRITE
                if reuse or earlier.younger <= age:
                    place, count = earlier.access.index, age
                    break
        key = place, event.name
        known, witness = found.get(key) or (overlap, interval.witness(visit.wave, visit.segment))
        found[key] = ShownOverlap(known._replace(younger=min(count, known.younger)), witness)
    return [found[key] for key in sorted(found)]


def _overlaps(
    interval: ReplayedInterval, liveness: Liveness
) -> Iterator[tuple[DmaOverlap, Activity, WaveAccess]]:
    if not any(activity.overlaps for activity in interval.activities.values()):
        return
    order = Interleaving(interval, -1)
    for wave, activity in interval.activities.items():
        own = {visit.position: visit for visit in order.visits if visit.wave == wave}
        for overlap in activity.overlaps:
            # If the DMA meets other waves too, that race is the one cause, and its cure has a wait.
            if overlap.dma.index in interval.racing or overlap.position not in own:
                continue
            access, visit = overlap.access, own[overlap.position]
            loads_registers = access.shape.use is Use.READ and not access.shape.dma
            if not loads_registers or not liveness.is_wasted(access.index, order.path_after(visit)):
                yield overlap, activity, visit
