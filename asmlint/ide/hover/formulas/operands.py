"""Write an operand as an instruction sees it: a part of a register, another lane's, or negated."""

from __future__ import annotations

import re
from operator import xor

from asmlint.analysis.lds.lane_formulas import index_formula
from asmlint.isa.registers import spell
from asmlint.isa.semantics.printing import Text, constant, number
from asmlint.isa.semantics.types import U32, Type
from asmlint.program.decoding.selects import WHOLE, Field, constant_bits
from asmlint.program.ops import Op
from asmlint.syntax import values
from asmlint.syntax.values import Name, Register

_LANES_LISTED = 16


def has(op: Op, name: str) -> bool:
    """Say whether an operand is there, and is neither `off` nor `null`."""
    operand = op.operands.get(name, Name("off"))
    return operand != Name("off") and getattr(operand, "name", "") != "null"


def plain(op: Op, name: str) -> str:
    """Write a whole operand, without its modifiers."""
    operand = values.unmodified(op.operands[name])
    if isinstance(operand, Register):
        return operand.name or spell(operand.mask)
    return number(operand) if isinstance(operand, int) else values.spell(operand)


def word(op: Op, name: str, place: int) -> str:
    """Write one register of a range."""
    operand = op.operands[name]
    if isinstance(operand, Register) and place < operand.count:
        return spell(1 << operand.first + place)
    return plain(op, name)


def part(register: str, field: Field) -> str:
    """Write some bits of a register: `.l` and `.h` are its halves, and `.b0` its lowest byte."""
    offset, width = field
    if width >= WHOLE[1]:
        return register
    return f"{register}.{'lh'[offset // 16]}" if width == 16 else f"{register}.b{offset // 8}"


def bits_of(op: Op, name: str, type_: Type = U32) -> int | None:
    """Return the bits that a constant gives an instruction, or None for any other operand."""
    operand = values.unmodified(op.operands[name])
    return constant_bits(operand, type_, name) if isinstance(operand, int | float) else None


def source(op: Op, name: str, type_: Type, field: Field = WHOLE, moved: bool = False) -> Text:
    """Write a field of a source. If it is `moved`, it comes from the lane `from`."""
    if (bits := bits_of(op, name, type_)) is not None:
        return constant(bits if field == WHOLE else bits >> field[0] & (1 << field[1]) - 1, type_)
    text = part(plain(op, name), field)
    return Text(f"{text}[from]" if moved else text)


def with_sign(text: Text, absolute: bool, negated: bool) -> Text:
    """Apply the modifiers of a float."""
    text = Text(f"abs({text.text})") if absolute else text
    if negated:
        return Text(f"-({text.text})" if text.text[0] == "-" else f"-{text.text}")
    return text


def spaced(formula: str) -> str:
    """Put blanks round the operators of a formula of the lane."""
    formula = formula[1:-1] if formula[0] == "(" and " " not in formula else formula
    return formula.replace("*", " * ").replace("/", " / ").replace("%", " % ")


def by_lane(sources: list[int | None]) -> str:
    """Write the lane that each lane reads."""
    pairs = [(lane, source) for lane, source in enumerate(sources) if source is not None]
    flips, turns = (
        {function(*pair) for pair in pairs} for function in (xor, lambda a, b: (b - a) % 16)
    )
    if len(flips) == 1:
        return f"lane ^ {min(flips)}" if min(flips) else "lane"
    if formula := index_formula(sources, {"lane": len(sources)}):
        return spaced(re.sub(r"^-(\d+) \+ (.*)", r"\2 - \1", formula))
    if len(turns) == 1 and max(flips) < 16:
        return f"(lane & ~15) + (lane + {min(turns)}) % 16"
    first = ("-" if lane is None else str(lane) for lane in sources[:_LANES_LISTED])
    return f"{', '.join(first)}, ... in lanes 0, 1, 2, ..."
