"""Blank one hazard remedy or wait of a compiled kernel at a time, and see who notices.

python -m tools.blanking [--count N] [--seed S] [--misses] FILE...

The files are a compiler's output for gfx10 or later. A blank counts if LLVM's own pass then adds
something that it does not add to the whole kernel. It is caught if asmlint has a new error or
warning of the family `hazard` or `waitcnt`. LLVM adds a function's first waits and gfx11's wait
after a mask's rewrite whether or not they are there, so blanks of those never count.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import asmlint

sys.path.insert(0, str(Path(__file__).parent))  # the tests and mypy import from here too

from oracle.functions import HAZARDS, WAITS, Additions, Function, Oracle, read_functions
from oracle.llvm import OracleError

_DEPENDENCY_WAITS = ("s_waitcnt_depctr", "s_wait_alu")
ENTRY_OR_EXIT = "wait at a call or return"


@dataclass(eq=False)
class Compiled:
    """One file of a compiler's output."""

    path: str
    text: str

    @cached_property
    def oracle_key(self) -> tuple[str, int, bool]:
        """Its processor and wave size, and whether it names halves of VGPRs."""
        if not (target := re.search(r"\.amdgcn_target\s+\".*?(gfx\w+)", self.text)):
            raise OracleError(f"{self.path} has no .amdgcn_target")
        wave_size = 64 if re.search(r"\.wavefront_size:\s+64", self.text) else 32
        return target[1], wave_size, bool(re.search(r"\bv\d+\.[lh]\b", self.text))

    def findings(self, pedantic: bool, without: int = 0) -> Counter[tuple[int, str]]:
        """Lint it with one line left empty."""
        lines = ["" if n == without else line for n, line in enumerate(self.text.split("\n"), 1)]
        found = asmlint.check("\n".join(lines), select="hazard,waitcnt", pedantic=pedantic)
        return Counter((one.line, one.message) for one in found if one.severity != "hint")


class Blank(NamedTuple):
    """A line that may be left out."""

    file: Compiled
    function: Function
    line: int
    kind: str
    passes: str


class Outcome(NamedTuple):
    """What became of a blank that LLVM wants again."""

    blank: Blank
    by_default: bool
    with_pedantic: bool


def blanks(file: Compiled) -> Iterator[Blank]:
    """Yield every remedy and wait."""
    for function in read_functions(file.text):
        for line, text in function.code.items():
            mnemonic = text.split()[0]
            if mnemonic in _DEPENDENCY_WAITS and function.is_expert:
                yield Blank(file, function, line, "expert mode wait", WAITS)
            elif mnemonic in (*_DEPENDENCY_WAITS, "v_nop", "s_nop"):
                yield Blank(file, function, line, "hazard remedy", HAZARDS)
            elif mnemonic.startswith("s_wait"):
                kind = "xcnt wait" if mnemonic == "s_wait_xcnt" else "counter wait"
                is_convention = _is_at_boundary(function, line)
                yield Blank(file, function, line, ENTRY_OR_EXIT if is_convention else kind, WAITS)


def _is_at_boundary(function: Function, line: int) -> bool:
    """The calling convention drains the counters there, whether or not any use needs it."""
    work = [n for n, text in function.code.items() if not text.startswith(("s_wait", "s_setreg"))]
    following = next((function.code[n] for n in work if n > line), "")
    is_first = not function.is_kernel and line < work[0]
    return is_first or following.startswith(("s_setpc", "s_set_pc", "s_swap"))


def outcomes(sample: Sequence[Blank]) -> Iterator[Outcome]:
    """Try each blank on LLVM, and those that it wants again on asmlint."""
    oracles: dict[tuple[str, int, bool], Oracle] = {}
    by_file: dict[Compiled, list[Blank]] = defaultdict(list)
    for blank in sample:
        by_file[blank.file].append(blank)
    for file, own in by_file.items():
        oracle = oracles.setdefault(file.oracle_key, Oracle(*file.oracle_key))
        wanted = [
            blank
            for passes in (HAZARDS, WAITS)
            for blank in _wanted(oracle, passes, [one for one in own if one.passes == passes])
        ]
        known = {pedantic: file.findings(pedantic) for pedantic in (False, True) if wanted}
        for blank in wanted:
            caught = (bool(file.findings(p, blank.line) - known[p]) for p in (False, True))
            yield Outcome(blank, *caught)


def _wanted(oracle: Oracle, passes: str, own: Sequence[Blank]) -> Iterator[Blank]:
    functions = {id(blank.function): blank.function for blank in own}
    questions = [(function, ()) for function in functions.values()]
    answers = oracle.additions(passes, [*questions, *((b.function, [b.line]) for b in own)])
    whole = dict(zip(functions, answers, strict=False))
    for blank, added in zip(own, answers[len(functions) :], strict=True):
        if _count(added) - _count(whole[id(blank.function)], blank):
            yield blank


def _count(additions: Additions, blank: Blank | None = None) -> Counter[tuple[int, str]]:
    """What LLVM puts before the blanked line in any case, it then puts before the next one."""
    moved = {blank.line: blank.function.after(blank.line) or 0} if blank else {}
    return Counter((moved.get(n, n), text) for n, texts in additions.items() for text in texts)


def choose(files: Sequence[Compiled], count: int, seed: int) -> tuple[list[Blank], Counter[str]]:
    """Return up to `count` blanks of each target and kind, and how many there are of each."""
    groups: dict[str, list[Blank]] = defaultdict(list)
    for blank in (blank for file in files for blank in blanks(file)):
        groups[_row(blank)].append(blank)
    sample = [
        blank
        for name, group in sorted(groups.items())
        for blank in Random(f"{seed} {name}").sample(group, min(count, len(group)))
    ]
    return sample, Counter({name: len(group) for name, group in groups.items()})


def _row(blank: Blank) -> str:
    return f"{blank.file.oracle_key[0]} {blank.kind}"


def main() -> int:
    """Print a table by target and kind."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=100, help="blanks of each target and kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list what is missed by default")
    options = parser.parse_args()
    try:
        files = [Compiled(str(path), path.read_text("utf-8")) for path in sorted(options.files)]
        sample, totals = choose(files, options.count, options.seed)
        found = list(outcomes(sample))
    except (OracleError, OSError) as error:
        parser.exit(2, f"{error}\n")
    tried = Counter(map(_row, sample))
    print(f"{'':34}{'lines':>7}{'blanked':>9}{'LLVM asks':>11}{'caught':>8}{'pedantic':>10}")
    for name in sorted(totals):
        own = [one for one in found if _row(one.blank) == name]
        caught = sum(o.by_default for o in own), sum(o.with_pedantic for o in own)
        print(f"{name:34}{totals[name]:7}{tried[name]:9}{len(own):11}{caught[0]:8}{caught[1]:10}")
    for blank, by_default, with_pedantic in found if options.misses else ():
        if not (by_default and with_pedantic):
            verdict = "only with --pedantic" if with_pedantic else "missed"
            print(f"{blank.file.path}:{blank.line}: {verdict}: {blank.function.code[blank.line]}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
