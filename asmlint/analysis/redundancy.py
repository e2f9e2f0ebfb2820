"""What the searches for redundant nops, waits and barriers share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace

from asmlint.program.code import Code
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, Program
from asmlint.program.ops import Op


def is_shared_memory_access(op: Op) -> bool:
    """Say whether an instruction reaches memory other than LDS."""
    return not op.desc.tags.isdisjoint(("vmem", "smem", "gds", "gws"))


def changes_memory(op: Op) -> bool:
    """Say whether an instruction is a store or atomic to memory other than LDS."""
    tags = op.desc.tags
    if "lds_dma" in tags:
        return "from_lds" in tags
    return is_shared_memory_access(op) and not tags.isdisjoint(("store", "atomic", "gws"))


def occurrences(program: Program, tag: str) -> dict[int, list[tuple[Kernel, Block]]]:
    """Return the instructions with a tag that some path runs, and the blocks that hold each."""
    ops = program.code.ops
    found: dict[int, list[tuple[Kernel, Block]]] = {}
    for kernel in program.kernels:
        for block in kernel.blocks:
            for index in range(block.start, block.stop):
                if tag in ops[index].desc.tags and ops[index].form:
                    found.setdefault(index, []).append((kernel, block))
    return found


def whole_lines(code: Code, indices: Iterable[int]) -> Iterator[list[int]]:
    """Group instructions by their line. Leave out a line that has other expansions too."""
    left = dict.fromkeys(indices)
    for index in list(left):
        if index in left:
            line = code.instances(index)
            if all(other in left and not code.ops[other].statement.size for other in line):
                yield line
            for other in line:
                left.pop(other, None)


def rewritten(code: Code, changes: Mapping[int, Op]) -> Code:
    """Return the code with some instructions changed. Graphs of the original fit it."""
    result = copy(code)
    result.ops = [changes.get(index, op) for index, op in enumerate(code.ops)]
    return result


def with_code(program: Program, code: Code) -> Program:
    """Return a program whose kernels run rewritten code."""
    return replace(program, code=code, kernels=[replace(k, code=code) for k in program.kernels])
