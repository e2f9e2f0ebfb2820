"""Where the values come from that the text does not give."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol

from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.terms import (
    ANYTHING,
    Bounds,
    Origin,
    Plain,
    Sum,
    Term,
    TermKind,
    split,
    variation_of,
)
from asmlint.analysis.values.domain.threads import BY_LANE, BY_WAVE
from asmlint.analysis.values.domain.values import Values


class Load(NamedTuple):
    """How some bytes of global memory are read."""

    size: int
    vector: bool


class Outcome(NamedTuple):
    """One result of an instruction. For a load, the number is that of its register."""

    at: int  # the instruction
    number: int = 0


class Inputs(Protocol):
    """Gives a kernel its inputs: as unknowns for a proof, or as numbers for a replay."""

    def register(self, name: Hashable, varies: int) -> Plain:
        """Return what a register holds at launch, or the value of a symbol."""

    def load(
        self, load: Load, into: Outcome, base: Plain, address: Plain, others: Sequence[Plain]
    ) -> Plain:
        """Return what memory holds. Only the lower word of the address is given as such."""

    def moment(self, varies: int) -> Plain:
        """Return something that differs each time, for results that may."""

    def computed(
        self, outcome: Outcome, operands: Sequence[Plain], bounds: Bounds, across: int, data: bool
    ) -> Plain:
        """Return a result that depends only on some operands.

        `across` is 0 if each lane uses just its own, BY_LANE if it may use those of other lanes
        too, and BY_WAVE if there is then one result for the wave.
        """


class UnknownInputs:
    """Makes a term of each input."""

    def __init__(self, values: Values, fixed: Mapping[tuple[int, int], int]) -> None:
        """`fixed` has the bytes that the launch decides, by their pointer's SGPR and offset."""
        self._values, self._terms, self._fixed = values, values.terms, fixed
        self.pointers: dict[Term, None] = {}  # the inputs that addresses start from
        self.loaded_into: dict[Term, Outcome] = {}  # where each load was first seen
        self.agreement: Agreement | None = None  # if it is wanted

    def register(self, name: Hashable, varies: int) -> Plain:
        origins = Origin.DATA if varies & BY_LANE else Origin.ARGUMENT
        return self._terms.term(TermKind.INPUT, name, varies=varies, origins=origins)

    def load(
        self, load: Load, into: Outcome, base: Plain, address: Plain, others: Sequence[Plain]
    ) -> Plain:
        offset, parts = split(address)
        if len(parts) == 1 and parts[0][0].kind is TermKind.INPUT and isinstance(offset, int):
            octets = [self._fixed.get((parts[0][0].label, offset + n)) for n in range(load.size)]
            if None not in octets:
                return sum((octet or 0) << 8 * n for n, octet in enumerate(octets))
        whole = (term for term, times in split(base)[1] if times == 1 and not term.varies)
        self.pointers.update(
            (term, None) for term in whole if term.kind in (TermKind.INPUT, TermKind.LOAD)
        )
        most = (1 << 8 * load.size) - 1
        bounds, origins = Bounds(0, most, most), Origin.DATA if load.vector else Origin.ARGUMENT
        found = self._terms.term(TermKind.LOAD, load, (address, *others), bounds, origins=origins)
        self.loaded_into.setdefault(split(found)[1][0][0], into)
        return found

    def moment(self, varies: int) -> Plain:
        return self._terms.symbol(TermKind.COMPUTED, None, varies)

    def computed(
        self,
        outcome: Outcome,
        operands: Sequence[Plain],
        bounds: Bounds = ANYTHING,
        across: int = 0,
        data: bool = False,
    ) -> Plain:
        varies = across & BY_LANE
        for operand in operands:
            varies |= variation_of(operand)
        varies &= ~BY_LANE if across == BY_WAVE else -1
        origins = Origin.UNFOLLOWED | Origin.DATA * data
        result = self._terms.term(
            TermKind.COMPUTED, outcome, tuple(operands), bounds, varies=varies, origins=origins
        )
        if (agreement := self.agreement) and isinstance(result, Sum):
            classes = agreement.meet(*map(agreement.of, operands))
            if across:
                lane = self._values.threads.lane if across == BY_LANE else 0
                classes = agreement.meet(agreement.of_waves(classes), lane)
            agreement.declare(result, classes)
        return result
