"""Give an instruction its tags. `isa/tags.py` says what each means."""

from collections.abc import Iterator, Mapping
from functools import cache

from asmlint.isa.instructions import Form
from asmlint.isa.registers import HWREG_IDS, VSKIP_BIT
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.semantics.lane_moves import KEEP_UPPER_HALF, has_half_result
from asmlint.isa.subtargets import Subtarget
from asmlint.isa.tags import opcode_tags
from asmlint.program.decoding.immediates import HardwareField
from asmlint.syntax.values import Name, Register, Value

_VMEM = frozenset(("mubuf", "mtbuf", "mimg", "flat", "global", "scratch"))
_READ_ONLY = frozenset(("vccz", "execz", "lds_direct"))
_LOWEST_PARTS = Name("BYTE_0"), Name("WORD_0")


def fixed_tags(form: Form) -> Iterator[str]:
    """Yield the tags that follow from the form alone."""
    groups = opcode_tags(form.opcode)
    yield from (form.opcode, gfx9_name(form.opcode), *groups, *form.traits)
    if not _VMEM.isdisjoint(form.traits):
        yield "vmem"
    if {"mubuf", "lds_dma"} <= form.traits and "from_lds" not in groups:
        yield "buffer_to_lds"
    if "msaa_load" in groups or any(slot.name == "ssamp" for slot in form.slots):
        yield "sampler"
    if form.passes:
        yield f"passes_{form.passes}"


def operand_tags(
    form: Form, operands: Mapping[str, Value], modifiers: Mapping[str, Value]
) -> Iterator[str]:
    """Yield the tags that depend on operands and modifiers."""
    traits = form.traits
    if "valu" in traits:
        for operand in operands.values():
            if type(operand) is Register and operand.name in _READ_ONLY:
                yield f"reads_{operand.name}"
        if isinstance(result := operands.get("vdst"), Register) and result.half:
            yield "keeps_half"
        if "mai" not in traits:
            yield from _result_tags(form, modifiers)
    elif isinstance(place := operands.get("tgt"), Name):
        yield from (f"to_{kind}" for kind in ("pos", "param") if place.text.startswith(kind))
    elif "gds" in modifiers:
        yield "gds"
    elif ("store" in traits or "atomic" in traits) and "mimg" not in traits:
        data = operands.get("vdata")
        if isinstance(data, Register) and data.count > 2:
            yield "wide_store"
            if isinstance(operands.get("soffset"), Register):
                yield "sgpr_offset"


def keeps_other_half(form: Form, subtarget: Subtarget) -> bool:
    """Say whether a 16-bit result leaves the other half of its VGPR alone, rather than clear it."""
    can_select = subtarget.keeps_halves or "op_sel" in form.modifiers
    return can_select or gfx9_name(form.opcode) in KEEP_UPPER_HALF


@cache
def keeps_part(form: Form, subtarget: Subtarget) -> bool:
    """Say whether an instruction may leave some lanes or bits of its result as they were."""
    if "valu" not in form.traits or "dpp" in form.traits:
        return "dpp" in form.traits
    return has_half_result(form.opcode) and keeps_other_half(form, subtarget)


def _result_tags(form: Form, modifiers: Mapping[str, Value]) -> Iterator[str]:
    groups = opcode_tags(form.opcode)
    if "sdwa" in form.traits:
        if (part := modifiers.get("dst_sel", Name("DWORD"))) != Name("DWORD"):
            yield "lowest_part" if part in _LOWEST_PARTS else "partial_write"
            if modifiers.get("dst_unused", Name("UNUSED_PRESERVE")) == Name("UNUSED_PRESERVE"):
                yield "keeps_dst"
    elif "vop3p" in form.traits:
        default = () if "low_by_default" in groups else (1,)
        high = modifiers.get("op_sel_hi", default)
        if isinstance(high, tuple) and any(high[:1]):
            yield "packed_result"
    elif "always_partial" in groups:
        yield "partial_write"
    elif isinstance(selects := modifiers.get("op_sel"), tuple):
        sources = sum(slot.name.startswith("src") for slot in form.slots)
        if any(selects[2 if "selects_byte" in groups else sources :]):
            yield from ("partial_write", "keeps_half")


def hardware_tags(field: HardwareField, written: bool) -> Iterator[str]:
    """Yield the tags of an `s_getreg` or `s_setreg`."""
    if field.register == HWREG_IDS["MODE"] and not written:
        yield "gets_mode"
    elif field.register == HWREG_IDS["MODE"] and 0 <= VSKIP_BIT - field.offset < field.size:
        yield "sets_vskip"
    elif field.register == HWREG_IDS["TRAPSTS"] and written:
        yield "sets_trapsts"
