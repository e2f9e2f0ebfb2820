"""Check the values of modifiers such as `offset:16` and `op_sel:[0,1]`."""

from __future__ import annotations

from collections.abc import Collection

from asmlint.isa import instructions
from asmlint.isa.constants import (
    BIT_LISTS,
    LANE_LISTS,
    MODIFIER_CHOICES,
    MODIFIER_RANGES,
    NUMBERED_CHOICES,
    SWIZZLES,
    ZERO_IF_ABSENT,
)
from asmlint.isa.instructions import Form
from asmlint.isa.subtargets import SUBTARGETS, Subtarget
from asmlint.isa.tags import opcode_tags
from asmlint.program.decoding.immediates import check_name
from asmlint.program.decoding.matching import Match, MismatchError
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Call, Name, Value
from asmlint.syntax.vocabulary import did_you_mean

_LONGEST_BIT_LIST = 4
_MASK_BITS = 5


def check_modifiers(match: Match, items: tuple[Item, ...], subtarget: Subtarget) -> None:
    """Raise MismatchError for a modifier that is repeated, missing, or has an impossible value."""
    form, given = match.form, set[str]()
    allowed = instructions.allowed(form.values)
    for index in match.modifiers:
        key, value = items[index].key, items[index].value
        if key and key in given:
            raise MismatchError(f"{key} is given twice", index)
        given.add(key)
        if key == "format" and isinstance(value, tuple):
            for part in value:  # later targets take the two parts of gfx9 too, in some pairs
                is_whole = isinstance(part, Name) and part.text.startswith("BUF_FMT_")
                check_name(part, "format", index, subtarget if is_whole else SUBTARGETS["gfx900"])
        elif isinstance(value, Call) and "swizzle" in opcode_tags(form.opcode):
            _check_swizzle(value, index)
        elif key:
            _check_value(key, value, index, form)
    for key in ZERO_IF_ABSENT:
        if key in allowed and key not in given and 0 not in allowed[key]:
            raise MismatchError(f"operands of these widths need {key}:{_listed(allowed[key])}")
    if "dim" in form.modifiers and "dim" not in given:
        raise MismatchError("this needs a dimension, such as dim:SQ_RSRC_IMG_2D")


def check_range(name: str, value: Value, index: int, form: Form) -> None:
    """Raise MismatchError for a number that its field cannot hold."""
    limits = instructions.allowed(form.values).get(name) or MODIFIER_RANGES.get(name)
    if isinstance(limits, range) and isinstance(value, int) and value not in limits:
        message = f"{name} is {value}, but it takes {limits[0]} to {limits[-1]} here"
        raise MismatchError(message, index)


def _check_value(key: str, value: Value, index: int, form: Form) -> None:
    choices = instructions.allowed(form.values).get(key) or MODIFIER_CHOICES.get(key)
    if key in BIT_LISTS:
        _check_bits(key, value, index, choices or range(_LONGEST_BIT_LIST))
    elif count := LANE_LISTS.get(key):
        lanes = value if isinstance(value, tuple) else ()
        if len(lanes) != count or any(lane not in range(count) for lane in lanes):
            raise MismatchError(f"{key} takes {count} lanes, each 0 to {count - 1}", index)
    elif choices is None or isinstance(choices, range):
        check_range(key, value, index, form)
    elif (written := value.text if isinstance(value, Name) else value) not in choices and not (
        key in NUMBERED_CHOICES and value in range(len(choices))
    ):
        hint = did_you_mean(written, map(str, choices)) if isinstance(written, str) else ""
        here = " with operands of these widths" if key in ZERO_IF_ABSENT else ""
        raise MismatchError(f"{key} takes one of {_listed(choices, ', ')}{here}{hint}", index)


def _listed(choices: Collection[int | str], joint: str = " or ") -> str:
    return joint.join(map(str, choices if isinstance(choices, tuple) else sorted(choices, key=str)))


def _check_bits(key: str, value: Value, index: int, places: Collection[int | str]) -> None:
    bits = value if isinstance(value, tuple) else ()
    if not 0 < len(bits) <= _LONGEST_BIT_LIST or any(bit not in (0, 1) for bit in bits):
        raise MismatchError(f"{key} takes a list of up to four bits, such as [0,1]", index)
    for place, bit in enumerate(bits):
        if bit and place not in places:
            raise MismatchError(f"bit {place} of {key} must be 0 for this instruction", index)


def _check_swizzle(call: Call, index: int) -> None:
    mode, *arguments = call.arguments or (0,)
    if call.name != "swizzle" or not isinstance(mode, Name) or mode.text not in SWIZZLES:
        raise MismatchError(f"expected swizzle(MODE, ...), one of {', '.join(SWIZZLES)}", index)
    wanted = SWIZZLES[mode.text]
    if not wanted:
        mask = arguments[0] if len(arguments) == 1 else None
        if not isinstance(mask, str) or len(mask) != _MASK_BITS or mask.strip("01pi"):
            raise MismatchError('the mask is five of 0, 1, p and i, such as "00pip"', index)
    elif len(arguments) != len(wanted):
        raise MismatchError(f"{mode.text} takes {len(wanted)} numbers", index)
    for argument, choices in zip(arguments, wanted, strict=False):
        if argument not in choices:
            raise MismatchError(f"{mode.text} takes {min(choices)} to {max(choices)} here", index)
