"""The number that a register holds, where its chain of writers starts from numbers alone."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from asmlint.isa.constants import ONES
from asmlint.program.definitions import Definitions
from asmlint.syntax.values import Register

if TYPE_CHECKING:
    from asmlint.analysis.values.execution.lowering import Lowerer

_DEEPEST = 40  # instructions, which keeps recursion short


class Constants:
    """Folds the constants of one kernel, with the arithmetic of the value analysis."""

    def __init__(self, chains: Definitions) -> None:
        self._chains, self._known = chains, dict[tuple[int, int], int | None]()

    @cached_property
    def _lowerer(self) -> Lowerer:
        from asmlint.analysis.values.execution.lowering import Lowerer

        return Lowerer(self._chains.kernel, follows_data=True)

    def operand(self, index: int, name: str) -> int | None:
        """Return the lowest word of an instruction's operand."""
        value = self._chains.ops[index].operands.get(name)
        if isinstance(value, Register) and value.count:
            return self.before(index, value.first)
        if isinstance(value, Register):
            return 0 if value.name == "null" else None
        return value & ONES if isinstance(value, int) else None

    def before(self, index: int, cell: int, depth: int = 0) -> int | None:
        """Return what a register holds on every path to an instruction."""
        found = None
        for writer in self._chains.reaching(index, cell):
            number = self.written(writer, cell, depth)
            if number is None or found not in (None, number):
                return None
            found = number
        return found

    def written(self, writer: int, cell: int, depth: int = 0) -> int | None:
        """Return what an instruction always puts in a register."""
        if (writer, cell) not in self._known:
            self._known[writer, cell] = None  # which is the answer if a loop leads back to it
            if self._chains.is_plain(writer) and depth < _DEEPEST:
                self._known[writer, cell] = self._fold(writer, cell, depth + 1)
        return self._known[writer, cell]

    def _fold(self, writer: int, cell: int, depth: int) -> int | None:
        from asmlint.analysis.values.execution.cells import Needs

        if self._chains.ops[writer].desc.tags.isdisjoint(("salu", "valu")):
            return None
        assignments = self._lowerer.lower(writer, 0)
        numbers = {at: number for number, at in self._lowerer.cells.constants.items()}

        def value(of: int, step: int) -> int | None:
            """Return what a cell holds before some step of the instruction."""
            at = next((n for n in reversed(range(step)) if assignments[n].destination == of), None)
            if at is None:
                return numbers[of] if of in numbers else self.before(writer, of, depth)
            _, function, sources, needs = assignments[at]
            inputs = [value(one, at) for one in sources] if needs is Needs.NOTHING else [None]
            result = None if None in inputs else function(*inputs)
            return result if isinstance(result, int) else None

        return value(cell, len(assignments))
