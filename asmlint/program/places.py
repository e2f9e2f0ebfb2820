"""The places where an instruction can be inserted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asmlint.program.graph import Block

Step = tuple[Block, int]  # an instruction, in one of the blocks that hold it


class Place(NamedTuple):
    """Just above an instruction, below its labels; or just below one, above the next labels."""

    at: int
    below: bool = False


class Site(NamedTuple):
    """A place on a path, with the block that it belongs to and the number of loops around it."""

    place: Place
    block: Block
    depth: int


def sites_on(path: Sequence[Step]) -> Iterator[Site]:
    """Yield the places between the first and the last instruction of a path, latest first."""
    for position in range(len(path) - 1, 0, -1):
        (before, earlier), (block, index) = path[position - 1], path[position]
        yield Site(Place(index), block, len(block.loops))
        if index == block.start == earlier + 1 and before.fallthrough is block:
            depth = sum(head in block.loops for head in before.loops)
            yield Site(Place(earlier, below=True), before, depth)
