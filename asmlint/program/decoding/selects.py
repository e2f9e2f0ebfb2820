"""Read an instruction's choice of bits and lanes from its modifiers."""

from asmlint.isa.constants import ONES, float_bits, is_inline, signed
from asmlint.isa.semantics.lane_moves import (
    DPP_LIST_BITS,
    DPP_SOURCES,
    SDWA_FIELDS,
    SWIZZLE_SOURCES,
    swizzle_source,
)
from asmlint.isa.semantics.types import Type
from asmlint.program.ops import Op
from asmlint.syntax.values import Call, Deferred, Name, Register, Value, spell

Field = tuple[int, int]  # offset and width in bits
WHOLE: Field = 0, 32


def constant_bits(number: int | float, type_: Type, operand: str) -> int:
    """Return the bits that a constant gives an operand: 64 for such a type, and otherwise 32."""
    if isinstance(number, float):
        # An integer of 16 bits gets the low half of an f32, and a bf16 its high half.
        bits = float_bits(number, 16 if type_.name == "f16" else max(type_.bits, 32)) or 0
        return bits >> 16 if type_.name == "bf16" else bits
    if operand == "simm16":
        return signed(number, 16) if type_.kind == "signed" else number & 0xFFFF
    if type_.bits < 64 or is_inline(number, 64):
        return number
    if type_.kind == "float":  # a literal is its upper half
        return number if number >> 32 > 0 else number << 32
    return signed(number) if type_.kind == "signed" else number & ONES


def source_modifiers(operand: Value) -> frozenset[str]:
    """Return which of `neg`, `abs` and `sext` are written on a register or a constant."""
    match operand:
        case Register():
            return operand.modified
        case Call("neg" | "abs" | "sext" as name, (inner,)):
            return source_modifiers(inner) | {name}
        case Deferred("-", (Call() as inner,)):
            return source_modifiers(inner) | {"neg"}
    return frozenset()


def list_bit(op: Op, modifier: str, place: int, default: int = 0) -> int:
    """Return one bit of a list such as `op_sel`."""
    bits = op.modifiers.get(modifier)
    if not isinstance(bits, tuple):
        return default
    return int(bool(bits[place])) if place < len(bits) else 0


def part_offset(op: Op, name: str, bits: int, byte_sel: int) -> int:
    """Return where a source or the result is in its register, if it has 8 or 16 bits."""
    operand = op.operands[name]
    if isinstance(operand, Register) and operand.half:
        return 16 * (operand.half == "h")
    assert op.form
    sources = [slot.name for slot in op.form.slots if slot.name.startswith("src")]
    if bits == 16:
        return 16 * list_bit(op, "op_sel", sources.index(name) if name in sources else len(sources))
    first = 0 if name in sources else 2
    return 8 * (byte_sel + list_bit(op, "op_sel", first) + 2 * list_bit(op, "op_sel", first + 1))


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


def swizzle_sources(op: Op, wave_size: int) -> tuple[int, ...] | None:
    """Return the lane that each lane of a swizzle reads, unless its mode is not modelled."""
    pattern = op.modifiers.get("offset", 0)
    found: list[int | None] = [None]
    if isinstance(pattern, int):
        found = [swizzle_source(lane, pattern) for lane in range(32)]
    elif isinstance(pattern, Call):
        function = SWIZZLE_SOURCES.get(spell(pattern.arguments[0]))
        found = [function and function(lane, *pattern.arguments[1:]) for lane in range(32)]
    if None in found:
        return None
    return tuple((found[lane % 32] or 0) | lane & 32 for lane in range(wave_size))
