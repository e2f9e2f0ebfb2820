"""What the assembler checks once it has chosen a form."""

from asmlint.isa import registers
from asmlint.isa.constants import MODIFIER_CHOICES, MODIFIER_RANGES
from asmlint.isa.selectors import matches
from asmlint.isa.targets import Processor
from asmlint.program.matching import Match, MismatchError
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Name, Register
from asmlint.syntax.vocabulary import did_you_mean


def validate(match: Match, items: tuple[Item, ...], processor: Processor) -> None:
    """Raise MismatchError for a misplaced register, a number out of range or too many scalars."""
    scalars: dict[object, int] = {}
    for slot, index in zip(match.form.slots, match.operands, strict=False):
        value = items[index].value
        if type(value) is Register:
            if value.count > 1 or value.file == "s":
                _check_register(value, index, processor)
            if value.file == "s" and slot.reads and value.name != "lds_direct":
                scalars[value.first, value.count, value.name] = index
        elif isinstance(value, int) and slot.bits <= 32:
            bits = 16 if slot.name == "simm16" and "sdst" in _names(match) else 32
            if not -(1 << bits - 1) <= value < 1 << bits:
                raise MismatchError(f"{value:#x} does not fit in {bits} bits", index)
    for position, index in enumerate(match.modifiers):
        key = items[index].key
        if key and any(items[other].key == key for other in match.modifiers[:position]):
            raise MismatchError(f"{key} is given twice", index)
        _check_modifier(items[index], index, match.form.traits)
    if not match.form.traits.isdisjoint(("mubuf", "mtbuf", "mfma")):
        _check_relations(match, items)
    if match.literals:
        literals = {items[index].value: index for index in match.literals}
        if len(literals) > 1:
            raise MismatchError("an instruction can have only one literal", match.literals[-1])
        scalars.update(literals.items())
    if scalars and "valu" in match.form.traits:
        if "vcc" in match.form.implicit_reads:
            scalars.setdefault((registers.VCC_LO, 2, "vcc"), -1)
        if match.form.opcode == "v_writelane_b32":
            scalars.pop((registers.M0_INDEX, 1, "m0"), None)
        if len(scalars) > 1:
            message = f"on {processor.name} a VALU instruction can read only one SGPR or literal"
            raise MismatchError(message, max(scalars.values()))


def _names(match: Match) -> list[str]:
    return [slot.name for slot in match.form.slots]


def _check_register(register: Register, index: int, processor: Processor) -> None:
    if register.name:
        return
    if register.file != "s":
        alignment = 2 if processor.aligned_vectors else 1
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
    elif "mfma" in match.form.traits and (result := masks["vdst"]).bit_count() > 4:
        accumulator = masks.get("src2", 0)
        if accumulator & result and accumulator != result:
            raise MismatchError("SrcC must be the destination or clear of it", places["src2"])


def _check_modifier(item: Item, index: int, traits: frozenset[str]) -> None:
    value = item.value.text if isinstance(item.value, Name) else item.value
    if (choices := MODIFIER_CHOICES.get(item.key)) and value not in choices:
        names = list(map(str, choices))
        hint = did_you_mean(str(value), names)
        raise MismatchError(f"{item.key} takes one of {', '.join(names)}{hint}", index)
    if item.key == "quad_perm":
        lanes = value if isinstance(value, tuple) else ()
        if len(lanes) != 4 or any(lane not in (0, 1, 2, 3) for lane in lanes):
            raise MismatchError("quad_perm takes four lanes, each 0 to 3", index)
    for selector, lowest, highest in MODIFIER_RANGES.get(item.key, ()):
        if isinstance(item.value, int) and matches(selector, traits):
            if not lowest <= item.value <= highest:
                message = f"{item.key} is {item.value}, but it takes {lowest} to {highest} here"
                raise MismatchError(message, index)
            return
