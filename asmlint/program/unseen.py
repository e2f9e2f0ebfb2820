"""Where code that cannot be seen may run: callers, unknown callees and computed jumps."""

from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel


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
        return block.exits_to_unknown or not (block.successors or "end" in tags)

    return set(filter(is_open, kernel.blocks))


def open_entries(kernel: Kernel) -> set[Block]:
    """Return the blocks that may run after code that cannot be seen."""
    ops = kernel.code.ops
    found = _called_functions(kernel) | (set() if kernel.launched else {kernel.blocks[0]})
    for block in kernel.blocks:
        if block.exits_to_unknown:
            found.update(block.successors)
            tags = ops[block.stop - 1].desc.tags
            if "indirect" in tags and "call" not in tags and not kernel.returns_from(block):
                labelled = set(kernel.code.labels.values())
                found.update(other for other in kernel.blocks if other.start in labelled)
    return found
