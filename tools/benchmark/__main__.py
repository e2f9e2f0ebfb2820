"""Measure asmlint beside llvm-mc.

    python -m tools.benchmark [--rounds N] [--library FILE] [--growth SHAPE] [FILE|FOLDER...]

Each kernel must name its target with `.amdgcn_target`. With none, only the growth is measured.
"""

from __future__ import annotations

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from . import emulation, kernels, libraries, phases
from .runs import Cost, assemble, lint, medians, schedule

_QUICK = "hazard,waitcnt"


def _row(name: str, ours: Cost, theirs: Cost, peer: str = "llvm-mc") -> None:
    print(
        f"{name:<28}{ours.seconds:8.2f} s{ours.megabytes:6.0f} MB   {peer}{theirs.seconds:7.2f} s"
        f"{theirs.megabytes:5.0f} MB{ours.seconds / theirs.seconds:7.1f}x"
    )


def _real(paths: list[Path], rounds: int) -> None:
    median, largest = [paths[len(paths) // 2]], paths[-1:]
    lint(median)  # so that the modules are compiled
    theirs, quick, every, both = medians(
        rounds,
        partial(assemble, paths),
        partial(lint, paths, f"--select={_QUICK}"),
        partial(lint, paths),
        partial(lint, paths, jobs=2),
    )
    print(f"{len(paths)} kernels, CPU time and peak memory")
    _row("hazards and waits", quick, theirs)
    _row("all rules", every, theirs)
    for name, one in (("the median kernel, cold", median), ("the largest kernel", largest)):
        ours, theirs = medians(3 * rounds, partial(lint, one), partial(assemble, one))
        _row(name, ours, theirs)
    print(f"two processes are {every.elapsed / both.elapsed:.2f} times as fast as one")
    for name, select in (("hazards and waits", _QUICK), ("all rules", None)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            found = fresh.submit(phases.shares, paths, select).result()
        print(f"{name}:", ", ".join(f"{phase} {share:.0%}" for phase, share in found.items()))


def _library(path: Path, target: str, rounds: int) -> None:
    flag = f"--target={target}"
    with TemporaryDirectory() as folder:
        objects = libraries.unpack(path, target, Path(folder))
        theirs, ours, both = medians(
            rounds,
            partial(libraries.disassemble, objects),
            partial(lint, [path], flag),
            partial(lint, [path], flag, jobs=2),
        )
    _row(f"{len(objects)} code objects", ours, theirs, "objdump")
    print(f"two processes are {ours.elapsed / both.elapsed:.2f} times as fast as one")


def _growth(rounds: int, names: list[str]) -> None:
    with TemporaryDirectory() as folder:
        for name in names:
            make, size, command, is_built = kernels.SHAPES[name]
            small, large = inputs = [Path(folder, "small.s"), Path(folder, "large.s")]
            small.write_text(make(size))
            large.write_text(make(10 * size))
            if is_built:
                inputs = [path.with_suffix(".o") for path in inputs]
                for path in inputs:
                    assemble([path.with_suffix(".s")], path)
            ours = (partial(schedule if command == "schedule" else lint, [one]) for one in inputs)
            before, after, theirs = medians(rounds, *ours, partial(assemble, [large]))
            _row(f"{10 * size:,} {name}", after, theirs)
            print(
                f"    against {size:,}: {after.seconds / before.seconds:.1f} times the time, "
                f"{after.megabytes / before.megabytes:.1f} times the memory"
            )


def main() -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description="Measure asmlint beside llvm-mc.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE|FOLDER")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--library", type=Path, help="a built file, to run beside llvm-objdump")
    parser.add_argument("--target", default="gfx942", help="of the library's code objects")
    parser.add_argument("--growth", action="append", choices=kernels.SHAPES, help="only these")
    arguments = parser.parse_args()
    if arguments.growth:
        _growth(arguments.rounds, arguments.growth)
        return
    paths = [
        one for path in arguments.paths for one in (path.rglob("*.s") if path.is_dir() else [path])
    ]
    if paths:
        _real(sorted(paths, key=lambda path: path.stat().st_size), arguments.rounds)
    if arguments.library:
        _library(arguments.library, arguments.target, arguments.rounds)
    _growth(arguments.rounds, list(kernels.SHAPES))
    emulation.main(arguments.rounds)  # last, or child processes would inherit its peak memory


if __name__ == "__main__":
    main()
