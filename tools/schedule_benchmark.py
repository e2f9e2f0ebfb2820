"""Count nop wait states and estimated loop cycles before and after priority scheduling.

    python -m tools.schedule_benchmark [--pedantic] [--jobs N] FILE...

Each file must name its target. A compiler also pads hazards that asmlint asks for only with
--pedantic, so the nops that can be dropped with nothing moved are counted apart.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import asmlint
from asmlint.lint.session import LintSession
from asmlint.schedule.comparing import scores
from asmlint.schedule.driver import respaced_text

STAGES = ("as written", "nops derived anew", "after priority")


def measure(path: Path, pedantic: bool) -> Counter[str]:
    """Return one file's totals."""
    linter, text = asmlint.Linter(pedantic=pedantic), path.read_text()
    try:
        respaced = respaced_text(text, str(path), linter.settings)
        versions = text, respaced, linter.reschedule(text, str(path))
    except asmlint.ScheduleError as error:
        print(f"{path}: {error}", file=sys.stderr)
        return Counter(refused=1)
    totals, written = Counter(files=1), list[int]()
    for stage, version in zip(STAGES, versions, strict=True):
        context = LintSession(version, str(path), linter.settings).context
        assert context
        kernels = list(scores(context))
        cycles = [loop.cycles for _, loops in kernels for loop in loops]
        written = written or cycles
        totals[f"{stage} nops"] = sum(kernel.nops for kernel, _ in kernels)
        totals[f"{stage} cycles"] = sum(cycles)
        totals[f"{stage} faster"] = sum(new < old for old, new in zip(written, cycles, strict=True))
        totals[f"{stage} slower"] = sum(new > old for old, new in zip(written, cycles, strict=True))
    totals["loops"] = len(written)
    return totals


def table(totals: Counter[str]) -> str:
    """Return the totals with the share of nops that each stage takes from the one before."""
    lines = [
        f"{totals['files']} files, {totals['loops']} loops, {totals['refused']} files refused",
        f"{'':20}{'nop states':>12}{'change':>9}{'loop cycles':>13}{'faster':>8}{'slower':>8}",
    ]
    before = first = totals[f"{STAGES[0]} nops"]
    for stage in STAGES:
        nops, cycles, faster, slower = (
            totals[f"{stage} {name}"] for name in ("nops", "cycles", "faster", "slower")
        )
        change = (nops - before) / (before or 1)
        lines.append(f"{stage:20}{nops:12}{change:+9.1%}{cycles:13}{faster:8}{slower:8}")
        before = nops
    return "\n".join([*lines, f"{'in all':32}{(before - first) / (first or 1):+9.1%}"])


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--pedantic", action="store_true")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(measure, pedantic=options.pedantic), options.files)
        print(table(sum(results, Counter[str]())))


if __name__ == "__main__":
    main()
