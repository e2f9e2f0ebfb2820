"""The wait states that a program lacks on any path.

LLVM looks at each earlier block once, by whichever path it takes first, so after a join it can
miss the shortest one. Here it is given every path as straight-line code.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .hazard_pass import Run, padding

LONGEST_HAZARD = 20  # wait states, on any gfx9 target
_ENDS_BLOCK = ("s_branch", "s_cbranch", "s_endpgm")


class _Program:
    """Text with one instruction or one label on each line, and nothing else."""

    def __init__(self, text: str) -> None:
        self.lines: list[int] = []
        self.code: list[str] = []
        labels = {}
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if line.endswith(":"):
                labels[line[:-1]] = len(self.code)
            elif line:
                self.lines.append(number)
                self.code.append(line)
        starts = {0, len(self.code), *labels.values()}
        self.predecessors: list[list[int]] = [[] for _ in range(len(self.code) + 1)]
        for index, line in enumerate(self.code):
            if not line.startswith(("s_branch", "s_endpgm")):
                self.predecessors[index + 1].append(index)
            if line.startswith(("s_branch", "s_cbranch")):
                self.predecessors[labels[line.split()[1]]].append(index)
            if line.startswith(_ENDS_BLOCK):
                starts.add(index + 1)
                self.code[index] = "s_nop 0"  # a branch is one wait state
        self.blocks = [range(*ends) for ends in pairwise(sorted(starts))]

    def ways_into(self, index: int, reach: int, seen: tuple[int, ...] = ()) -> Iterator[Run]:
        """Yield the last `reach` wait states of every path to an instruction.

        A path is cut where it would repeat itself: a further trip brings no pair closer.
        """
        earlier = [at for at in self.predecessors[index] if reach > 0 and at not in seen]
        if index == 0 or not earlier:
            yield ()
        for before in earlier:
            text = self.code[before]
            length = int(text.split()[1]) + 1 if text.startswith("s_nop") else 1
            for way in self.ways_into(before, reach - length, (*seen, before)):
                yield (*way, text)

    def runs(self) -> Iterator[tuple[Run, list[int]]]:
        """Yield each block with each way into it, and the block's line numbers."""
        for block in self.blocks:
            own = slice(block.start, block.stop)
            for way in self.ways_into(block.start, LONGEST_HAZARD):
                yield (*way, *self.code[own]), self.lines[own]


def lacks(subtarget: str, texts: Sequence[str]) -> list[dict[int, int]]:
    """Return, for each program, the most that LLVM pads each line by. Batches are fastest."""
    programs = [list(_Program(text).runs()) for text in texts]
    answers = padding(subtarget, (run for runs in programs for run, _ in runs))
    return [_worst([(answers[run], lines) for run, lines in runs]) for runs in programs]


def _worst(answers: list[tuple[list[int], list[int]]]) -> dict[int, int]:
    most: dict[int, int] = {}
    for waits, lines in answers:
        for line, added in zip(lines, waits[-len(lines) :], strict=True):
            if added > most.get(line, 0):
                most[line] = added
    return most
