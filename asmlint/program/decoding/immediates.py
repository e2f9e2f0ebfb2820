"""Operands that are written with names: `hwreg(...)`, `sendmsg(...)` and export targets."""

from typing import NamedTuple

from asmlint.isa import instructions
from asmlint.isa.instructions import Slot
from asmlint.isa.registers import HWREG_IDS
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.tags import opcode_tags
from asmlint.program.decoding.matching import MismatchError
from asmlint.syntax.values import Call, Name, Value
from asmlint.syntax.vocabulary import did_you_mean

_NOUNS = {"hwreg": "hardware register", "format": "format", "export": "export target"}
_MESSAGE_FIELDS = range(256), range(8), range(4)  # the id, the operation and the stream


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


def check_name(value: Value, category: str, item: int, subtarget: Subtarget) -> None:
    """Raise MismatchError for a name that a processor does not have."""
    known = instructions.names(subtarget.name, category)
    if isinstance(value, Name) and value.text not in known:
        hint = did_you_mean(value.text, known)
        raise MismatchError(
            f"{subtarget.name} has no {_NOUNS[category]} `{value.text}`{hint}", item
        )


def check_symbolic(opcode: str, slot: Slot, value: Value, item: int, subtarget: Subtarget) -> None:
    """Raise MismatchError if an immediate operand has a name that means nothing in it."""
    if slot.name == "tgt":
        check_name(value, "export", item, subtarget)
    elif isinstance(value, Call) and value.name == "hwreg" and value.arguments:
        check_name(value.arguments[0], "hwreg", item, subtarget)
    elif isinstance(value, Call) and "message" in opcode_tags(opcode):
        _check_message(value, item, subtarget)


def _check_message(call: Call, item: int, subtarget: Subtarget) -> None:
    arguments = call.arguments
    if call.name != "sendmsg" or not 0 < len(arguments) <= len(_MESSAGE_FIELDS):
        raise MismatchError(
            "expected sendmsg(message), with an operation and a stream if any", item
        )
    for argument, field in zip(arguments, _MESSAGE_FIELDS, strict=False):
        if isinstance(argument, int) and argument not in field:
            raise MismatchError(f"{argument} does not fit in its field of the message", item)
    if not isinstance(message := arguments[0], Name):
        return
    known = [name.partition(",") for name in instructions.names(subtarget.name, "message")]
    operations = sorted(operation for name, _, operation in known if name == message.text)
    if not operations:
        hint = did_you_mean(message.text, (name for name, _, _ in known))
        raise MismatchError(f"{subtarget.name} has no message `{message.text}`{hint}", item)
    given = arguments[1] if arguments[1:] else Name("")
    if given.text not in operations if isinstance(given, Name) else operations == [""]:
        wanted = " or ".join(operations) or "no operation"
        raise MismatchError(f"{message.text} takes {wanted}", item)
