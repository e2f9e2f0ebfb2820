"""What the assembler checks once it has chosen a form."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from asmlint.isa import duals, instructions, registers
from asmlint.isa.constants import float_bits
from asmlint.isa.instructions import Slot
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.tags import opcode_tags
from asmlint.program.decoding.immediates import check_symbolic
from asmlint.program.decoding.matching import Match, MismatchError, lane_mask
from asmlint.program.decoding.modifiers import check_modifiers, check_range
from asmlint.program.decoding.sizes import bank_clash
from asmlint.program.ops import Op
from asmlint.syntax.operands import Item
from asmlint.syntax.values import Register, Value, unmodified


def validate(match: Match, items: tuple[Item, ...], subtarget: Subtarget) -> None:
    """Raise MismatchError for a misplaced register, a number out of range or too many scalars."""
    form = match.form
    for slot, index in zip(form.slots, match.operands, strict=False):
        value = items[index].value
        if slot.accepts <= {"imm", "word"}:
            check_symbolic(form.opcode, slot, value, index, subtarget)
            check_range(slot.name, value, index, form)
        if type(value) is Register and "word" not in slot.accepts:
            check_register(value, index, subtarget, slot.writes and "unaligned" in form.traits)
        elif isinstance(value, int) and slot.bits <= 32 and not -(1 << 31) <= value < 1 << 32:
            raise MismatchError(f"{value:#x} does not fit in 32 bits", index)
    if match.misfit:
        raise MismatchError(*match.misfit)
    check_modifiers(match, items, subtarget)
    if not form.traits.isdisjoint(("mubuf", "mtbuf", "mfma")):
        _check_relations(match, items)
    most = 1 if "wide_shift" in opcode_tags(form.opcode) else subtarget.scalar_sources
    _check_sources(dict(_scalar_sources(match, items, subtarget)), most, subtarget)


def validate_pair(
    halves: tuple[Op, Op], matches: tuple[Match, Match], subtarget: Subtarget
) -> None:
    """Raise MismatchError if the halves of a dual instruction cannot be issued together."""
    (x, y), split = halves, len(halves[0].statement.items)
    sources = dict(_scalar_sources(matches[0], x.statement.items, subtarget))
    for source, index in _scalar_sources(matches[1], y.statement.items, subtarget):
        sources[source] = split + index
    _check_sources(sources, subtarget.scalar_sources, subtarget)
    if x.registers("vdst") & y.registers("vdst"):
        raise MismatchError("the halves must write different registers", split)
    first = x.statement.mnemonic
    if first in duals.NEVER_FIRST or (first in duals.SECOND_ONLY and not subtarget.wide_duals):
        raise MismatchError(f"{x.statement.mnemonic} can only be the second half")
    banks = duals.WIDE_BANKS if subtarget.wide_duals else duals.BANKS
    if name := bank_clash(x, y, banks, subtarget):
        raise MismatchError(
            f"the halves' {name} registers are in the same bank; "
            f"their numbers must differ modulo {banks[name]}"
        )


def _scalar_sources(
    match: Match, items: tuple[Item, ...], subtarget: Subtarget
) -> Iterator[tuple[Hashable, int]]:
    """Yield each literal, and each SGPR that takes up the constant bus, with its item."""
    form = match.form
    is_vector = "valu" in form.traits
    # Literals of 64 bits have too many spellings to be told apart.
    is_wide = subtarget.wide_literals and any(slot.bits == 64 for slot in form.slots)
    if is_vector and "vcc" in form.implicit_reads:
        yield lane_mask(subtarget), 0
    for slot, index in zip(form.slots, match.operands, strict=False):
        value = unmodified(items[index].value)
        if index in match.literals or (slot.name == "imm" and slot.accepts == {"imm"}):
            yield ("literal", None if is_wide else _encoded(value, slot)), index
        elif is_vector and type(value) is Register and value.file == "s" and slot.reads:
            selects_lane = value.name == "m0" and "writelane" in opcode_tags(form.opcode)
            if value.name not in ("lds_direct", "null") and not selects_lane:
                yield value, index


def _encoded(value: Value, slot: Slot) -> Hashable:
    """Return the 32 bits of a literal, so that -1 and 0xffffffff are one."""
    if isinstance(value, float):
        value = (float_bits(value, slot.bits) or 0) >> 32 * (slot.bits == 64)
    return value & (1 << min(slot.bits, 32)) - 1 if isinstance(value, int) else value


def _check_sources(sources: dict[Hashable, int], most: int, subtarget: Subtarget) -> None:
    literals = [index for source, index in sources.items() if isinstance(source, tuple)]
    if len(literals) > 1:
        raise MismatchError("an instruction can have only one literal", max(literals))
    if len(sources) > most:
        limit = "one SGPR or literal" if most == 1 else f"{most} SGPRs or literals"
        message = f"on {subtarget.name} this VALU instruction can read only {limit}"
        raise MismatchError(message, max(sources.values()))


def check_register(
    register: Register, index: int, subtarget: Subtarget, unaligned: bool = False
) -> None:
    """Raise MismatchError if a register does not exist or is not aligned."""
    if register.name:
        known = instructions.names(subtarget.name, "register")
        stem = register.name.removesuffix("_lo").removesuffix("_hi")
        if known.isdisjoint((stem, f"{stem}_lo", f"src_{stem}_lo")):
            raise MismatchError(f"{subtarget.name} does not have {register.name}", index)
        return
    if register.count == 1 and register.file != "s":
        return
    if register.file != "s":
        alignment = 2 if subtarget.aligned_vectors and not unaligned else 1
        beyond = register.first + register.count - registers.VGPR0 > subtarget.vgprs
        if register.file == "v" and beyond:
            raise MismatchError(f"there is no register v{subtarget.vgprs}", index)
    elif register.first < registers.TTMP0 and register.first + register.count > subtarget.sgprs:
        raise MismatchError(f"the last SGPR of {subtarget.name} is s{subtarget.sgprs - 1}", index)
    else:
        alignment = register.count if register.count < 3 else 4
    if register.first % alignment:
        spelled = registers.spell(register.mask)
        message = f"on {subtarget.name} {spelled} must start at a multiple of {alignment}"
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
