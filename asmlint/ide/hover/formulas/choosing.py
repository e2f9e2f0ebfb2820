"""Choose the table that has an instruction, and write its formula as a block of code."""

from __future__ import annotations

from contextlib import suppress

from asmlint.ide.hover.formulas import operands
from asmlint.ide.hover.formulas.alu import AluFormula
from asmlint.ide.hover.formulas.matrix import matrix_formula
from asmlint.ide.hover.formulas.memory import memory_formula
from asmlint.isa.selectors import matches
from asmlint.isa.semantics import lane_moves
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.isa.semantics.summaries import SUMMARIES
from asmlint.isa.semantics.table import RELATIVE_MOVES, semantics_of
from asmlint.isa.semantics.types import U32
from asmlint.isa.subtargets import Subtarget
from asmlint.output.markdown import block
from asmlint.program.decoding.selects import list_bit, swizzle_sources
from asmlint.program.ops import Op

NOT_MODELLED = "What it computes is not modelled."
_Formula = tuple[list[str], list[str]]  # assignments, and notes on them


def about_formula(op: Op, subtarget: Subtarget) -> str:
    """Return a paragraph on what an instruction computes."""
    lines, notes = list[str](), list[str]()
    for half in op.pair or (op,):
        if (found := _formula(half, subtarget)) is None:
            return NOT_MODELLED
        lines, notes = lines + found[0], notes + found[1]
    notes += ["both halves read before either writes"] * bool(op.pair)
    return block("\n".join([*lines, *(f"// {note}" for note in dict.fromkeys(notes))]), "c")


def _formula(op: Op, subtarget: Subtarget) -> _Formula | None:
    opcode = op.desc.opcode
    if semantics := semantics_of(opcode, subtarget.name):
        alu = AluFormula(op, semantics, subtarget)
        return alu.lines, list(alu.notes)
    if opcode in BRANCHES:
        register, if_set = BRANCHES[opcode]
        register += "_lo" * (register != "scc" and subtarget.wave_size == 32)
        return [
            f"if ({register} {'!=' if if_set else '=='} 0) goto {operands.plain(op, 'simm16')}"
        ], []
    if opcode in RELATIVE_MOVES:
        names = "vdst" if "vdst" in op.operands else "sdst", "src0"
        moved = RELATIVE_MOVES[opcode][1]
        sides = (operands.plain(op, one) for one in names)
        written = (
            f"register({s} + m0)" if n in moved else s for n, s in zip(names, sides, strict=True)
        )
        return [" = ".join(written)], ["m0 is added to the register's number"]
    if "packed_move" in op.desc.tags:
        return [_packed_move(op, place) for place in (0, 1)], [
            "in each active lane; both read first"
        ]
    return matrix_formula(op, subtarget) or memory_formula(op, subtarget) or _summary(op, subtarget)


def _packed_move(op: Op, place: int) -> str:
    name, upper = f"src{place}", list_bit(op, "op_sel", place)
    source = operands.word(op, name, upper)
    if operands.bits_of(op, name) is not None:
        source = operands.source(op, name, U32, (32 * upper, 32)).text
    return f"{operands.word(op, 'vdst', place)} = {source}"


def _summary(op: Op, subtarget: Subtarget) -> _Formula | None:
    lines = next((lines for selector, lines in SUMMARIES if matches(selector, op.desc.tags)), ())
    fields: dict[str, object] = {name: operands.plain(op, name) for name in op.operands}
    size = subtarget.wave_size
    if "src1" in fields:
        lane = op.operands["src1"]
        fields["selected"] = lane % size if isinstance(lane, int) else f"{fields['src1']} % {size}"
    if "addr" in fields:
        address = (
            f"({fields['addr']} + {op.number('offset')})" if op.number("offset") else fields["addr"]
        )
        reach = min(subtarget.permute_reach, size)
        fields["permuted"] = f"{address} / 4 % {reach}" + " + (lane & 32)" * (reach < size)
    if op.desc.opcode in lane_moves.SWAPS:
        fields["swapped"] = lane_moves.SWAPS[op.desc.opcode]
    if sources := _sources(op, size):
        fields["sources"] = sources
    with suppress(KeyError):  # a form that lacks an operand of the row is some other instruction
        written = [line.format_map(fields) for line in lines]
        notes = [line[3:] for line in written if line.startswith("//")]
        return ([line for line in written if not line.startswith("//")], notes) if lines else None
    return None


def _sources(op: Op, size: int) -> str | None:
    """Write the lane that a swizzle or a permute reads."""
    if "swizzle" in op.desc.tags:
        lanes = swizzle_sources(op, size)
        return operands.by_lane(list(lanes)) if lanes else None
    if op.desc.opcode not in lane_moves.PERMUTES:
        return None
    function, names = lane_moves.PERMUTES[op.desc.opcode]
    given = [operands.bits_of(op, name) for name in names.split()]
    if None in given:
        chosen = ", ".join(operands.plain(op, name) for name in names.split())
        other = "the other" if function(0, *[0] * len(given)) else "its own"
        return f"the lane of {other} row of 16 that {chosen} selects"
    words = [(bits or 0) & 0xFFFFFFFF for bits in given]
    return operands.by_lane([function(lane, *words) % size for lane in range(size)])
