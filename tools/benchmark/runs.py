"""Run asmlint and llvm-mc, and see what they use."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from asmlint.syntax.unit import named_target

_ASMLINT = sys.executable, "-m", "asmlint"


class Cost(NamedTuple):
    """What a program used."""

    seconds: float  # of CPU
    megabytes: float
    elapsed: float


def run(command: Sequence[str], good: tuple[int, ...]) -> Cost:
    """Run a program, which must end with one of some statuses."""
    # As after an installation, modules are compiled once and not at every start.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["ASMLINT_NO_CACHE"] = "1"
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in good:
        sys.exit(f"{command[0]} exited with {process.returncode} on {command[-1]}")
    return Cost(
        usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, time.perf_counter() - began
    )


def lint(paths: Sequence[Path], *flags: str, jobs: int = 1) -> Cost:
    """Check some files in one run."""
    fixed = "--isolated", "--output-format=json", f"--jobs={jobs}"
    return run([*_ASMLINT, *fixed, *flags, *map(str, paths)], (0, 1))


def schedule(paths: Sequence[Path]) -> Cost:
    """Schedule one file."""
    return run([*_ASMLINT, "schedule", "--isolated", *map(str, paths)], (0,))


def assemble(paths: Sequence[Path], output: Path = Path(os.devnull)) -> Cost:
    """Assemble some files one by one, each for the target that it names."""
    costs = []
    for path in paths:
        if (target := named_target(path.read_text(encoding="utf-8"))) is None:
            sys.exit(f"{path} has no .amdgcn_target directive")
        machine = "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.name}"
        costs.append(
            run(["llvm-mc-22", *machine, "-filetype=obj", "-o", str(output), str(path)], (0,))
        )
    seconds, megabytes, elapsed = zip(*costs, strict=True)
    return Cost(sum(seconds), max(megabytes), sum(elapsed))


def medians(rounds: int, *works: Callable[[], Cost]) -> list[Cost]:
    """Take turns, so that a busy moment falls on all alike, and return each one's median round."""
    results = [[work() for work in works] for _ in range(rounds)]
    return [sorted(costs)[rounds // 2] for costs in zip(*results, strict=True)]
