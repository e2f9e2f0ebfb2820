"""Undo a loop's hand scheduling: put the instructions of each unit together."""

from __future__ import annotations

from collections.abc import Sequence

import asmlint
from asmlint.analysis.timing.timeline import estimate
from asmlint.schedule.comparing import confirm_code
from asmlint.schedule.rewriting import rewritten_text
from asmlint.schedule.roles import is_barrier
from asmlint.schedule.search.laps import lap_of
from asmlint.schedule.search.loops import LoopSearch
from asmlint.schedule.search.regions import LoopPieces
from asmlint.schedule.search.trips import Slot
from asmlint.schedule.search.weights import unit_of
from asmlint.schedule.verifying import Verifier

_PHASES = ("smem", "vmem", "ds", "", "valu", "trans", "multiplies_matrices", "signal")


def _bunched(slots: Sequence[Slot]) -> list[Slot]:
    """Between two barriers, go on with one unit while it can: loads, then ALU, then matrix."""
    ends = [at + 1 for at, slot in enumerate(slots) if is_barrier(slot.steps[0][1])]
    done: dict[Slot, None] = {}
    units = {slot: unit_of(slot) for slot in slots}
    for start, stop in zip([0, *ends], [*ends, len(slots)], strict=True):
        left, unit = list(slots[start:stop]), _PHASES[0]
        while left:
            ready = [slot for slot in left if slot.before <= done.keys()]
            slot = min(ready, key=lambda one: (units[one] != unit, _PHASES.index(units[one])))
            done[slot], unit = None, units[slot]
            left.remove(slot)
    return list(done)


def naive_text(text: str, path: str) -> str:
    """Return a text with its first kernel's hot loop in that order, and the waits for that."""
    verifier = Verifier(text, path, asmlint.Linter().settings, repairs_all=False)
    context = verifier.context
    layout, kernel = LoopPieces(context.program, verifier.excused_lines), context.program.kernels[0]
    loop = estimate(kernel, context.lds(kernel)).hot_loop
    assert loop
    search = LoopSearch(kernel, loop, layout, context, verifier.hazards)
    order = list(search.trip.slots)
    for region in search.trip.regions:
        order[region.places.start : region.places.stop] = _bunched(region.slots)
    rewrites = search.rewrites(lap_of(order, search.lap().entry))
    naive = verifier.repaired(rewritten_text(layout, rewrites))
    confirm_code(context.program, rewrites, verifier.read(naive).program)
    return naive
