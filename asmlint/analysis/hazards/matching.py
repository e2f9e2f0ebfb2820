"""Apply one row of the hazard table to instructions: which registers it is about, and what it asks.

From gfx11 on an operand can be half a register. So the sets of registers here have a VGPR's own bit
for its lower half, and another bit further up for its upper half.
"""

from __future__ import annotations

from typing import NamedTuple

from asmlint.isa.hazards.rows import Hazard, Instr
from asmlint.isa.registers import AGPR0, VGPRS
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

_UPPER = AGPR0 + 256
EVERYTHING = (1 << 2 * _UPPER) - 1


class Demand(NamedTuple):
    """What one row asks of a producer and a consumer."""

    row: Hazard
    needed: int
    registers: int  # those that they share, or the producer's if none need be shared


def whole(halves: int) -> int:
    """Return the registers of which a set has either half."""
    return (halves | halves >> _UPPER) & (1 << _UPPER) - 1


def touched(op: Op, link: Instr, by_halves: bool = True) -> int:
    """Return the registers by which an instruction can be a link."""
    if not link.operands:
        return EVERYTHING
    if not by_halves:
        return op.registers(link.operands) & link.among
    lower = upper = 0
    for one in op.pair or (op,):
        for role in link.operands.split():
            if role in ("reads", "writes"):
                lower |= one.registers(role) & ~one.high_half
                upper |= one.registers(role) & ~one.low_half
            else:
                for value in map(one.operands.get, one.operand_names(role)):
                    if isinstance(value, Register):
                        lower |= 0 if value.half == "h" else value.mask
                        upper |= 0 if value.half == "l" else value.mask
    return lower & link.among | (upper & link.among & VGPRS) << _UPPER


def demand_of(row: Hazard, producer: Op, consumer: Op, by_halves: bool) -> Demand | None:
    """Return what a row asks of two instructions that its selectors name, if it applies."""
    produced = touched(producer, row.producer, by_halves)
    consumed = touched(consumer, row.consumer, by_halves)
    if not (shared := produced & consumed):
        return None
    if row.overlap != "any" and (row.overlap == "exact") != (produced == consumed):
        return None
    first, second = producer.desc, consumer.desc
    if row.same_opcode not in (
        None,
        (first.opcode, first.passes) == (second.opcode, second.passes),
    ):
        return None
    return Demand(row, row.needs(first.passes), whole(shared) if row.producer.operands else 0)
