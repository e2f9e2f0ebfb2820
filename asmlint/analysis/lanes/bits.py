"""Values of which only some bits are known, such as a register with one half written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from asmlint.analysis.lanes import alu
from asmlint.isa.semantics.integers import Function

if TYPE_CHECKING:
    from asmlint.analysis.lanes.values import Value, Values


@dataclass(frozen=True, slots=True)
class Bits:
    """Each lane's number with every unknown bit clear, and with every one set."""

    least: Value
    most: Value


def moved(values: Values, function: Function, arguments: tuple[Value, ...]) -> Value:
    """Apply a function that moves bits. Only a write of part of a register gives `Bits`."""
    monotone = alu.traits(function).monotone
    if not all(isinstance(one, int) or at in monotone for at, one in enumerate(arguments)):
        return None
    ends = zip(*map(values.extremes, arguments), strict=True)
    least, most = (values.apply(function, *end) for end in ends)
    return least if least == most else Bits(least, most) if function in alu.MERGES else None
