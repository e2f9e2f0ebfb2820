"""Where the time of a check goes, from a clock that samples the stack."""

from __future__ import annotations

import signal
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

import asmlint
from asmlint.cli.workers import tune_collector

# A sample belongs to the first of these that is in the path of a function on the stack.
_PHASES = {
    "values/solver/": "refuting paths, and finding inputs for them",
    "races/gathering": "races",
    "analysis/values/": "following values",
    "syntax/reader": "reading",
    "program/kernels": "decoding, and the graph",
    "rules/hazard": "hazards",
    "analysis/waitcnt/": "counters",
    "lds/races/": "races",
    "lds/banks": "banks",
    "": "the rest",
}
_SECONDS = 0.002


def shares(paths: Sequence[Path], select: str | None) -> dict[str, float]:
    """Return each phase's share of the CPU time."""
    samples: Counter[str] = Counter()

    def sample(_: int, frame: FrameType | None) -> None:
        files = ""
        while frame:
            files, frame = f"{files} {frame.f_code.co_filename}", frame.f_back
        samples[next(phase for part, phase in _PHASES.items() if part in files)] += 1

    tune_collector()
    linter = asmlint.Linter(select=select)
    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS, _SECONDS)
    for path in paths:
        linter.check(path.read_text(encoding="utf-8"), str(path))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return {phase: count / samples.total() for phase, count in samples.most_common()}
