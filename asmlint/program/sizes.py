"""What makes an instruction longer than its form."""

from asmlint.isa import duals
from asmlint.isa.constants import float_bits
from asmlint.isa.targets import Processor
from asmlint.program.matching import Match
from asmlint.program.ops import Op
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Register


def single_size(found: Match, items: tuple[Item, ...], processor: Processor) -> int:
    """Return the bytes of one instruction."""
    return found.size + 4 * (processor.wide_literals and _has_wide_literal(found, items))


def pair_size(x: Op, y: Op, processor: Processor) -> int:
    """Return the bytes of a dual instruction."""
    is_wide = processor.wide_duals and (x.statement.mnemonic in duals.SECOND_ONLY or _clash(x, y))
    return max(x.size, y.size, duals.WIDE_SIZE * is_wide)


def _has_wide_literal(found: Match, items: tuple[Item, ...]) -> bool:
    """Say whether a literal takes 64 bits where it can: unless its other half is implied."""
    for index in found.literals:
        slot, value = found.form.slots[found.operands.index(index)], items[index].value
        if slot.bits == 64:
            bits = float_bits(value, 64) if isinstance(value, float) else value
            if not isinstance(bits, int):
                return True
            if "f64" in found.form.opcode:
                return bool(bits >> 32 and bits & 0xFFFFFFFF)
            return not 0 <= bits < 1 << 31
    return False


def _clash(x: Op, y: Op) -> bool:
    """Say whether the halves want two registers of one bank for the same operand."""
    for name, banks in duals.BANKS.items():
        one, other = x.operands.get(name), y.operands.get(name)
        if (
            isinstance(one, Register)
            and isinstance(other, Register)
            and one.file == other.file == "v"
        ):
            apart = one.first - other.first
            if apart and apart % banks == 0:
                return True
    return False
