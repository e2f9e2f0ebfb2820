"""Run the waves of some workgroups to their ends.

Waves that are at one instruction run together, as a *cohort*. The cohort that is earliest in the
code goes first, so that those which parted at a branch meet again where their paths join.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.faults import Fault
from asmlint.emulator.hangs import Endless, Probe
from asmlint.emulator.instructions.control import Jump, Stop
from asmlint.emulator.instructions.dispatch import run_indexed
from asmlint.emulator.values.value import Array
from asmlint.emulator.waits import Counters
from asmlint.emulator.waves import Waves, both, compacted
from asmlint.isa.semantics import mode
from asmlint.rules.run.sanitizers import HANG

if TYPE_CHECKING:
    from asmlint.emulator.machine import Machine

_FIRST_PROBE = 200  # backward jumps; each further probe comes after twice as many


class HaltError(Exception):
    """The run cannot go on. The reason has been reported."""


@dataclass(eq=False)
class Cohort:
    """Some waves at one instruction."""

    index: int
    waves: Array | None  # None stands for all
    mode: int
    counters: list[Counters]
    steps: int = 0  # the most instructions that any of them has run
    jumps: int = 0  # backward
    next_probe: int = _FIRST_PROBE
    signalled: bool = False  # they have signalled the barrier and not yet waited for it
    polling: tuple[int, int, Endless] | None = None  # memory's changes, and the loop's jump

    def among(self, waves: Array | None) -> Cohort:
        """Return some of the waves as a cohort of their own."""
        if waves is None:
            return self
        chosen = both(self.waves, waves)
        assert chosen is not None
        counters = (one.among(waves) for one in self.counters)
        kept = [one for one in counters if one.waves is not None and one.waves.any()]
        return replace(self, waves=compacted(chosen), counters=kept)

    def absorb(self, other: Cohort) -> None:
        """Take in waves that have come to the same instruction."""
        self.waves, self.steps = _either(self.waves, other.waves), max(self.steps, other.steps)
        self.jumps, self.next_probe = (
            max(self.jumps, other.jumps),
            max(self.next_probe, other.next_probe),
        )
        self.counters += other.counters
        self.join_counters()

    def join_counters(self) -> None:
        """Keep one of the counters that have come to be alike."""
        kept: list[Counters] = []
        for one in self.counters:
            if like := next(filter(one.is_like, kept), None):
                like.waves = _either(like.waves, one.waves)
            else:
                kept.append(one)
        self.counters = kept


def _either(one: Array | None, other: Array | None) -> Array | None:
    return (
        None if one is None or other is None or (whole := one | other).all() else compacted(whole)
    )


class Batch:
    """Some workgroups, from their launch to their end."""

    def __init__(self, machine: Machine, groups: range) -> None:
        self._machine, self.waves = machine, Waves(machine, groups)
        launch = machine.launch
        launch.set_up(self.waves)
        self._ready = [Cohort(launch.entry, None, launch.mode, [Counters(launch.code.ops)])]
        self._resting: list[Cohort] = []  # they have had a long turn
        self._polling: list[Cohort] = []
        self._at_barrier: list[Cohort] = []

    @property
    def is_done(self) -> bool:
        """Whether every wave has ended."""
        return not (self._ready or self._resting or self._polling or self._at_barrier)

    def run(self) -> bool:
        """Run until all waves have ended or wait for memory to change. Return whether any ran."""
        ran = False
        while cohort := self._next():
            self._run(cohort)
            ran = True
        return ran

    def report_hang(self, hint: str) -> None:
        """Report the loop in which the waves that are left wait."""
        cohort = self._polling[0]
        assert cohort.polling
        self._hang(
            cohort,
            cohort.polling[1],
            f"closes a loop that cannot end: {cohort.polling[2].reason}{hint}",
        )

    def _hang(self, cohort: Cohort, index: int, message: str, proved: bool = True) -> None:
        worker = self.waves.first_in(cohort.waves, has_lanes=False)
        related = [(one.index - 1, "other waves wait for it here") for one in self._at_barrier[:1]]
        fault = Fault(HANG, index, f"{message}, in {worker}", worker, {"proved": proved}, related)
        self._machine.report(replace(fault, severity="error" if proved else "warning"))
        raise HaltError

    def _next(self) -> Cohort | None:
        self._release()
        if not self._ready:
            changes = self._machine.timeline.changes
            woken = [one for one in self._polling if one.polling and one.polling[0] != changes]
            self._polling = [one for one in self._polling if one not in woken]
            self._ready, self._resting = self._resting + woken, []
        if not self._ready:
            return None
        cohort = min(self._ready, key=lambda one: one.index)
        self._ready.remove(cohort)
        for other in [*self._ready]:
            if (other.index, other.mode, other.signalled) == (
                cohort.index,
                cohort.mode,
                cohort.signalled,
            ):
                self._ready.remove(other)
                cohort.absorb(other)
        return cohort

    def _release(self) -> None:
        """Let the workgroups go on whose live waves are all at a barrier."""
        if not self._at_barrier:
            return
        busy = np.zeros((self.waves.shape[0], 1, 1), bool)
        for cohort in (*self._ready, *self._resting, *self._polling):
            busy |= True if cohort.waves is None else cohort.waves.any(axis=1, keepdims=True)
        waiting, self._at_barrier, passed = self._at_barrier, [], False
        for cohort in waiting:
            for part, into in ((~busy, self._ready), (busy, self._at_barrier)):
                if (chosen := self.waves.chosen(part, cohort.waves)).any():
                    into.append(cohort if chosen.all() else cohort.among(part))
                    passed |= into is self._ready
        if passed:
            self.waves.lds.pass_barrier(~busy if busy.any() else None, waiting[0].signalled)

    def _run(self, cohort: Cohort) -> None:
        """Run a cohort until it parts, stops, or reaches another."""
        machine, waves = self._machine, self.waves
        ops, ends = machine.launch.code.ops, machine.launch.section_ends
        waves.active, waves.mode, waves.others_live = cohort.waves, cohort.mode, not self.is_done
        count = (
            waves.shape[0] * waves.shape[1]
            if cohort.waves is None
            else int(np.broadcast_to(cohort.waves, (*waves.shape[:2], 1)).sum())
        )
        horizon = min((one.index for one in self._ready), default=len(ops) + 1)
        probe: Probe | None = None
        while True:
            index = waves.index = cohort.index
            op, step = ops[index], machine.step_at(index)
            cohort.index, cohort.steps = index + 1, cohort.steps + 1
            for counters in cohort.counters:
                counters.before(waves, op)
            if op.waits and cohort.counters[1:]:
                cohort.join_counters()
            if probe and not probe.record(waves, op, step):
                probe = None
            if waves.mode & mode.INDEXING and "valu" in op.desc.tags:
                step = run_indexed
            outcome = step(waves)
            if op.desc.wait_events:
                for counters in cohort.counters:
                    counters.after(waves, op)
                waves.lds.started = []
            cohort.mode = waves.mode
            machine.count(waves, count)
            if isinstance(outcome, Jump):
                if outcome.targets[1:]:
                    self._ready += (
                        replace(cohort.among(some), index=to) for to, some in outcome.targets
                    )
                    return
                cohort.index = outcome.targets[0][0]
                if cohort.index <= index:
                    probe, goes_on = self._jump_back(cohort, probe)
                    if not goes_on:
                        return
            elif outcome is not Stop.END and cohort.index in ends:
                raise UnsupportedError("is the last of the code, and the wave has not ended")
            elif isinstance(outcome, Stop) and not self._stop(cohort, outcome):
                return
            if cohort.index >= horizon:
                self._ready.append(cohort)
                return

    def _stop(self, cohort: Cohort, stop: Stop) -> bool:
        """End a cohort or take it to a barrier. Return whether it goes straight on."""
        if stop is Stop.WAIT:
            if not cohort.signalled:
                self._hang(
                    cohort, self.waves.index, "waits for a barrier that the wave has not signalled"
                )
            self.waves.lds.races.wait_at_barrier(cohort.waves)
            cohort.signalled = False
            return True
        if stop is Stop.END:
            return False
        cohort.signalled = stop is Stop.SIGNAL
        if self.waves.others_live:
            self._at_barrier.append(cohort)
            return False
        self.waves.lds.pass_barrier(None, cohort.signalled)
        return True

    def _jump_back(self, cohort: Cohort, probe: Probe | None) -> tuple[Probe | None, bool]:
        """Look at a loop now and then. Return the probe, and whether the cohort keeps its turn."""
        waves, limit = self.waves, self._machine.launch.max_steps
        cohort.jumps += 1
        if cohort.steps > limit:
            message = (
                f"closes a loop that was not proved endless, "
                f"but is still running after {limit:,} instructions; "
                f"raise the limit if it needs more"
            )
            self._hang(cohort, waves.index, message, proved=False)
        if probe and waves.index > probe.jump:  # that was an inner loop
            return Probe(waves), True
        if probe is None and cohort.jumps >= cohort.next_probe:
            cohort.next_probe = 2 * cohort.jumps
            return Probe(waves), True
        if not (probe and waves.index == probe.jump and probe.end_trip(waves)):
            return probe, True
        if not (endless := probe.verdict(waves)):
            if not waves.others_live:
                return None, True
            self._resting.append(cohort)
        elif endless.polls:
            cohort.polling, cohort.next_probe = (
                (self._machine.timeline.changes, waves.index, endless),
                0,
            )
            self._polling.append(cohort)
        else:
            self._hang(cohort, waves.index, f"closes a loop that cannot end: {endless.reason}")
        return None, False
