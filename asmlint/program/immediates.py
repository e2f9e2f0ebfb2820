"""The operand `hwreg(...)`."""

from typing import NamedTuple

from asmlint.isa.registers import HWREG_IDS
from asmlint.program.matching import MismatchError
from asmlint.syntax.values import Call, Name, Value
from asmlint.syntax.vocabulary import did_you_mean


class HardwareField(NamedTuple):
    """Some bits of a hardware register."""

    register: int
    offset: int
    size: int


def hardware_field(value: Value, item: int) -> HardwareField:
    """Read the operand of `s_getreg` or `s_setreg`."""
    if isinstance(value, int):
        return HardwareField(value & 63, value >> 6 & 31, (value >> 11 & 31) + 1)
    if isinstance(value, Call) and value.name == "hwreg" and len(value.arguments) in (1, 3):
        register, offset, size = (*value.arguments, 0, 32)[:3]
        if isinstance(register, Name):
            name = register.text.removeprefix("HW_REG_").removeprefix("WAVE_")
            if name not in HWREG_IDS:
                hint = did_you_mean(register.text, (f"HW_REG_{known}" for known in HWREG_IDS))
                raise MismatchError(f"unknown hardware register `{register.text}`{hint}", item)
            register = HWREG_IDS[name]
        if isinstance(register, int) and isinstance(offset, int) and isinstance(size, int):
            if 0 <= register < 64 and 0 <= offset < 32 and 1 <= size <= 32:
                return HardwareField(register, offset, size)
            raise MismatchError("hwreg takes an id below 64, and bits within 0 to 31", item)
    raise MismatchError("expected hwreg(register) or hwreg(register, offset, size)", item)
