"""Read an instruction's choice of bits and lanes from its modifiers."""

from asmlint.isa.semantics.lane_moves import DPP_LIST_BITS, DPP_SOURCES, SDWA_FIELDS
from asmlint.program.ops import Op
from asmlint.syntax.values import Name, Register

Field = tuple[int, int]  # offset and width in bits
WHOLE: Field = 0, 32


def sdwa_field(op: Op, modifier: str) -> Field | None:
    """Return the bits that an SDWA selector names, if it can be read."""
    selector = op.modifiers.get(modifier, Name("DWORD"))
    return SDWA_FIELDS.get(selector.text) if isinstance(selector, Name) else None


def reads_half(op: Op, name: str) -> bool:
    """Say whether a source operand has 16 bits."""
    assert op.form
    operand = op.operands.get(name)
    named = isinstance(operand, Register) and bool(operand.half)
    return named or any(slot.name == name and slot.bits == 16 for slot in op.form.slots)


def half_field(op: Op, name: str) -> Field:
    """Return the bits of a 16-bit operand, as `.l`, `.h` or `op_sel` chooses them."""
    assert op.form
    operand, selects = op.operands.get(name), op.modifiers.get("op_sel")
    if isinstance(operand, Register) and operand.half:
        return (16 if operand.half == "h" else 0), 16
    order = [*(slot.name for slot in op.form.slots if slot.name.startswith("src")), "vdst"]
    chosen = dict(zip(order, selects, strict=False)) if isinstance(selects, tuple) else {}
    return 16 if chosen.get(name) else 0, 16


def dpp_sources(op: Op, wave_size: int) -> tuple[int | None, ...]:
    """Return the lane that each lane reads. One that DPP leaves out gets an unknown result."""
    control = next((name for name in op.modifiers if name in DPP_SOURCES), "")
    value = op.modifiers.get(control)
    if isinstance(value, tuple) and (bits := DPP_LIST_BITS.get(control)):
        value = sum(lane << bits * at for at, lane in enumerate(value) if isinstance(lane, int))
    rows, banks = (op.modifiers.get(name, 15) for name in ("row_mask", "bank_mask"))
    if not (isinstance(value, int) and isinstance(rows, int) and isinstance(banks, int)):
        return (None,) * wave_size
    enabled = (rows >> lane // 16 & banks >> lane // 4 % 4 & 1 for lane in range(wave_size))
    sources = (DPP_SOURCES[control](lane, value) if on else None for lane, on in enumerate(enabled))
    return tuple(lane if lane is not None and 0 <= lane < wave_size else None for lane in sources)
