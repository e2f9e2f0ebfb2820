"""A wave's accesses to LDS bytes that its own DMA has yet to write, or to read."""

from collections.abc import Iterator

from asmlint.analysis.lanes.epochs import Activity, DmaOverlap, Epoch
from asmlint.analysis.lds.interleaving import Interleaving
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.program.liveness import Liveness


def own_overlaps(kernel: Kernel, epochs: list[Epoch]) -> list[DmaOverlap]:
    """Return the accesses that need a wait, each with the count of the weakest in `younger`."""
    found: dict[tuple[int, str], DmaOverlap] = {}
    liveness = Liveness(kernel)
    everything = (pair for epoch in epochs for pair in _overlaps(epoch, liveness))
    for overlap, activity in sorted(everything, key=lambda pair: pair[0].access.index):
        place, count, event = overlap.access.index, overlap.younger, overlap.dma.queue
        for position in range(overlap.position - 1, -1, -1):
            age = overlap.younger - activity.issued_between(event, position, overlap.position)
            if age < 0:
                break
            if earlier := found.get((activity.accesses[position].index, event.name)):
                # Writes that take a buffer over have one cause, and get one wait before the first.
                reuse = earlier.access.shape.use is overlap.access.shape.use is Use.WRITE
                if reuse or earlier.younger <= age:
                    place, count = earlier.access.index, age
                    break
        known = found.setdefault((place, event.name), overlap)
        found[place, event.name] = known._replace(younger=min(count, known.younger))
    return [found[key] for key in sorted(found)]


def _overlaps(epoch: Epoch, liveness: Liveness) -> Iterator[tuple[DmaOverlap, Activity]]:
    if not any(activity.overlaps for activity in epoch.activities.values()) or _is_race(epoch):
        return
    order = Interleaving(epoch, -1)
    for wave, activity in epoch.activities.items():
        own = [visit for visit in order.visits if visit.wave == wave and visit.stamp]
        for overlap in activity.overlaps:
            access, path = overlap.access, order.path_after(own[overlap.position])
            loads_registers = access.shape.use is Use.READ and not access.shape.dma
            if not loads_registers or not liveness.is_wasted(access.index, path):
                yield overlap, activity


def _is_race(epoch: Epoch) -> bool:
    """Say whether the DMA meets other waves too.

    Then the one cause is a race between waves, and its cure has the wait that the own wave needs.
    """
    activities = epoch.activities.items()
    return not epoch.precedence and any(
        one.dma_footprint & (other.footprints[Use.READ] | other.footprints[Use.WRITE])
        for wave, one in activities
        for other_wave, other in activities
        if wave != other_wave
    )
