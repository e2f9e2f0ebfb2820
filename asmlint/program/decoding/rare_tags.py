"""Give an instruction the tags that few tables use. `isa/tags.py` lists them."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.counter_sets import DEPENDENCY_FIELDS
from asmlint.isa.registers import EXEC, HWREG_IDS, SCALAR, SCC, SGPRS, VCC
from asmlint.program.decoding.immediates import HardwareField, hardware_field
from asmlint.program.ops import Op
from asmlint.syntax.values import Call, Name, Register

_STATUS = {HWREG_IDS[name] for name in ("STATUS", "STATE_PRIV", "EXCP_FLAG_PRIV", "EXCP_FLAG_USER")}
_BASES = {HWREG_IDS["FLAT_SCR_LO"]: "reads_base_lo", HWREG_IDS["FLAT_SCR_HI"]: "reads_base_hi"}
_XNACK = {HWREG_IDS["XNACK_STATE_PRIV"], HWREG_IDS["XNACK_MASK"], 34}  # the mask is 34 on gfx1250
_DEALLOCATE = 3, Call("sendmsg", (Name("MSG_DEALLOC_VGPRS"),)), Call("sendmsg", (3,))
_FORMATS = {16: "mixed_with_fp8", 12: "mixed_with_fp6"}  # by the registers that a factor takes


def all_tags(op: Op) -> frozenset[str]:
    """Return an instruction's tags, with these added."""
    if op.form is None:
        return op.desc.tags
    return op.desc.tags.union(_wait_tags(op), _register_tags(op), _special_tags(op))


def erratum_tags(op: Op) -> frozenset[str]:
    """Return an instruction's tags, with those for errata added."""
    offset = op.number("offset") or 0
    addend = op.registers("src2")
    facts = {
        "result_is_source": op.registers("vdst") & (op.registers("src0 src1") | addend & -addend),
        "has_offset": offset,
        "negative_offset": offset < 0,
        "unaligned_offset": offset % 4,
        "scalar_address": op.registers("saddr"),
    }
    return op.desc.tags.union(tag for tag, holds in facts.items() if holds)


def _wait_tags(op: Op) -> Iterator[str]:
    zeros = [counter.name for counter, count in (op.waits or {}).items() if not count]
    if op.dependencies is not None:
        zeros += [name for name, count in op.dependencies.items() if not count]
        yield "waits"
        if set(zeros).issuperset(DEPENDENCY_FIELDS):
            yield "idle"
    elif "any_wait" in op.desc.tags:
        yield from ("waits", "counter_wait")
        if "combined_wait" in op.desc.tags and len(zeros) >= 3:
            yield "s_waitcnt_0"
    yield from (f"{name}_0" for name in zeros)
    if op.form and "ldsdir" in op.desc.tags:
        if not (op.number("wait_vdst") or op.number("wait_va_vdst")):
            yield "own_va_vdst_0"
        if "wait_vm_vsrc" in op.form.modifiers and not op.number("wait_vm_vsrc"):
            yield "own_vm_vsrc_0"


def _register_tags(op: Op) -> Iterator[str]:
    for tag, registers in (
        ("reads_sgpr", op.reads & SGPRS),
        ("reads_vcc", op.reads & VCC),
        ("writes_exec", op.writes & EXEC),
        ("writes_scalar", op.writes & (SCALAR | SCC)),
    ):
        if registers:
            yield tag
    if "sdst" in op.operands or "vector_compare" in op.desc.tags:
        yield "writes_mask"
    for value in op.operands.values():
        if isinstance(value, Register) and value.name.startswith("flat_scratch_base_"):
            yield "reads_base_" + value.name[-2:]


def _special_tags(op: Op) -> Iterator[str]:
    tags, items = op.desc.tags, op.statement.items
    if "getreg" in tags:
        register = hardware_field(items[1].value, 1).register
        if register in _STATUS:
            yield "gets_status"
        yield from [_BASES[register]] if register in _BASES else ()
        if register in _XNACK:
            yield "xnack_state"
    elif "setreg" in tags:
        field = hardware_field(items[0].value, 0)
        if field.register == HWREG_IDS["MODE"]:
            yield "sets_mode"
        if field.register in _XNACK:
            yield "xnack_state"
        if field == HardwareField(HWREG_IDS["MODE"], 0, 1):
            yield "sets_mode_bit_0"
    elif "salu" in tags and (op.operands.keys() <= {"simm16"} or "any_wait" in tags):
        yield "control"
        if "message" in tags and items[0].value in _DEALLOCATE:
            yield "deallocates"
    elif "mixed" in tags:
        widths = (op.registers(name).bit_count() for name in ("src0", "src1"))
        yield from (_FORMATS[width] for width in widths if width in _FORMATS)
    elif "vmem" in tags:
        addresses = op.operands.get("vaddr")
        if isinstance(addresses, tuple) and len(addresses) > 5:
            yield "long_encoding"
        if (op.number("offset") or 0) & 6:
            yield "offset_2_or_4"
