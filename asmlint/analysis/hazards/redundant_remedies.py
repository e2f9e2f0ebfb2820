"""Which hazard chains an instruction ends, found by searching again without it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from asmlint.analysis.hazards.chain_rules import CODES, chains_for
from asmlint.analysis.hazards.chains import Completion, completions
from asmlint.analysis.redundancy import rewritten
from asmlint.program.decoding.decoder import decoder_for
from asmlint.program.kernels import Kernel, Program
from asmlint.program.ops import InstructionDesc, Op
from asmlint.syntax.statements import parse_instruction

Changes = Mapping[int, str]  # new texts of instructions; an empty one takes it away

_NOTHING = InstructionDesc("", frozenset(("waits",)))


class RedundantRemedies:
    """Says what would go wrong, by LLVM's reckoning, if some instructions were changed."""

    def __init__(self, program: Program) -> None:
        self._program, self._code = program, program.code
        self._before: dict[Kernel, dict[int, list[Completion]]] = {}

    def exposed(self, changes: Changes) -> list[tuple[int, Completion]]:
        """Return the chains that the changes complete or shorten, each with its last link."""
        code = rewritten(self._code, {i: self._op(i, text) for i, text in changes.items()})
        exposed = []
        for kernel in self._program.kernels:
            if changes.keys().isdisjoint(kernel.indices):
                continue
            chains = chains_for(kernel.code.subtarget, True, CODES)
            if kernel not in self._before:
                self._before[kernel] = completions(kernel, chains, as_written=True)
            after = completions(replace(kernel, code=code), chains, as_written=True)
            for index, found in after.items():
                old = self._before[kernel].get(index, ())
                exposed += [
                    (index, one)
                    for one in found
                    if index not in changes
                    and all(o.chain is not one.chain or o.missing < one.missing for o in old)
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
            return decoder_for(self._code.subtarget_at(index))[parse_instruction(text, {})]
        op = self._code.ops[index]
        return Op(op.statement, _NOTHING, 0, op.form, wait_states=0)
