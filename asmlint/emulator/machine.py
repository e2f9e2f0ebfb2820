"""Run a launch, one batch of workgroups after another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.batch import Batch, HaltError
from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.faults import Fault
from asmlint.emulator.instructions.dispatch import step_of
from asmlint.emulator.instructions.operands import Step
from asmlint.emulator.launch import Launch
from asmlint.emulator.memory.ordering import Timeline
from asmlint.program.ops import Op
from asmlint.rules.coverage.emulation import NOT_EMULATED
from asmlint.rules.rule import Rule

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

Progress = Callable[
    [int, int, int], None
]  # the workgroups that are done, all, and the instructions

# Enough lanes that Python's share of the time is small, and few enough to stay in the caches.
_BATCH_LANES = 1 << 16
_MOST_WAITING_BATCHES = 64
_PROGRESS_STEPS = 1000


class Machine:
    """The state of one launch."""

    def __init__(self, launch: Launch, progress: Progress | None = None) -> None:
        self.launch, self.timeline = launch, Timeline()
        self.faults: dict[tuple[str, int], Fault] = {}
        self.instructions = 0  # of all waves
        self.watchers: dict[int, list[Callable[[Waves], None]]] = {}  # called after an instruction
        self._steps: dict[Op | int, Step] = {}
        self._progress, self._done, self._ticks = progress, 0, 0

    def step_at(self, index: int) -> Step:
        """Return what carries out an instruction."""
        op = self.launch.code.ops[index]
        if step := self._steps.get(op) or self._steps.get(index):
            return step
        by_place = op.statement.uses or not op.desc.tags.isdisjoint(
            ("branch", "plain_branch", "call", "gets_pc")
        )
        step = self._steps[index if by_place else op] = step_of(self.launch, op, index)
        return step

    def count(self, waves: Waves, count: int) -> None:
        """Note that some waves have run an instruction."""
        self.instructions += count
        self._ticks += 1
        for watcher in self.watchers.get(waves.index, ()):
            watcher(waves)
        if self._progress and not self._ticks % _PROGRESS_STEPS:
            self._progress(self._done, self.launch.group_count, self.instructions)

    def mnemonic(self, index: int) -> str:
        """Return an instruction's name as it is written."""
        return self.launch.code.ops[index].statement.mnemonic

    def tags(self, index: int) -> frozenset[str]:
        """Return an instruction's tags."""
        return self.launch.code.ops[index].desc.tags

    def is_new(self, rule: Rule, index: int) -> bool:
        """Say whether an instruction has yet to break a rule."""
        return (rule.code, index) not in self.faults

    def report(self, fault: Fault) -> None:
        """Keep a fault, unless the instruction has had one of that rule."""
        self.faults.setdefault((fault.rule.code, fault.index), fault)

    def run(self) -> bool:
        """Return whether every wave ran to its end."""
        try:
            with np.errstate(all="ignore"):
                self._run_batches()
        except HaltError:
            return False
        return True

    def _run_batches(self) -> None:
        launch = self.launch
        size = max(_BATCH_LANES // (launch.waves_per_group * launch.subtarget.wave_size), 1)
        waiting: list[Batch] = []  # for a later workgroup to write a flag
        for first in range(0, launch.group_count, size):
            waiting.append(Batch(self, range(first, min(first + size, launch.group_count))))
            while sum(map(self._advance, waiting)):
                self._done += sum(len(batch.waves.groups) for batch in waiting if batch.is_done)
                waiting = [batch for batch in waiting if not batch.is_done]
            if len(waiting) > _MOST_WAITING_BATCHES:
                waiting[0].report_hang(", among more workgroups than a GPU holds at once")
        if waiting:
            waiting[0].report_hang(
                " among the workgroups that were chosen" if launch.chosen else ""
            )

    def _advance(self, batch: Batch) -> bool:
        try:
            return batch.run()
        except UnsupportedError as error:
            waves = batch.waves
            worker = waves.first_in(waves.active, has_lanes=False)
            message = f"{error}, so the run stopped here, in {worker}"
            self.report(Fault(NOT_EMULATED, waves.index, message, worker, severity="warning"))
            raise HaltError from None
