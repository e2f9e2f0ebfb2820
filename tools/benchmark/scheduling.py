"""Measure what `asmlint schedule --policy search` gains in the timing model.

    python -m tools.benchmark.scheduling gain|recover [--budget N] [--emulate] FILE|FOLDER...

`gain` searches each file's hot loop as it is. `recover` first puts that loop in a naive order, and
gives the share of the gap to the original that the search wins back. Each file must name its
target, and one whose hot loop multiplies nothing is left out.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import asmlint
from asmlint.analysis.timing.timeline import Timeline, estimate
from asmlint.lint.session import LintSession
from asmlint.program.kernels import Kernel

from .naive import naive_text

_RECOVERED = 0.95
_LEAST_GAP = 0.02  # of the original's cycles; below that, a share of the gap is noise
_VERDICTS = {True: "same", False: "DIFFERS", None: "-"}


class Row(NamedTuple):
    """The cycles of one hot loop."""

    name: str
    original: int
    start: int  # of the search
    after: int
    bound: int
    seconds: float
    is_same: bool | None  # in the emulator

    @property
    def gain(self) -> float:
        """The share of the original's cycles that are saved."""
        return 1 - self.after / self.original

    @property
    def recovered(self) -> float | None:
        """The share of the gap to the original that is closed, if there is a gap."""
        gap = self.start - self.original
        return (self.start - self.after) / gap if gap > _LEAST_GAP * self.original else None

    def __str__(self) -> str:
        recovered = "" if self.recovered is None else f"{self.recovered:.0%}"
        return (
            f"{self.name[-56:]:56}{self.original:9}{self.start:7}{self.after:7}{self.bound:7}"
            f"{self.gain:7.1%}{recovered:>10}{self.seconds:8.1f}  {_VERDICTS[self.is_same]}"
        )


HEADER = f"{'':56} original  start  after  bound   gain recovered seconds  emulator"


def _read(text: str, path: Path) -> tuple[Kernel, Timeline] | None:
    context = LintSession(text, str(path), asmlint.Linter().settings).context
    if context is None or not context.program.kernels:
        return None
    kernel = context.program.kernels[0]
    return kernel, estimate(kernel, context.lds(kernel))


def _line(kernel: Kernel, index: int) -> int:
    return kernel.code.origins[index].outermost.line


def measure(path: Path, recover: bool, budget: int | None, emulate: bool) -> Row | None:
    """Search one file, unless it has no loop that multiplies."""
    text = path.read_text()
    if not (read := _read(text, path)) or not (hot := read[1].hot_loop):
        return None
    kernel, timeline = read
    indices = [index for block in hot.path for index in range(block.start, block.stop)]
    products = [
        index
        for tag in ("multiplies_matrices", "float_arithmetic", "dual")
        for index in indices
        if tag in kernel.code.ops[index].desc.tags
    ]
    if not products:
        return None
    start, line = text, _line(kernel, hot.head.start)
    if recover:
        again = _read(start := naive_text(text, str(path)), path)
        assert again
        line = _line(again[0], again[1].loops[timeline.loops.index(hot)].head.start)
    began = time.process_time()
    result = asmlint.search_schedule(start, path=str(path), budget=budget, loops=[line])
    seconds, (loop,), is_same = time.process_time() - began, result.loops, None
    if emulate:
        from .launches import compare

        versions = [one for one in dict.fromkeys((start, result.text)) if one != text]
        is_same = compare(text, versions, kernel, _line(kernel, products[0])) if versions else None
    name = f"{path.parent.name}/{path.stem}"
    return Row(name, hot.cycles, loop.before, loop.after, loop.bound, seconds, is_same)


def summary(rows: Sequence[Row]) -> Iterator[str]:
    """Yield the totals."""
    gains, room = [row.gain for row in rows], [1 - row.bound / row.original for row in rows]
    yield (
        f"{len(rows)} loops: median gain on the original {median(gains):.1%}, from "
        f"{min(gains):.1%} to {max(gains):.1%}; the bound allows {median(room):.1%}"
    )
    if shares := [row.recovered for row in rows if row.recovered is not None]:
        yield (
            f"{len(shares)} with a gap: median {median(shares):.0%} recovered, least "
            f"{min(shares):.0%}; {sum(one >= _RECOVERED for one in shares)} reach {_RECOVERED:.0%}"
        )
    checked = [row.is_same for row in rows if row.is_same is not None]
    yield f"{len(checked)} emulated, of which {checked.count(False)} differ"
    yield f"median time {median(row.seconds for row in rows):.1f} s"


def main() -> int:
    """Print a line for each file and the totals. Fail if the emulator sees a difference."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mode", choices=("gain", "recover"))
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE|FOLDER")
    parser.add_argument("--budget", type=int)
    parser.add_argument("--emulate", action="store_true", help="compare outputs; needs NumPy")
    options, rows = parser.parse_args(), []
    print(HEADER)
    for given in options.paths:
        for path in sorted(given.rglob("*.s")) if given.is_dir() else [given]:
            try:
                row = measure(path, options.mode == "recover", options.budget, options.emulate)
            except asmlint.ScheduleError as error:
                print(f"{path}: refused: {error}")
                continue
            if row:
                rows.append(row)
                print(row, flush=True)
    print(*(summary(rows) if rows else ["no loop was found"]), sep="\n")
    return any(row.is_same is False for row in rows)


if __name__ == "__main__":
    raise SystemExit(main())
