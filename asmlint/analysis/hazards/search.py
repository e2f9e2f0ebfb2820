"""Run the hazard recognizer along every path of a kernel."""

from __future__ import annotations

from typing import NamedTuple

from asmlint.analysis.hazards.recognizer import HazardRecognizer, OpenGaps, Violation, join
from asmlint.analysis.hazards.remedies import insertion_for
from asmlint.analysis.hazards.tracks import HazardRules, Track
from asmlint.program.dataflow import solve
from asmlint.program.decoding.decoder import decode_text
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.places import Step
from asmlint.program.unseen import open_entries, open_exits

# Most gaps are short. If a block is visited again and this many instructions into it the same ones
# are open as last time, the rest of it need not be run again.
_HEAD_OF_BLOCK = 32


def find_violations(
    kernel: Kernel, rules: HazardRules, as_written: bool = False
) -> dict[Step, list[Violation]]:
    """Return the rows that each instruction breaks, as if earlier ones had their rows' remedies.

    With `as_written` no remedy is assumed, and code that cannot be seen is taken to hold the worst
    producer or consumer.
    """
    return _PathSearch(kernel, rules, as_written).run() if rules.rows else {}


class _Tail(NamedTuple):
    """What the part of a block after its head did with some open gaps."""

    before: OpenGaps
    violations: dict[Step, list[Violation]]
    after: OpenGaps


class _PathSearch:
    def __init__(self, kernel: Kernel, rules: HazardRules, as_written: bool) -> None:
        self._kernel, self._ops, self._rules = kernel, kernel.code.ops, rules
        self._applies_remedies = rules.has_remedies and not as_written
        self._followed = self._tracks_with_a_consumer() if rules.has_remedies else set()
        self._heads: dict[Block, dict[Step, list[Violation]]] = {}
        self._tails: dict[Block, _Tail] = {}
        self._crossing = [t for t in rules.tracks if t.rows[0].crosses_calls and not t.previous]
        self._entries = open_entries(kernel) if self._crossing else set()
        self._exits = open_exits(kernel) if self._crossing else set()
        if self._crossing and not as_written:
            self._keep_function_boundaries()

    def _tracks_with_a_consumer(self) -> set[Track]:
        """Return the tracks of the rows that this kernel could break."""
        rules = self._rules
        roles = {rules[op].roles for op in self._kernel.distinct_ops}
        rows = {row for one in roles for track in one.consumes for row in track.rows}
        return {t for t in rules.tracks if t.rows[0] in rows or t.rows[0].crosses_calls}

    def _keep_function_boundaries(self) -> None:
        """Assume unseen links only where a caller or callee can supply them.

        An undecodable word is no call, and nameless code that never returns is no function.
        """
        kernel = self._kernel
        undecoded = {b for b in kernel.blocks if "opaque" in self._ops[b.stop - 1].desc.tags}
        self._exits -= undecoded
        self._entries -= {block.fallthrough for block in undecoded}
        if not (kernel.name or any(map(kernel.returns_from, set(kernel.blocks) - undecoded))):
            self._entries.discard(kernel.blocks[0])

    def run(self) -> dict[Step, list[Violation]]:
        start = HazardRecognizer(self._rules, {})
        for track in self._followed:
            if track.rows[0].from_start and not track.previous:
                start.assume_producer(track)
        solve(self._kernel.blocks, start.state(), self._transfer, join)
        found: dict[Step, list[Violation]] = {}
        for block, head in self._heads.items():
            found |= head | (self._tails[block].violations if block in self._tails else {})
        return found

    def _transfer(self, block: Block, before: OpenGaps) -> OpenGaps:
        recognizer = HazardRecognizer(self._rules, before, self._followed)
        for track in self._crossing if block in self._entries else ():
            recognizer.assume_producer(track)
        is_split = block.stop - block.start > 2 * _HEAD_OF_BLOCK
        middle = block.start + _HEAD_OF_BLOCK if is_split else block.stop
        self._heads[block] = self._run(recognizer, block, range(block.start, middle))
        after = recognizer.state()
        if is_split:
            if block not in self._tails or self._tails[block].before != after:
                found = self._run(recognizer, block, range(middle, block.stop))
                self._tails[block] = _Tail(after, found, recognizer.state())
            after = self._tails[block].after
        return {} if block.exits_to_unknown else after

    def _run(
        self, recognizer: HazardRecognizer, block: Block, indices: range
    ) -> dict[Step, list[Violation]]:
        found: dict[Step, list[Violation]] = {}
        last = block.stop - 1 if self._crossing and self._leads_to_unseen_code(block) else None
        for index in indices:
            op = self._ops[index]
            violations = recognizer.violations(op)
            if index == last:
                violations += recognizer.left_to_unseen_code(op)
            if violations:
                found[block, index] = violations
                if self._applies_remedies:
                    subtarget = self._kernel.code.subtarget
                    insertion = insertion_for(op, [v for v in violations if v.row.remedy], True)
                    for text in (*insertion.instructions, *insertion.waits(subtarget)):
                        recognizer.pass_over(decode_text(subtarget, text))
            recognizer.issue(index, op)
        return found

    def _leads_to_unseen_code(self, block: Block) -> bool:
        is_open = block in self._exits or not self._entries.isdisjoint(block.jumps)
        return is_open and not self._ops[block.stop - 1].desc.tags.isdisjoint(("call", "indirect"))
