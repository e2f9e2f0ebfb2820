"""The geometry of the charts that run along a trip or a listing."""

from __future__ import annotations

from asmlint.report.data import KernelReport, Track

_MOST_COLUMNS = 600  # of live registers; each has the most of its instructions
_SHADES = " .:#"  # idle, busy at all, for a third of the time, and for two thirds


def track_path(track: Track) -> str:
    """Return an SVG path with a box of height 1 for each span."""
    return "".join(f"M{start} 0H{stop}V1H{start}z" for start, stop in track.spans)


def track_text(track: Track, total: int, columns: int) -> str:
    """Draw a track in characters."""
    busy = [0] * columns  # in parts of a cycle, so that each column is `total` long
    for start, stop in track.spans:
        low, high = start * columns, stop * columns
        for column in range(low // total, -(-high // total)):
            busy[column] += min(high, (column + 1) * total) - max(low, column * total)
    steps = len(_SHADES) - 1
    return "".join(_SHADES[-(-steps * part // total)] for part in busy)


def live_path(counts: list[int], top: int) -> str:
    """Return an SVG path round the area under some counts, in a box that is `top` high."""
    step, path, level = -(-len(counts) // _MOST_COLUMNS), [f"M0 {top}"], 0
    for at in range(0, len(counts), step):
        if (most := max(counts[at : at + step])) != level:
            path.append(f"H{at}V{top - (level := most)}")
    return "".join(path) + f"H{len(counts)}V{top}z"


def looped_runs(kernel: KernelReport) -> list[tuple[int, int]]:
    """Return the start and length of each run of `live_registers` that is in a loop."""
    looped = {step.where.index for block in kernel.blocks if block.depth for step in block.steps}
    runs: list[tuple[int, int]] = []
    for at, live in enumerate(kernel.live_registers.instructions):
        if live.index in looped:
            start = runs.pop()[0] if runs and sum(runs[-1]) == at else at
            runs.append((start, at + 1 - start))
    return runs
