"""Which rows an instruction is the remedy of, found by searching again without it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from asmlint.analysis.hazards.recognizer import Violation
from asmlint.analysis.hazards.remedies import with_remedies
from asmlint.analysis.hazards.search import find_violations
from asmlint.analysis.hazards.tracks import rules_for
from asmlint.analysis.redundancy import rewritten
from asmlint.program.decoding.decoder import decode_text
from asmlint.program.kernels import Kernel, Program
from asmlint.program.ops import InstructionDesc, Op

Changes = Mapping[int, str]  # new texts of instructions; an empty one takes it away

_NOTHING = InstructionDesc("", frozenset(("waits",)))


def _violations(kernel: Kernel) -> dict[int, list[Violation]]:
    rules = rules_for(kernel.code.subtarget, pedantic=True)
    return with_remedies([find_violations(kernel, rules, as_written=True)])


class RedundantRemedies:
    """Says what would go wrong, by LLVM's reckoning, if some instructions were changed."""

    def __init__(self, program: Program) -> None:
        self._program, self._code = program, program.code
        self._before: dict[Kernel, dict[int, list[Violation]]] = {}

    def exposed(self, changes: Changes) -> list[tuple[int, Violation]]:
        """Return the violations that the changes cause or worsen, each with its consumer."""
        code = rewritten(self._code, {i: self._op(i, text) for i, text in changes.items()})
        exposed = []
        for kernel in self._program.kernels:
            if changes.keys().isdisjoint(kernel.indices):
                continue
            if kernel not in self._before:
                self._before[kernel] = _violations(kernel)
            after = _violations(replace(kernel, code=code))
            for index, found in after.items():
                old = self._before[kernel].get(index, ())
                exposed += [
                    (index, one)
                    for one in found
                    if index not in changes
                    and all(o.row is not one.row or o.missing < one.missing for o in old)
                ]
        return exposed

    def harmless(self, groups: Sequence[Changes]) -> dict[int, str]:
        """Return as many of some groups of changes as can be made together."""
        made: dict[int, str] = {}
        work = [groups] if groups else []
        while work:
            some = work.pop()
            together = made | {index: text for group in some for index, text in group.items()}
            if not self.exposed(together):
                made = together
            elif len(some) > 1:
                work += some[len(some) // 2 :], some[: len(some) // 2]
        return made

    def _op(self, index: int, text: str) -> Op:
        if text:
            return decode_text(self._code.subtarget_at(index), text)
        op = self._code.ops[index]
        return Op(op.statement, _NOTHING, 0, op.form, wait_states=0)
