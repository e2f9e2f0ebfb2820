"""Find the form of an instruction that its operands fit, or say why none does."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from asmlint.isa import instructions
from asmlint.isa.constants import is_inline
from asmlint.isa.instructions import Form, Slot
from asmlint.isa.registers import NAMED, SPECIAL_SORTS, VGPR0, span
from asmlint.isa.subtargets import Subtarget
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Name, Register, unmodified
from asmlint.syntax.vocabulary import did_you_mean


class MismatchError(Exception):
    """An instruction that the assembler would refuse."""

    def __init__(self, message: str, item: int | None = None, rule: str = "invalid-operand"):
        super().__init__(message)
        self.item = item
        self.code = rule if "/" in rule else f"syntax/{rule}"


class Outline(NamedTuple):
    """All that matters of an item when choosing a form."""

    kind: str  # a register file, or: modifier constant symbol list
    width: int  # of a constant, the sum of the sizes in which it is inline
    name: str
    marks: frozenset[str] = frozenset()  # those of `_MISFITS` that a slot must allow


_LOW_VGPRS = 128
_HIGH_VGPRS = span(VGPR0 + _LOW_VGPRS, _LOW_VGPRS)
_MISFITS = {
    "neg": "cannot be negated",
    "abs": "cannot have `abs`",
    "sext": "cannot have `sext`",
    "half": "cannot be half a register",
    "high": "must be below v128 in this encoding",
    **{name: f"cannot be {name}" for name in ("null", "m0", "exec", "vcc", "lds_direct")},
    **dict.fromkeys(("flag", "aperture"), "cannot be this register"),
}


class Match(NamedTuple):
    """A form, with the index of the item that fills each slot and of each modifier."""

    form: Form
    operands: tuple[int, ...]
    modifiers: tuple[int, ...]
    literals: tuple[int, ...]
    misfit: tuple[str, int] | None = None  # why the assembler refuses it after all, and the item

    @property
    def size(self) -> int:
        """The encoded size in bytes."""
        return self.form.size + (4 if self.literals else 0)


_REGISTER_NOUNS = {"v": "a VGPR", "a": "an AGPR", "s": "an SGPR"}
_OTHER_NOUNS = {
    "vcc": "",  # named by the wave size
    "inline": "an inline constant",
    "literal": "a constant",
    "imm": "a number",
    "label": "a label",
    "off": "`off`",
}


@lru_cache(maxsize=4096, typed=True)
def _inline_sizes(number: int | float) -> int:
    return sum(bits for bits in (16, 32, 64) if is_inline(number, bits))


@cache
def lane_mask(subtarget: Subtarget) -> Register:
    """Return VCC, as far as it has a bit for each lane."""
    name = "vcc" if subtarget.wave_size == 64 else "vcc_lo"
    return Register("s", *NAMED[name], name)


def outline(item: Item, subtarget: Subtarget) -> Outline:
    """Reduce an item to what decides the form."""
    value = item.value
    if item.key:
        return Outline("modifier", isinstance(value, Name) and "RETURN" in value.text, item.key)
    if type(value) is Register:
        return Outline(value.file, value.count, value.name, _marks(value, subtarget))
    if isinstance(value := unmodified(value), int | float):
        kind = "symbol" if item.word == "off" else "constant"  # it can still be the keyword
        return Outline(kind, 0 if item.late else _inline_sizes(value), item.word)
    if isinstance(value, tuple):
        return Outline("list", sum(one.count for one in value if isinstance(one, Register)), "")
    return Outline("constant", 0, item.word)


def _marks(register: Register, subtarget: Subtarget) -> frozenset[str]:
    # From gfx11 on, the short encoding of a 16-bit operand reaches only the lower VGPRs.
    is_high = subtarget.generation > 10 and register.mask & _HIGH_VGPRS
    if not (register.name or register.half or is_high):
        return register.modified
    stem = register.name.removesuffix("_lo").removesuffix("_hi")
    marks = SPECIAL_SORTS.get(stem), register.half and "half", is_high and "high"
    return register.modified.union(mark for mark in marks if isinstance(mark, str) and mark)


def _fits(slot: Slot, item: Outline, subtarget: Subtarget) -> bool:
    kind, width, name, marks = item
    if kind == "symbol":
        either = Outline("constant", 0, name), Outline("constant", width, "")
        return any(_fits(slot, one, subtarget) for one in either)
    if kind == "constant":
        if name == "off":
            return "off" in slot.accepts or "word" in slot.accepts
        # A pair of 16-bit values has the inline constants of 32 bits too.
        if "inline" in slot.accepts and width & (slot.bits | 32 * (slot.bits == 16)):
            return True
        return not slot.accepts.isdisjoint(("literal", "imm", "label", "word"))
    mask = lane_mask(subtarget)
    if name == mask.name and "vcc" in slot.accepts:
        return True
    is_listed = bool(name and marks & slot.specials)
    if name == "null":  # it reads as 0 and drops what is written, in any width
        return "word" in slot.accepts or (subtarget.generation >= 10 and "s" in slot.accepts)
    if width == 0 or name == "scc":  # a read-only source fits any width
        return is_listed or not (slot.writes or slot.accepts.isdisjoint(("s", "inline")))
    if kind == "list":  # the addresses of an image instruction
        return subtarget.generation >= 10 and slot.name == "vaddr" and width > 1
    return (is_listed or kind in slot.accepts) and width in (slot.widths or (mask.count,))


def _describe(slot: Slot, mask: Register) -> str:
    nouns = [noun for kind, noun in _REGISTER_NOUNS.items() if kind in slot.accepts]
    widths = slot.widths or (mask.count,)
    if nouns and widths != (1,):
        files = " or ".join(f"{noun.split()[1]}s" for noun in nouns)
        nouns = [f"{' or '.join(map(str, widths))} {files}"]
    others = slot.accepts - {"inline"} if "literal" in slot.accepts else slot.accepts
    return (
        " or ".join([*nouns, *(n or mask.name for k, n in _OTHER_NOUNS.items() if k in others)])
        or "a name"
    )


def _try(
    form: Form, mnemonic: str, items: tuple[Outline, ...], subtarget: Subtarget
) -> Match | tuple[int, MismatchError]:
    """Return the match, or how far it got and what stopped it."""
    operands: list[int] = []
    modifiers: list[int] = []
    literals: list[int] = []
    mask = lane_mask(subtarget)
    for index, item in enumerate(items):
        kind, width, name, _ = item
        slot = form.slots[len(operands)] if len(operands) < len(form.slots) else None
        flag = kind in ("constant", "symbol") and name and (slot is None or slot.optional)
        if kind == "modifier" or (flag and (slot is None or name in form.modifiers)):
            if name not in form.modifiers and not _turns_off(name, mnemonic, subtarget):
                hint = did_you_mean(name, form.modifiers) if len(name) > 2 else ""
                return index, MismatchError(
                    f"`{name}` is not a modifier of {mnemonic}{hint}", index
                )
            modifiers.append(index)
        elif slot is None:
            count = len(form.slots)
            message = f"{mnemonic} takes {count} operand{'s' * (count != 1)}; this is one too many"
            return index, MismatchError(message, index)
        elif _fits(slot, item, subtarget):
            if (
                kind in ("constant", "symbol")
                and "literal" in slot.accepts
                and not width & slot.bits
            ):
                literals.append(index)
            operands.append(index)
        else:
            message = f"operand {len(operands) + 1} of {mnemonic} must be {_describe(slot, mask)}"
            return index, MismatchError(message, index)
    if missing := [slot for slot in form.slots[len(operands) :] if not slot.optional]:
        message = f"{mnemonic} lacks operand {len(operands) + 1}, {_describe(missing[0], mask)}"
        return len(items), MismatchError(message)
    given = (items[at].name for at in modifiers if items[at] != Outline("modifier", 0, "th"))
    if form.requires and form.requires.isdisjoint(given):
        needed = " or ".join(sorted(form.requires, reverse=True)[:3])
        return len(items), MismatchError(f"with these operands {mnemonic} needs {needed}")
    misfit = _misfit(form, mnemonic, operands, items)
    return Match(form, tuple(operands), tuple(modifiers), tuple(literals), misfit)


def can_begin(form: Form, mnemonic: str, items: tuple[Outline, ...], subtarget: Subtarget) -> bool:
    """Say whether some items are a form's first, or all of them."""
    result = _try(form, mnemonic, items, subtarget)
    if isinstance(result, Match):
        return not result.misfit
    operands = [at for at, item in enumerate(items) if item.kind != "modifier"]
    return result[0] == len(items) and not _misfit(form, mnemonic, operands, items)


def _turns_off(name: str, mnemonic: str, subtarget: Subtarget) -> bool:
    """Recognise a flag such as `noglc`, which says only what leaving out `glc` does."""
    forms = instructions.forms(subtarget.name, mnemonic)
    return name.startswith("no") and any(name[2:] in form.modifiers for form in forms)


def _misfit(
    form: Form, mnemonic: str, operands: list[int], items: tuple[Outline, ...]
) -> tuple[str, int] | None:
    """Say why an encoding has no room for an operand that is of the right kind."""
    for number, (slot, index) in enumerate(zip(form.slots, operands, strict=False), 1):
        if items[index].marks and not slot.accepts <= {"vcc", "word"}:
            marks = items[index].marks - slot.source_modifiers - slot.specials
            if marks := marks if slot.vgpr_limit == _LOW_VGPRS else marks - {"high"}:
                return f"operand {number} of {mnemonic} {_MISFITS[min(marks)]}", index
    return None


def _loads_lds_with_a_destination(
    subtarget: Subtarget, mnemonic: str, items: tuple[Outline, ...]
) -> bool:
    """Say whether a load with `lds` would be right without its first register."""
    if not (items and items[0].kind in ("v", "a") and any(item.name == "lds" for item in items)):
        return False
    forms = (one for one in instructions.forms(subtarget.name, mnemonic) if "lds" in one.modifiers)
    return any(isinstance(_try(form, mnemonic, items[1:], subtarget), Match) for form in forms)


@lru_cache(maxsize=20_000)
def match(subtarget: Subtarget, mnemonic: str, items: tuple[Outline, ...]) -> Match:
    """Choose the form that the assembler would. Raise MismatchError if there is none."""
    failures, cramped = [], []
    for form in instructions.forms(subtarget.name, mnemonic):
        result = _try(form, mnemonic, items, subtarget)
        if not isinstance(result, Match):
            usual = not form.requires, "offen" in form.requires, len(form.slots)
            failures.append(((result[0], *usual), result[1]))
        elif not result.misfit:
            return result
        else:
            cramped.append(result)
    if cramped:
        return cramped[0]
    for size in set(subtarget.wave_sizes) - {subtarget.wave_size}:
        tries = (
            _try(form, mnemonic, items, subtarget.in_waves_of(size))
            for form in instructions.forms(subtarget.name, mnemonic)
        )
        if any(isinstance(result, Match) for result in tries):
            raise MismatchError(
                f"these lane masks are for waves of {size}, not {subtarget.wave_size}; if the "
                f"kernel runs in those, add `; asmlint: wave-size={size}` or pass --wave-size"
            )
    if _loads_lds_with_a_destination(subtarget, mnemonic, items):
        raise MismatchError(
            f"with `lds`, {mnemonic} writes LDS and no register; remove this operand, which only "
            "older assemblers take",
            0,
        )
    if failures:
        raise max(failures, key=lambda failure: failure[0])[1]
    hint = did_you_mean(mnemonic, instructions.mnemonics(subtarget.name))
    if instructions.subtargets_with(mnemonic):
        raise MismatchError(
            f"{subtarget.name} does not have {mnemonic}{hint}", rule="unsupported-instruction"
        )
    raise MismatchError(f"unknown instruction `{mnemonic[:80]}`{hint}", rule="unknown-instruction")
