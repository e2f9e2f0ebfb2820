"""The tags that an instruction has because of its operands. Table rows select by them.

vmem              any buffer, image, flat, global or scratch instruction
buffer_to_lds     `buffer_load ... lds`
cache_invalidate  changes the cache and counts on no counter
sampler, bvh      image instructions whose results come by a way of their own
vector_compare    `v_cmp_*` and `v_cmpx_*`
gds               a DS instruction with the `gds` modifier
to_pos, to_param  an export of a position or a parameter
wide_store        a store or atomic with more than 64 bits of data
sgpr_offset       a buffer instruction whose soffset is a register
partial_write     writes a part of a VGPR other than the lowest
lowest_part       SDWA that writes only the lowest byte or word, which LLVM takes for one too
packed_result     a VOP3P instruction with `op_sel_hi[0]` set, which LLVM takes for a partial write
keeps_dst         reads its destination, to leave the rest of it as it was
keeps_half        leaves the rest as it was too, but without counting as a read in LLVM
dual              a `v_dual` pair, which has the tags of both halves
passes_N          a matrix instruction of N passes
reads_X           has vccz, execz or lds_direct as an operand
gets_mode, sets_vskip, sets_trapsts   `s_getreg` and `s_setreg` of those bits
"""

from collections.abc import Iterator, Mapping

from asmlint.isa.instructions import Form
from asmlint.isa.registers import HWREG_IDS, VSKIP_BIT
from asmlint.isa.renamed import gfx9_name
from asmlint.program.decoding.immediates import HardwareField
from asmlint.syntax.values import Name, Register, Value

_VMEM = frozenset(("mubuf", "mtbuf", "mimg", "flat", "global", "scratch"))
_INVALIDATES = ("buffer_inv", "buffer_wbinvl1", "buffer_gl0_inv", "buffer_gl1_inv")
_READ_ONLY = frozenset(("vccz", "execz", "lds_direct"))
_LOWEST_PARTS = Name("BYTE_0"), Name("WORD_0")

# Conversions that choose a byte with op_sel[2] as well as op_sel[3], and those that always
# write a part. Measured with LLVM 22.
_BYTE_SELECT = ("v_cvt_sr_fp8_", "v_cvt_sr_bf8_")
_ALWAYS_PARTIAL = ("v_cvt_scalef32_sr_pk_fp4_",)
_LOW_BY_DEFAULT = ("v_fma_mix", "v_mad_mix", "v_dot4_", "v_dot8_")


def fixed_tags(form: Form) -> Iterator[str]:
    """Yield the tags that follow from the form alone."""
    yield from (form.opcode, gfx9_name(form.opcode))
    yield from form.traits
    if not _VMEM.isdisjoint(form.traits):
        yield "vmem"
    if {"mubuf", "lds_dma"} <= form.traits and form.opcode != "buffer_store_lds_dword":
        yield "buffer_to_lds"
    if form.opcode.startswith(_INVALIDATES):
        yield "cache_invalidate"
    if form.opcode.startswith("image_bvh"):
        yield "bvh"
    elif form.opcode == "image_msaa_load" or any(slot.name == "ssamp" for slot in form.slots):
        yield "sampler"
    if form.opcode.startswith("v_cmp"):
        yield "vector_compare"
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


def _result_tags(form: Form, modifiers: Mapping[str, Value]) -> Iterator[str]:
    if "sdwa" in form.traits:
        if (part := modifiers.get("dst_sel", Name("DWORD"))) != Name("DWORD"):
            yield "lowest_part" if part in _LOWEST_PARTS else "partial_write"
            if modifiers.get("dst_unused", Name("UNUSED_PRESERVE")) == Name("UNUSED_PRESERVE"):
                yield "keeps_dst"
    elif "vop3p" in form.traits:
        default = () if form.opcode.startswith(_LOW_BY_DEFAULT) else (1,)
        high = modifiers.get("op_sel_hi", default)
        if isinstance(high, tuple) and any(high[:1]):
            yield "packed_result"
    elif form.opcode.startswith(_ALWAYS_PARTIAL):
        yield "partial_write"
    elif isinstance(selects := modifiers.get("op_sel"), tuple):
        sources = sum(slot.name.startswith("src") for slot in form.slots)
        if any(selects[2 if form.opcode.startswith(_BYTE_SELECT) else sources :]):
            yield from ("partial_write", "keeps_half")


def hardware_tags(field: HardwareField, written: bool) -> Iterator[str]:
    """Yield the tags of an `s_getreg` or `s_setreg`."""
    if field.register == HWREG_IDS["MODE"] and not written:
        yield "gets_mode"
    elif field.register == HWREG_IDS["MODE"] and 0 <= VSKIP_BIT - field.offset < field.size:
        yield "sets_vskip"
    elif field.register == HWREG_IDS["TRAPSTS"] and written:
        yield "sets_trapsts"
