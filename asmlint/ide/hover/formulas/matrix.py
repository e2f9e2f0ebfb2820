"""The product that a matrix instruction makes, and which lane holds which element."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product

from asmlint.analysis.lds.lane_formulas import index_formula, lane_ranges
from asmlint.ide.hover.formulas.operands import has, part, plain, spaced, with_sign
from asmlint.isa.registers import spell
from asmlint.isa.semantics import matrix
from asmlint.isa.semantics.matrix import Shape
from asmlint.isa.semantics.printing import Text
from asmlint.isa.semantics.table import EMULATED
from asmlint.isa.semantics.types import TYPES
from asmlint.isa.subtargets import Subtarget
from asmlint.output.markdown import block
from asmlint.program.decoding.selects import list_bit
from asmlint.program.ops import Op

_ITEMS_DRAWN = 8
_Element = tuple[int, int, int]  # its block, row and column
_Held = dict[tuple[int, int], _Element]  # by lane and item


def _shape(op: Op, subtarget: Subtarget) -> Shape | None:
    """Return the shape of a dense product, with the types that its modifiers choose."""
    if op.desc.tags.isdisjoint(("mfma", "wmma")):
        return None
    try:
        shape = matrix.shape_of(op.desc.opcode, subtarget, op.registers("vdst").bit_count())
    except KeyError:  # a type that only targets with no layouts have
        return None
    if shape and shape.chooses_formats:
        a, b = (op.number(name) for name in ("cbsz", "blgp"))
        if "mfma" not in op.desc.tags or a is None or b is None or max(a, b) >= len(matrix.FORMATS):
            return None
        return shape._replace(a=TYPES[matrix.FORMATS[a]], b=TYPES[matrix.FORMATS[b]])
    if shape and shape.a.kind == "unsigned":
        a_, b_ = (TYPES[f"{'ui'[list_bit(op, 'neg_lo', n)]}{shape.a.bits}"] for n in (0, 1))
        return shape._replace(a=a_, b=b_)
    return shape


def matrix_formula(op: Op, subtarget: Subtarget) -> tuple[list[str], list[str]] | None:
    """Return the assignment of a matrix instruction, and notes on it."""
    if "multiplies_matrices" not in op.desc.tags:
        return None
    d, a, b = (plain(op, name) for name in ("vdst", "src0", "src1"))
    if not op.desc.tags.isdisjoint(("smfmac", "swmmac")):
        index = plain(op, "idx" if "idx" in op.operands else "src2")
        return [f"{d} = sparse({a}, {index}) x {b} + {d}"], ["D = A x B + D, where half of A is 0"]
    shape = _shape(op, subtarget)
    is_f64 = bool(shape and shape.result.bits == 64)
    terms = []
    for place, text in enumerate((a, b, plain(op, "src2"))):
        negated = list_bit(op, "neg", place) or (is_f64 and (op.number("blgp") or 0) >> place & 1)
        is_addend = place == 2 and not (shape and shape.result.is_integer)
        if has(op, scale := f"scale_src{place}"):
            text = f"scaled({text}, {plain(op, scale)})"
        negated = negated or (is_addend and list_bit(op, "neg_lo", place))
        absolute = is_addend and list_bit(op, "neg_hi", place)
        terms.append(with_sign(Text(text), bool(absolute), bool(negated)).text)
    line = f"{d} = {terms[0]} x {terms[1]} + {terms[2]}"
    return [line], list(_notes(op, shape)) if shape else ["D = A x B + C"]


def _notes(op: Op, shape: Shape) -> Iterator[str]:
    size, depth = shape.size, shape.depth
    yield (
        f"D = A x B + C: A is {size}x{depth} {shape.a.name}, B {depth}x{size} {shape.b.name}, "
        f"C and D {size}x{size} {shape.result.name}"
    )
    if shape.blocks > 1:
        yield f"it does that for each of {shape.blocks} blocks"
    if shape.drops_bits:
        yield f"the factors lose the last {shape.drops_bits} bits of their fractions"
    if "scale_src0" in op.operands and "mfma" in op.desc.tags:
        yield f"each {matrix.SCALE_BLOCK} elements along K have a scale, 2 ** (byte - 127)"
    if "clamp" in op.modifiers and shape.result.is_integer:
        yield "the sum saturates"
    for place, name in enumerate("AB" if "wmma" in op.desc.tags and not shape.a.is_integer else ""):
        for modifier, which in (("neg_lo", "even"), ("neg_hi", "odd")):
            yield from [f"the {which} items of {name} are negated"] * list_bit(op, modifier, place)
    if not shape.chooses_formats and shape.result.bits != 64:
        if control := op.number("cbsz"):
            yield f"of each {1 << control} blocks, all take the A of number {op.number('abid')}"
        if (control := op.number("blgp")) and control < len(matrix.LANE_GROUPS):
            turn, count, first = matrix.LANE_GROUPS[control]
            yield f"a lane takes the B of lane (lane + {turn}) % {count} + {first}"


def about_layout(op: Op, subtarget: Subtarget) -> Iterator[str]:
    """Yield paragraphs on where the elements of a matrix instruction's operands are."""
    if "multiplies_matrices" not in op.desc.tags:
        return
    if not (subtarget.name in EMULATED and (shape := _shape(op, subtarget))):
        yield "Which lane holds which element is not modelled for this instruction."
        return
    yield "Item `n` of a lane, counted from the low bits of its first register, is:"
    lines = []
    # On gfx11 a 16-bit element of the result has a whole register.
    result_bits = max(shape.result.bits, 32 * (subtarget.generation == 11))
    for name, operand, bits in (
        ("A", "src0", shape.a.bits),
        ("B", "src1", shape.b.bits),
        ("D", "vdst", result_bits),
    ):
        held = _held(shape, name)
        count = 1 + max(item for _, item in held)
        lanes = sorted({lane for lane, _ in held})
        some = f", lanes {lane_ranges(lanes)}" if len(lanes) < subtarget.wave_size else ""
        lines.append(f"{name}{''.join(f'[{one}]' for one in _formulas(shape, name))}")
        each = f"{bits} bits each"
        if name == "D" and bits > shape.result.bits:
            each = f"each in the {('low', 'high')[list_bit(op, 'op_sel', 2)]} half of a register"
        lines.append(f"  in {plain(op, operand)}: n < {count}, {each}{some}")
    yield block(
        "\n".join([*lines, "C is laid out as D.", "", *_picture(op, shape, result_bits)]), "text"
    )


@cache
def _held(shape: Shape, name: str) -> _Held:
    """Turn the table's place of each element into the element of each place."""
    size, depth = range(shape.size), range(shape.depth)
    elements = product(
        range(shape.blocks), depth if name == "B" else size, depth if name == "A" else size
    )

    def place(at: int, row: int, column: int) -> tuple[int, int]:
        if name == "A":
            return shape.factor_place(shape.a, at, row, column)
        if name == "B":
            return shape.factor_place(shape.b, at, column, row)
        return shape.result_place(at, row, column)

    held = {place(*element): element for element in elements}
    copies = range(1 if name == "D" else shape.copies)
    return {(lane + 16 * n, item): one for (lane, item), one in held.items() for n in copies}


@cache
def _formulas(shape: Shape, name: str) -> list[str]:
    """Write an element's block, if there are several, and its row and column."""
    held, lanes = _held(shape, name), shape.subtarget.wave_size
    sizes = {"lane": lanes, "n": 1 + max(item for _, item in held)}
    elements = [held.get((lane, item)) for item in range(sizes["n"]) for lane in range(lanes)]
    formulas = (
        index_formula([one[axis] if one else None for one in elements], sizes) or "?"
        for axis in range(shape.blocks == 1, 3)
    )
    return list(map(spaced, formulas))


def _picture(op: Op, shape: Shape, bits: int) -> list[str]:
    """Draw the rows of D: a line for each of its first items, a column for each run of lanes."""
    held, size = _held(shape, "D"), shape.size
    if shape.blocks > 1:
        return []
    starts = range(0, shape.subtarget.wave_size, size)
    count = 1 + max(item for _, item in held)
    table = [["lanes", *(f"{start}-{start + size - 1}" for start in starts)]]
    for item in range(min(count, _ITEMS_DRAWN)):
        first = op.registers("vdst") & -op.registers("vdst")
        registers = spell(first * ((1 << max(bits // 32, 1)) - 1) << item * bits // 32)
        name = part(registers, (item * bits % 32, bits))
        table.append([name, *(f"row {held[start, item][1]}" for start in starts)])
    lines = ["".join(f"{cell:<10}" for cell in row).rstrip() for row in table]
    return lines + ["..."] * (count > _ITEMS_DRAWN)
