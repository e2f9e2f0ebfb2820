"""Find results that are used before their wait. A load's data itself arrives at once."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING

from asmlint.analysis.waitcnt.registers import NOTHING, RegisterScoreboard
from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.emulator.faults import Fault
from asmlint.emulator.memory.access import Access
from asmlint.emulator.values.value import Array
from asmlint.emulator.waves import both
from asmlint.isa.counters import Counter
from asmlint.isa.registers import spell
from asmlint.program.ops import Op
from asmlint.rules.run.sanitizers import NOT_WAITED

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves


class Counters:
    """What some waves have in flight: they are all those that took one path since it was issued."""

    def __init__(self, ops: list[Op]) -> None:
        self.waves: Array | None = None
        self._loads = RegisterScoreboard(ops, NOTHING)
        self._dmas = Scoreboard[int]({})  # by the time at which each began
        self._targets: dict[int, Access] = {}

    def among(self, waves: Array | None) -> Counters:
        """Return a copy for some of the waves."""
        other = copy(self)
        other.waves, other._targets = both(self.waves, waves), dict(self._targets)
        other._loads = RegisterScoreboard(self._loads.ops, self._loads.state(True))
        other._dmas = self._dmas.copy()
        return other

    def is_like(self, other: Counters) -> bool:
        """Say whether two have the same in flight."""
        return not (self._targets or other._targets) and self._loads.state(
            True
        ) == other._loads.state(True)

    def before(self, waves: Waves, op: Op) -> None:
        """Carry out an instruction's wait, and check the registers that it uses."""
        if op.waits:
            self._wait(waves, op.waits)
        if not self._loads.may_await(op):
            return
        for one in self._loads.awaited_by(op):
            if not one.event.holds_sources:
                machine, worker = waves.machine, waves.first_in(self.waves, has_lanes=False)
                verb = "reads" if one.registers & op.reads else "overwrites"
                message = (
                    f"{verb} {spell(one.registers)} in {worker} before "
                    f"{machine.mnemonic(one.at)} is "
                    f"sure to have written it; this needs {one.event.counter.name}({one.weakest})"
                )
                figures = {"counts": {one.event.counter.name: one.weakest}}
                related = [(one.at, "issued here")]
                machine.report(
                    Fault(
                        NOT_WAITED,
                        waves.index,
                        message,
                        worker,
                        figures,
                        related,
                        registers=one.registers,
                    )
                )
                self._wait(waves, {one.event.counter: one.weakest})

    def after(self, waves: Waves, op: Op) -> None:
        """Count a memory instruction."""
        events = op.desc.wait_events
        if op.writes:
            self._loads.issue(waves.index, events)
        else:
            self._loads.overtake(events)
        if not waves.lds.started:
            self._dmas.overtake(events)
        for access, time in waves.lds.started:
            self._dmas.issue(time, events)
            self._targets[time] = access
        if self._targets:  # a full counter stalls until its oldest has ended
            self._end_dmas(
                waves, {e.counter: e.counter.maximum for e in events if e.counter.stalls}
            )

    def _wait(self, waves: Waves, counts: Mapping[Counter, int]) -> None:
        self._loads.wait(counts)
        if self._targets:
            self._end_dmas(waves, counts)

    def _end_dmas(self, waves: Waves, counts: Mapping[Counter, int]) -> None:
        for _, times in self._dmas.retire(counts):
            for time in times:
                access = self._targets.pop(time)
                waves.lds.races.end_dma(access._replace(lanes=both(access.lanes, self.waves)), time)
