"""Find, for an opcode, a line that the assembler turns into exactly that opcode."""

from __future__ import annotations

import itertools
import re
from collections.abc import Container, Iterator
from dataclasses import replace

from .opcodes import Opcode
from .spelling import RETURN_MODIFIERS, SUFFIXES, VCC, Line, register_name, register_text

_DIMENSIONS = ("1D", "2D", "3D", "2D_MSAA", "2D_MSAA_ARRAY")


def pick_register(opcode: Opcode, index: int, file: str, first: int) -> str | None:
    """Return the name of a register that starts at `first`, if the operand's class has one."""
    members = opcode.register_class(index)
    name = register_name(file, first, opcode.width(index))
    return next((n for n in (name, name + "_LO16") if members and n in members.members), None)


def printed(opcode: Opcode) -> str:
    """Spell an opcode with a different register in each operand and zeros for the rest."""
    free = {"v": 4, "a": 4, "s": 8}
    numbers: list[int] = []
    for index in range(len(opcode.operands)):
        members = opcode.register_class(index)
        if members is None or opcode.tied_to(index) >= 0:
            numbers.append(numbers[opcode.tied_to(index)] if members else 0)
            continue
        for file, first in free.items():
            if name := pick_register(opcode, index, file, first):
                free[file] += (opcode.width(index) + 3) // 4 * 4
                numbers.append(members.members[name])
                break
        else:
            numbers.append(min(members.members.values()))
    return opcode.assembler.print(opcode.number, numbers)


def _candidates(opcode: Opcode, line: Line) -> Iterator[Line]:
    """Yield the printed line, then repairs for the cases where zeros are not valid."""
    if "exp" in opcode.flags:  # a zero enable mask prints every source as `off`
        line = replace(line, operands=(line.operands[0], "v4", "v8", "v12", "v16"))
    line = line.without("op_sel_hi")  # zero is not its default, and not always valid
    yield line
    returns = [new for word in RETURN_MODIFIERS for new in line.insertions(word)]
    if "mimg" in opcode.flags:
        for base in [line, *returns] if "atomic" in opcode.flags else [line]:
            rest = base.without("dmask").without("dim").without("a16").modifiers
            dimensions = [(), *((f"dim:SQ_RSRC_IMG_{name}",) for name in _DIMENSIONS)]
            yield replace(base, modifiers=(*rest, "a16"))  # ray tracing has no mask or dimension
            for half, mask, dimension in itertools.product(((), ("a16",)), (1, 3, 15), dimensions):
                yield replace(base, modifiers=(f"dmask:{mask}", *dimension, *rest, *half))
        return
    yield from returns
    yield replace(line, operands=tuple(text for text in line.operands if text not in VCC))
    yield from (replace(line, mnemonic=line.mnemonic + suffix) for suffix in SUFFIXES)
    for control in ("row_newbcast:1", "row_share:1"):  # the only ones for 64-bit operands
        yield replace(line, modifiers=(control, *line.without("quad_perm").modifiers))
    if opcode.flags & {"mai", "wmma"}:
        for a, b in itertools.product((0, 2, 4), repeat=2):
            yield replace(line, modifiers=(*line.modifiers, f"cbsz:{a}", f"blgp:{b}"))
            yield replace(line, modifiers=(f"matrix_a_fmt:{a}", f"matrix_b_fmt:{b}"))
    for special, position in itertools.product(("m0", "null"), range(len(line.operands))[::-1]):
        yield line.with_operand(position, special)


def find_sample(opcode: Opcode, wanted: Container[int]) -> Line | None:
    """Return a line that assembles to one of the wanted opcodes."""
    for line in _candidates(opcode, Line.parse(printed(opcode))):
        if opcode.assembler.assemble(str(line)) in wanted:
            return line
    return None


def refusal(opcode: Opcode) -> str | None:
    """Say why an opcode has no sample, unless a twin with the same spelling takes its place."""
    lines = [str(line) for line in _candidates(opcode, Line.parse(printed(opcode)))]
    if any(opcode.assembler.assemble(line) >= 0 for line in reversed(lines)):
        return None
    return f"{opcode.name}: {lines[0]}: {opcode.assembler.last_error()}"


def dual_halves(opcode: Opcode) -> tuple[Line, Line]:
    """Return each half of a dual instruction, with the other half attached."""
    first, second = (Line.parse(text) for text in printed(opcode).split("::"))
    # The halves must use different register banks, and the printed ones are all in bank 0.
    for position, text in enumerate(second.operands):
        if numbers := [int(number) for number in re.findall(r"(?<=[v\[:])\d+", text)]:
            shift = 3 if len(numbers) == 1 else 2
            moved = register_name("v", numbers[0] + shift, len(numbers))
            if text.startswith("v"):
                second = second.with_operand(position, register_text(moved))
    return replace(first, after=f" :: {second}"), replace(second, before=f"{first} :: ")


def force_long_dual(line: Line, partner: Line) -> Line:
    """Give both results the same parity, which only the 12-byte dual encoding allows."""
    odd = line.operands[0][1:].isdigit() and int(line.operands[0][1:]) % 2
    text = replace(partner.with_operand(0, "v101" if odd else "v100"), before="", after="")
    return (
        replace(line, before=f"{text} :: ") if line.before else replace(line, after=f" :: {text}")
    )
