"""What the assembler checks once it has chosen a form."""

from __future__ import annotations

from asmlint.isa import registers
from asmlint.isa.constants import MODIFIER_CHOICES, MODIFIER_RANGES
from asmlint.isa.selectors import matches
from asmlint.isa.targets import Processor
from asmlint.program.matching import Match, MismatchError, lane_mask
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Name, Register, Value
from asmlint.syntax.vocabulary import did_you_mean

NUMBER_LIMITS = (-(1 << 31), -(1 << 15), 1 << 16, 1 << 32)  # at which `validate` changes its mind


def validate(match: Match, items: tuple[Item, ...], processor: Processor) -> None:
    """Raise MismatchError for a misplaced register, a number out of range or too many scalars."""
    scalars: dict[object, int] = {}
    for slot, index in zip(match.form.slots, match.operands, strict=False):
        value = items[index].value
        if type(value) is Register:
            check_register(value, index, processor)
            if value.file == "s" and slot.reads and value.name not in ("lds_direct", "null"):
                scalars[value.first, value.count, value.name] = index
        elif isinstance(value, int) and slot.bits <= 32:
            bits = 16 if slot.name == "simm16" and "sdst" in _names(match) else 32
            if not -(1 << bits - 1) <= value < 1 << bits:
                raise MismatchError(f"{value:#x} does not fit in {bits} bits", index)
    for position, index in enumerate(match.modifiers):
        key = items[index].key
        if key and any(items[other].key == key for other in match.modifiers[:position]):
            raise MismatchError(f"{key} is given twice", index)
        _check_modifier(items[index], index, match.form.traits | {f"gfx{processor.generation}"})
    if not match.form.traits.isdisjoint(("mubuf", "mtbuf", "mfma")):
        _check_relations(match, items)
    if match.literals:
        literals = {items[index].value: index for index in match.literals}
        if len(literals) > 1:
            raise MismatchError("an instruction can have only one literal", match.literals[-1])
        scalars.update(literals.items())
    if scalars and "valu" in match.form.traits:
        if "vcc" in match.form.implicit_reads:
            mask = lane_mask(processor)
            scalars.setdefault((mask.first, mask.count, mask.name), -1)
        if match.form.opcode == "v_writelane_b32":
            scalars.pop((registers.M0_INDEX, 1, "m0"), None)
        is_wide_shift = match.form.opcode in ("v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64")
        most = 1 if is_wide_shift else processor.scalar_sources
        if len(scalars) > most:
            sources = "one SGPR or literal" if most == 1 else f"{most} SGPRs or literals"
            message = f"on {processor.name} this VALU instruction can read only {sources}"
            raise MismatchError(message, max(scalars.values()))


def _names(match: Match) -> list[str]:
    return [slot.name for slot in match.form.slots]


def check_register(register: Register, index: int, processor: Processor) -> None:
    """Raise MismatchError if a register does not exist or is not aligned."""
    if register.name or (register.count == 1 and register.file != "s"):
        return
    if register.file != "s":
        alignment = 2 if processor.aligned_vectors else 1
        beyond = register.first + register.count - registers.VGPR0 > processor.vgprs
        if register.file == "v" and beyond:
            raise MismatchError(f"there is no register v{processor.vgprs}", index)
    elif register.first < registers.TTMP0 and register.first + register.count > processor.sgprs:
        raise MismatchError(f"the last SGPR of {processor.name} is s{processor.sgprs - 1}", index)
    else:
        alignment = register.count if register.count < 3 else 4
    if register.first % alignment:
        spelled = registers.spell(register.mask)
        message = f"on {processor.name} {spelled} must start at a multiple of {alignment}"
        raise MismatchError(message, index)


def _check_relations(match: Match, items: tuple[Item, ...]) -> None:
    places = {slot.name: i for slot, i in zip(match.form.slots, match.operands, strict=False)}
    masks = {n: v.mask for n, i in places.items() if isinstance(v := items[i].value, Register)}
    if "vaddr" in places:
        wanted = sum(items[index].word in ("offen", "idxen") for index in match.modifiers)
        if masks.get("vaddr", 0).bit_count() != wanted:
            message = "the address takes one VGPR for each of idxen and offen, or `off` for neither"
            raise MismatchError(message, places["vaddr"])
    elif "mfma" in match.form.traits:
        accumulator = items[places["src2"]].value if "src2" in places else None
        if clashes_with_result(masks["vdst"], accumulator):
            raise MismatchError("SrcC must be the destination or clear of it", places["src2"])


def clashes_with_result(result: int, accumulator: Value | None) -> bool:
    """Say whether a wide MFMA's SrcC overlaps its destination without being it."""
    mask = accumulator.mask if type(accumulator) is Register else result
    return mask != result and bool(mask & result) and result.bit_count() > 4


def _check_modifier(item: Item, index: int, traits: frozenset[str]) -> None:
    value = item.value.text if isinstance(item.value, Name) else item.value
    if (choices := MODIFIER_CHOICES.get(item.key)) and value not in choices:
        names = list(map(str, choices))
        hint = did_you_mean(str(value), names)
        raise MismatchError(f"{item.key} takes one of {', '.join(names)}{hint}", index)
    if count := {"quad_perm": 4, "dpp8": 8}.get(item.key):
        lanes = value if isinstance(value, tuple) else ()
        if len(lanes) != count or any(lane not in range(count) for lane in lanes):
            raise MismatchError(f"{item.key} takes {count} lanes, each 0 to {count - 1}", index)
    for selector, lowest, highest in MODIFIER_RANGES.get(item.key, ()):
        if isinstance(item.value, int) and matches(selector, traits):
            if not lowest <= item.value <= highest:
                message = f"{item.key} is {item.value}, but it takes {lowest} to {highest} here"
                raise MismatchError(message, index)
            return
