"""What each lane of an instruction does to LDS."""

from functools import cache

from asmlint.isa.lds import DMA_SHAPES, DS_SHAPES, NO_SHAPE, Shape, Use
from asmlint.isa.selectors import matches
from asmlint.program.ops import InstructionDesc, Op


@cache
def _shape_of_kind(kind: InstructionDesc, data_dwords: int) -> Shape | None:
    if "lds_dma" in kind.tags:
        return next(shape for end, shape in DMA_SHAPES.items() if kind.opcode.endswith(end))
    if "ds" not in kind.tags or matches(NO_SHAPE, kind.tags):
        return None
    atomic = Shape(Use.ATOMIC, 4 * max(data_dwords, 1)) if "store" in kind.tags else None
    return DS_SHAPES.get(kind.opcode, atomic)


def shape_of(op: Op) -> Shape | None:
    """Return what each lane of an instruction does to LDS, if anything."""
    if op.form is None or op.desc.tags.isdisjoint(("ds", "lds_dma")):
        return None
    return _shape_of_kind(op.desc, op.registers("data0").bit_count())


def offsets_of(op: Op, shape: Shape) -> tuple[int, ...] | None:
    """Return the bytes that an instruction adds to each address, or None if they are unknown."""
    names = ("offset0", "offset1") if shape.pair_stride else ("offset",)
    numbers = [number for name in names if (number := op.number(name)) is not None]
    scale = shape.pair_stride or 1
    return tuple(number * scale for number in numbers) if len(numbers) == len(names) else None
