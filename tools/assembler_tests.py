"""Compare the `syntax/` findings with llvm-mc, on the lines of LLVM's own assembler tests.

    python -m tools.assembler_tests ~/llvm-project [--llvm-mc llvm-mc-23] [--list]

A case is a distinct instruction line, with a processor and a wave size that a RUN line of its file
names. llvm-mc decides whether it is valid. A source does not say whether it is assembled with
16-bit registers, so a line is valid if either setting accepts it.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import asmlint
from asmlint.isa.subtargets import SUBTARGETS

_TESTS = Path("llvm", "test", "MC", "AMDGPU")
_RUN = re.compile(r"RUN:.*llvm-mc.*-mcpu=([\w-]+).*")
_COMMENT = re.compile(r"/\*.*?\*/|(?://|;|^[ \t]*#)[^\n]*", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(
    r"^\s*\.(macro|rept|irpc?|amd\w*metadata|amd_kernel_code_t)\b.*?^\s*\.end\w*",
    re.DOTALL | re.MULTILINE,
)
_ASSIGNMENT = re.compile(r"[\w.$]+\s*=(?!=)|\.set\s")
_INSTRUCTION = re.compile(r"(?:[a-z]+_\w+|exp|export)(?:\s+(?![\s:])|$)", re.IGNORECASE)
_ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)
# A mnemonic that the processor lacks is easy to refuse, and is most of the invalid lines.
_NO_SUCH_MNEMONIC = re.compile(r"invalid instruction|instruction not supported|.* variant of this")


class Setting(NamedTuple):
    """What a text is assembled for."""

    subtarget: str
    wave_size: int


class Case(NamedTuple):
    """One line, with the reason that each side gives for refusing it, if it does."""

    setting: Setting
    line: str
    llvm: str
    asmlint: str


def settings_of(text: str) -> list[Setting]:
    """Return the settings that a test runs with, of those that asmlint checks."""
    found = set()
    for run in _RUN.finditer(text):
        if subtarget := SUBTARGETS.get(run[1]):
            sizes = [size for size in (32, 64) if f"+wavefrontsize{size}" in run[0]]
            wave_size = sizes[0] if len(sizes) == 1 else subtarget.wave_size
            if wave_size in subtarget.wave_sizes:
                found.add(Setting(run[1], wave_size))
    return sorted(found)


def lines_of(text: str) -> list[str]:
    """Return a test's instructions, and the assignments that they may depend on."""
    lines = map(str.strip, _BLOCK.sub("", _COMMENT.sub("", text)).splitlines())
    return [line for line in lines if _ASSIGNMENT.match(line) or _INSTRUCTION.match(line)]


def llvm_errors(llvm_mc: str, setting: Setting, lines: Sequence[str]) -> dict[int, str]:
    """Return the assembler's complaint about each line that it refuses, by index."""
    has_halves = SUBTARGETS[setting.subtarget].generation >= 11
    first, *others = (
        _assemble(llvm_mc, setting, mode, lines)
        for mode in ((",-real-true16", ",+real-true16") if has_halves else ("",))
    )
    # In the wrong mode the complaint is about the mode, which says less.
    return {
        index: min(message, *(other[index] for other in others), message, key=_is_about_mode)
        for index, message in first.items()
        if all(index in other for other in others)
    }


def _is_about_mode(message: str) -> bool:
    return "GPU or mode" in message


def _assemble(llvm_mc: str, setting: Setting, mode: str, lines: Sequence[str]) -> dict[int, str]:
    command = [llvm_mc, "-triple=amdgcn", "-filetype=null", f"-mcpu={setting.subtarget}"]
    command.append(f"-mattr=+wavefrontsize{setting.wave_size}{mode}")
    # After some errors the assembler skips the next line as well, so each has a blank one after it.
    text = "".join(f"{line}\n\n" for line in lines)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise subprocess.CalledProcessError(done.returncode, command)
    return {(int(line) - 1) // 2: message for line, message in _ERROR.findall(done.stderr)[::-1]}


def asmlint_errors(setting: Setting, lines: Sequence[str]) -> dict[int, str]:
    """Return the finding on each line that asmlint refuses, by index."""
    findings = asmlint.check(
        "\n".join(lines),
        target=setting.subtarget,
        wave_size=setting.wave_size,
        select="syntax",
        ignore="syntax/undefined-label",  # the labels were left out
    )
    return {one.line - 1: one.message for one in findings if one.family == "syntax"}


def cases(tests: Iterable[Path], llvm_mc: str) -> Iterator[Case]:
    """Yield each distinct case of some test files."""
    seen: dict[Setting, set[str]] = defaultdict(set)
    for path in tests:
        text = path.read_text(errors="replace")
        every = lines_of(text)
        for setting in settings_of(text):
            lines = [line for line in every if line not in seen[setting] or _ASSIGNMENT.match(line)]
            theirs, ours = llvm_errors(llvm_mc, setting, lines), asmlint_errors(setting, lines)
            for index, line in enumerate(lines):
                if line not in seen[setting] and not _ASSIGNMENT.match(line):
                    seen[setting].add(line)
                    yield Case(setting, line, theirs.get(index, ""), ours.get(index, ""))


def main() -> int:
    """Run the command line and return its exit status."""
    parser = argparse.ArgumentParser(prog="python -m tools.assembler_tests", description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of llvm-project")
    parser.add_argument("--llvm-mc", default="llvm-mc-22", help="the assembler of that release")
    parser.add_argument("--list", action="store_true", help="print each line on which they differ")
    arguments = parser.parse_args()
    if not (tests := sorted((arguments.checkout / _TESTS).glob("*.s"))):
        parser.error(f"there are no tests in {arguments.checkout / _TESTS}")
    totals: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    kinds = "valid lines refused", "invalid operands accepted", "invalid mnemonics accepted"
    try:
        for case in cases(tests, arguments.llvm_mc):
            kind = kinds[bool(case.llvm) + bool(_NO_SUCH_MNEMONIC.match(case.llvm))]
            totals[kind] += 1
            if bool(case.llvm) != bool(case.asmlint):
                wrong[kind] += 1
                if arguments.list:
                    print(kind, *case.setting, case.llvm or case.asmlint, case.line, sep="\t")
    except (OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"cannot run the assembler: {error}\n")
    for kind in kinds:
        print(
            f"{kind}: {wrong[kind]:,} of {totals[kind]:,} ({wrong[kind] / (totals[kind] or 1):.2%})"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
