"""Operands with fields of their own: the counts of `s_waitcnt`, and `hwreg(...)`."""

from typing import NamedTuple

from asmlint.isa.counters import COUNTERS, Counter
from asmlint.isa.registers import HWREG_IDS
from asmlint.program.matching import MismatchError
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Call, Deferred, Name, Value
from asmlint.syntax.vocabulary import did_you_mean


def _joined(value: Value) -> list[Value]:
    if isinstance(value, Deferred) and value.operator == "&":
        return [part for argument in value.arguments for part in _joined(argument)]
    return [value]


def wait_counts(items: tuple[Item, ...]) -> dict[Counter, int]:
    """Return the counters that an `s_waitcnt` waits on, with their counts."""
    counts = {}
    if not items:
        raise MismatchError("s_waitcnt lacks its counts, such as vmcnt(0)")
    if len(items) == 1 and isinstance(number := items[0].value, int):
        counts = {counter: counter.decode(number) for counter in COUNTERS.values()}
        items = ()
    for index, item in enumerate(items):
        for field in _joined(item.value):
            if not isinstance(field, Call) or len(field.arguments) != 1:
                raise MismatchError("expected a count such as vmcnt(0)", index)
            counter, count = COUNTERS.get(field.name.removesuffix("_sat")), field.arguments[0]
            if counter is None:
                hint = did_you_mean(field.name, COUNTERS)
                raise MismatchError(f"there is no counter `{field.name}`{hint}", index)
            if isinstance(count, int) and field.name.endswith("_sat"):
                count = count if 0 <= count <= counter.maximum else counter.maximum
            if not (isinstance(count, int) and 0 <= count <= counter.maximum):
                raise MismatchError(f"{counter.name} takes 0 to {counter.maximum}", index)
            counts[counter] = count
    return {counter: count for counter, count in counts.items() if count < counter.maximum}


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
