"""What the searches for needless nops, waits and barriers share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace

from asmlint.program.code import Code
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, Program
from asmlint.program.ops import Op


def _called_functions(kernel: Kernel) -> set[Block]:
    """Return the entries of the declared functions that it calls. Other files may call them too."""
    code = kernel.code
    declared = {code.labels.get(name) for name in code.unit.functions}
    return {block for block in kernel.blocks if block.calls and block.start in declared}


def open_exits(kernel: Kernel) -> set[Block]:
    """Return the blocks after which code that cannot be seen may run."""
    calls = {block.calls for block in _called_functions(kernel)}

    def is_open(block: Block) -> bool:
        tags = kernel.code.ops[block.stop - 1].desc.tags
        if "conditional" in tags and not (block.jumps and block.fallthrough):
            return True
        if block.calls in calls and any(len(b.calls) < len(block.calls) for b in block.jumps):
            return True
        return block.leaves or not (block.successors or "end" in tags)

    return set(filter(is_open, kernel.blocks))


def open_entries(kernel: Kernel) -> set[Block]:
    """Return the blocks that may run after code that cannot be seen."""
    ops = kernel.code.ops
    found = _called_functions(kernel) | (set() if kernel.launched else {kernel.blocks[0]})
    for block in kernel.blocks:
        if block.leaves:
            found.update(block.successors)
            tags = ops[block.stop - 1].desc.tags
            if "indirect" in tags and "call" not in tags and not kernel.returns_from(block):
                labelled = set(kernel.code.labels.values())
                found.update(other for other in kernel.blocks if other.start in labelled)
    return found


def is_shared_memory_access(op: Op) -> bool:
    """Say whether an instruction reaches memory other than LDS."""
    return not op.desc.tags.isdisjoint(("vmem", "smem", "gds", "gws"))


def changes_memory(op: Op) -> bool:
    """Say whether an instruction is a store or atomic to memory other than LDS."""
    tags = op.desc.tags
    if "lds_dma" in tags:
        return "_store_" in op.desc.opcode
    return is_shared_memory_access(op) and not tags.isdisjoint(("store", "atomic", "gws"))


def occurrences(program: Program, opcode: str) -> dict[int, list[tuple[Kernel, Block]]]:
    """Return the instructions with an opcode that some path runs, and the blocks that hold each."""
    ops = program.code.ops
    found: dict[int, list[tuple[Kernel, Block]]] = {}
    for kernel in program.kernels:
        for block in kernel.blocks:
            for index in range(block.start, block.stop):
                if ops[index].desc.opcode == opcode and ops[index].form:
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
