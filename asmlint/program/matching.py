"""Find the form of an instruction that its operands fit, or say why none does."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from asmlint.isa import instructions
from asmlint.isa.constants import is_inline
from asmlint.isa.instructions import Form, Slot
from asmlint.isa.registers import NAMED, VGPR0, span
from asmlint.isa.targets import Processor
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Call, Name, Register
from asmlint.syntax.vocabulary import did_you_mean


class MismatchError(Exception):
    """An instruction that the assembler would refuse."""

    def __init__(self, message: str, item: int | None = None, rule: str = "invalid-operand"):
        super().__init__(message)
        self.item = item
        self.code = f"syntax/{rule}"


# All that matters of an item when choosing a form: (kind, width or inline sizes, name).
Outline = tuple[str, int, str]
_MODIFIED, _HIGH = "-", "^"  # in the name of a numbered register
_HIGH_VGPRS = span(VGPR0 + 128, 128)


class Match(NamedTuple):
    """A form, with the index of the item that fills each slot and of each modifier."""

    form: Form
    operands: tuple[int, ...]
    modifiers: tuple[int, ...]
    literals: tuple[int, ...]

    @property
    def size(self) -> int:
        """The encoded size in bytes."""
        return self.form.size + 4 * bool(self.literals)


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
def lane_mask(processor: Processor) -> Register:
    """Return VCC, as far as it has a bit for each lane."""
    name = "vcc" if processor.wave_size == 64 else "vcc_lo"
    return Register("s", *NAMED[name], name)


def outline(item: Item, processor: Processor) -> Outline:
    """Reduce an item to what decides the form."""
    value = item.value
    if item.key:
        return "modifier", int(isinstance(value, Name) and "RETURN" in value.text), item.key
    if type(value) is Register:
        # From gfx11 on, the short encoding of a 16-bit operand reaches only the lower VGPRs.
        is_high = processor.generation > 10 and value.mask & _HIGH_VGPRS
        return (
            value.file,
            value.count,
            value.name or _MODIFIED * value.modified + _HIGH * bool(is_high),
        )
    if isinstance(value, int | float):
        kind = "symbol" if item.word == "off" else "constant"  # it can still be the keyword
        return kind, 0 if item.late else _inline_sizes(value), item.word
    if isinstance(value, tuple):
        return "list", sum(one.count for one in value if isinstance(one, Register)), ""
    if isinstance(value, Call) and value.name in ("abs", "neg", "sext"):
        return (
            outline(Item(value.arguments[0]), processor) if value.arguments else ("constant", 0, "")
        )
    return "constant", 0, item.word


def _fits(slot: Slot, item: Outline, processor: Processor) -> bool:
    kind, width, name = item
    if kind == "symbol":
        return any(_fits(slot, ("constant", *one), processor) for one in ((0, name), (width, "")))
    if kind == "constant":
        if name == "off":
            return "off" in slot.accepts or "word" in slot.accepts
        if "inline" in slot.accepts and width & slot.bits:
            return True
        return not slot.accepts.isdisjoint(("literal", "imm", "label", "word"))
    mask = lane_mask(processor)
    if name == mask.name and "vcc" in slot.accepts:
        return True
    if name == "null":  # it reads as 0 and drops what is written, in any width
        return processor.generation >= 10 and "s" in slot.accepts
    if width == 0 or name == "scc":  # a read-only source fits any width
        return not slot.writes and not slot.accepts.isdisjoint(("s", "inline"))
    if kind == "list":  # the addresses of an image instruction
        return processor.generation >= 10 and slot.name == "vaddr" and width > 1
    return kind in slot.accepts and width in (slot.widths or (mask.count,))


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
    form: Form, mnemonic: str, items: tuple[Outline, ...], processor: Processor
) -> Match | tuple[int, MismatchError]:
    """Return the match, or how far it got and what stopped it."""
    operands: list[int] = []
    modifiers: list[int] = []
    literals: list[int] = []
    mask = lane_mask(processor)
    for index, item in enumerate(items):
        kind, width, name = item
        slot = form.slots[len(operands)] if len(operands) < len(form.slots) else None
        flag = kind in ("constant", "symbol") and name and (slot is None or slot.optional)
        if kind == "modifier" or (flag and (slot is None or name in form.modifiers)):
            if name not in form.modifiers and name.removeprefix("no") not in form.modifiers:
                hint = did_you_mean(name, form.modifiers) if len(name) > 2 else ""
                return index, MismatchError(
                    f"`{name}` is not a modifier of {mnemonic}{hint}", index
                )
            modifiers.append(index)
        elif slot is None:
            count = len(form.slots)
            message = f"{mnemonic} takes {count} operand{'s' * (count != 1)}; this is one too many"
            return index, MismatchError(message, index)
        elif _fits(slot, item, processor):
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
    given = (items[index][2] for index in modifiers if items[index] != ("modifier", 0, "th"))
    if form.requires and form.requires.isdisjoint(given):
        needed = " or ".join(sorted(form.requires, reverse=True)[:3])
        return len(items), MismatchError(f"with these operands {mnemonic} needs {needed}")
    return Match(form, tuple(operands), tuple(modifiers), tuple(literals))


def _has_room(found: Match, items: tuple[Outline, ...]) -> bool:
    """Say whether an encoding has the bits for each operand's modifiers and number."""
    names = (items[index][2] for index in found.operands)
    return not any(
        (_MODIFIED in name and not slot.source_modifiers) or (_HIGH in name and slot.vgpr_limit)
        for slot, name in zip(found.form.slots, names, strict=False)
    )


@lru_cache(maxsize=20_000)
def match(processor: Processor, mnemonic: str, items: tuple[Outline, ...]) -> Match:
    """Choose the form that the assembler would. Raise MismatchError if there is none."""
    failures, cramped = [], []
    for form in instructions.forms(processor.name, mnemonic):
        result = _try(form, mnemonic, items, processor)
        if not isinstance(result, Match):
            usual = not form.requires, "offen" in form.requires, len(form.slots)
            failures.append(((result[0], *usual), result[1]))
        elif _has_room(result, items):
            return result
        else:
            cramped.append(result)
    if cramped:
        return cramped[0]
    for size in set(processor.wave_sizes) - {processor.wave_size}:
        tries = (
            _try(form, mnemonic, items, processor.in_waves_of(size))
            for form in instructions.forms(processor.name, mnemonic)
        )
        if any(isinstance(result, Match) for result in tries):
            raise MismatchError(
                f"these lane masks are for waves of {size}, not {processor.wave_size}; if the "
                f"kernel runs in those, add `; asmlint: wave-size={size}` or pass --wave-size"
            )
    if failures:
        raise max(failures, key=lambda failure: failure[0])[1]
    hint = did_you_mean(mnemonic, instructions.mnemonics(processor.name))
    if instructions.processors_with(mnemonic):
        raise MismatchError(
            f"{processor.name} does not have {mnemonic}{hint}", rule="unsupported-instruction"
        )
    raise MismatchError(f"unknown instruction `{mnemonic[:80]}`{hint}", rule="unknown-instruction")
