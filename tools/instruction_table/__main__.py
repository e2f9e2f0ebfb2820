"""Regenerate the instruction table: python -m tools.instruction_table [--check]."""

from __future__ import annotations

import argparse
import functools
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from . import bridge
from .names import known_names
from .output import render
from .survey import assemblers, survey

_TABLE = Path(__file__).parents[2] / "asmlint" / "isa" / "instructions.txt"


def _processors() -> list[str]:
    """Return LLVM's processors from gfx900 on, oldest first, then the generic ones."""
    command = ["llvm-mc-22", "-triple=amdgcn", "-mcpu=help"]
    listing = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    names = re.findall(r"^ +(gfx(?:9|1\d)\S*) +- Select", listing.stdout + listing.stderr, re.M)
    return sorted(set(names), key=lambda name: ("generic" in name, name[3] != "9", name))


def _generate(library: Path, verbose: bool) -> str:
    # Processors on which the same assembler predicates hold are surveyed once.
    first: dict[tuple[int, ...], str] = {}
    stand_in = {
        name: first.setdefault(tuple(a.predicates() for a in assemblers(library, name)), name)
        for name in _processors()
    }
    with ProcessPoolExecutor() as pool:
        surveys = pool.map(functools.partial(survey, library), first.values())
        results = dict(zip(first.values(), surveys, strict=True))
    for name, (instructions, unreached) in results.items():
        print(f"{name}: {len(instructions.forms)} mnemonics, {len(unreached)} opcodes not reached")
        if verbose:
            print("".join(f"  {opcode}\n" for opcode in unreached), end="")
    names = known_names(list(stand_in))
    return render(
        {name: replace(results[other][0], names=names[name]) for name, other in stand_in.items()}
    )


def main() -> int:
    """Run the command line and return its exit status."""
    parser = argparse.ArgumentParser(prog="python -m tools.instruction_table")
    parser.add_argument("--check", action="store_true", help="fail if the table would change")
    parser.add_argument("--verbose", action="store_true", help="list the opcodes not reached")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "bridge.so")
        try:
            bridge.build(library)
        except (OSError, subprocess.CalledProcessError) as error:
            parser.exit(2, f"g++, llvm-22 and llvm-22-dev are needed: {error}\n")
        table = _generate(library, arguments.verbose).encode()
    if not arguments.check:
        _TABLE.write_bytes(table)
    elif table != _TABLE.read_bytes():
        print(f"{_TABLE} is out of date", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
