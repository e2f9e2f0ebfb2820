"""Measure asmlint beside llvm-mc on the same kernels: CPU time, peak memory and findings.

    python -m tools.benchmark FILE...

Each file must name its target with `.amdgcn_target`. asmlint checks them all in one process,
and llvm-mc assembles them one by one.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple


class Run(NamedTuple):
    """What a program used and printed."""

    seconds: float
    megabytes: float
    output: bytes


def measure(command: list[str], good: tuple[int, ...]) -> Run:
    """Run a program, and exit unless its status is a good one."""
    with TemporaryFile() as output, subprocess.Popen(command, stdout=output) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in good:
            sys.exit(f"{command[0]} exited with {process.returncode} on {command[-1]}")
        output.seek(0)
        return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def assemble(path: Path) -> Run:
    """Assemble a file for the target that it names."""
    target = re.search(rb"\.amdgcn_target.*?(gfx\w+)", path.read_bytes())
    if target is None:
        sys.exit(f"{path} has no .amdgcn_target directive")
    machine = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target[1].decode()}"]
    return measure(["llvm-mc-22", *machine, "-filetype=obj", "-o", os.devnull, str(path)], (0,))


def main() -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description="Measure asmlint beside llvm-mc.")
    parser.add_argument("files", nargs="+", type=Path)
    paths = parser.parse_args().files
    theirs = [assemble(path) for path in paths]
    flags = ["--jobs=1", "--output-format=json"]
    ours = measure([sys.executable, "-m", "asmlint", *flags, *map(str, paths)], (0, 1))
    findings = json.loads(ours.output)
    counts = Counter((finding["code"], finding["severity"]) for finding in findings)
    for (code, severity), count in sorted(counts.items()):
        files = {f["path"] for f in findings if (f["code"], f["severity"]) == (code, severity)}
        print(f"{code:<32} {severity:<8} {count:>6} in {len(files)} files")
    seconds = sum(run.seconds for run in theirs)
    print(f"{len(paths)} files")
    print(f"llvm-mc {seconds:7.1f} s {max(run.megabytes for run in theirs):5.0f} MB")
    print(f"asmlint {ours.seconds:7.1f} s {ours.megabytes:5.0f} MB {ours.seconds / seconds:.1f}x")


if __name__ == "__main__":
    main()
