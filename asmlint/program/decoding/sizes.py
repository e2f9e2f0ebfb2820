"""What makes an instruction longer than its form."""

from collections.abc import Mapping

from asmlint.isa import duals
from asmlint.isa.constants import float_bits
from asmlint.isa.registers import VGPRS, members
from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.matching import Match
from asmlint.program.ops import Op
from asmlint.syntax.operands import Item


def single_size(found: Match, items: tuple[Item, ...], subtarget: Subtarget) -> int:
    """Return the bytes of one instruction."""
    return found.size + 4 * (subtarget.wide_literals and _has_wide_literal(found, items))


def pair_size(x: Op, y: Op, subtarget: Subtarget) -> int:
    """Return the bytes of a dual instruction."""
    is_wide = subtarget.wide_duals and (
        x.statement.mnemonic in duals.SECOND_ONLY or bool(bank_clash(x, y, duals.BANKS, subtarget))
    )
    return max(x.size, y.size, duals.WIDE_SIZE if is_wide else 0)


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


def bank_clash(x: Op, y: Op, banks: Mapping[str, int], subtarget: Subtarget) -> str | None:
    """Return an operand for which the halves want two VGPRs of one bank."""
    are_moves = "dual_move" in x.desc.tags & y.desc.tags
    for name, count in banks.items():
        one, other = _banked(x, name), _banked(y, name)
        may_share = name != "vdst" and subtarget.generation >= duals.SHARING_FROM
        if may_share and (are_moves or one == other):
            continue
        if {n % count for n in members(one)} & {n % count for n in members(other)}:
            return name
    return None


def _banked(half: Op, name: str) -> int:
    """Return the VGPRs that a half has in one field. `v_dual_fmamk_f32` adds its last source."""
    if "dual_fmamk" in half.desc.tags:
        name = {"src1": "", "src2": "src1"}.get(name, name)
    return half.registers(name) & VGPRS
