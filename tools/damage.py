"""Damage kernels that are right, and see whether asmlint notices and repairs it.

    python -m tools.damage FILE...

Give it compiler output that names its target. It deletes one seeded line of each kind from each
file, and then takes out every `s_nop` and has asmlint put them back. With --barriers it instead
deletes barriers, and the waits for LDS just above them, whether they are needed or not.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import asmlint

FAMILIES = {
    "s_nop": ("hazard",),
    "s_waitcnt": ("waitcnt", "barrier"),
    "s_barrier": ("barrier",),
}
_NOP = re.compile(r"^\s*s_nop (\d+).*\n", re.MULTILINE)
_LDS_WAIT = re.compile(r"\s*s_wait\S*(ds|async|tensor)cnt |\s*s_waitcnt .*lgkmcnt")
_ENDS_STRETCH = re.compile(r"\s*(s_barrier|s_c?branch)|\S+:")
_ENDS_SEARCH = re.compile(rf"\s*(ds_|tensor_|\w+_async_)|{_ENDS_STRETCH.pattern}")


def _faults(text: str, families: tuple[str, ...]) -> int:
    findings = asmlint.check(text, select=families, pedantic=True)
    return sum(finding.family in families for finding in findings)


def deletions(text: str, seed: int) -> dict[str, bool]:
    """Say for each kind of line in a text whether deleting one gives a new finding."""
    lines, noticed = text.splitlines(keepends=True), {}
    for mnemonic, families in FAMILIES.items():
        if places := [n for n, line in enumerate(lines) if line.split()[:1] == [mnemonic]]:
            gone = random.Random(seed).choice(places)
            damaged = "".join(lines[:gone] + lines[gone + 1 :])
            noticed[mnemonic] = _faults(damaged, families) > _faults(text, families)
    return noticed


def barrier_damage(lines: list[str]) -> Iterator[tuple[str, set[int]]]:
    """Yield the lines of each barrier, and of the waits between it and the last LDS access."""
    mnemonics = [next(iter(line.split()), "") for line in lines]
    for number, mnemonic in enumerate(mnemonics):
        if mnemonic == "s_barrier":
            yield "barrier", {number}
        elif mnemonic == "s_barrier_signal":
            after = range(number + 1, len(lines))
            end = next((n for n in after if _ENDS_STRETCH.match(lines[n])), number)
            if mnemonics[end] == "s_barrier_wait":
                yield "barrier", {number, end}
                yield "half of a barrier", {random.Random(number).choice((number, end))}
        else:
            continue
        start = next((n for n in reversed(range(number)) if _ENDS_SEARCH.match(lines[n])), 0)
        if waits := {n for n in range(start, number) if _LDS_WAIT.match(lines[n])}:
            yield "wait before a barrier", waits


def barrier_deletions(text: str, seed: int, most: int = 3) -> Iterator[tuple[str, int, bool]]:
    """Yield the kind and line of a few deletions of each kind, and whether each is noticed."""
    lines, families = text.splitlines(keepends=True), ("barrier", "waitcnt", "kernel")
    damage = list(barrier_damage(lines))
    random.Random(seed).shuffle(damage)
    before, tried = _faults(text, families) if damage else 0, Counter[str]()
    for kind, gone in damage:
        tried[kind] += 1
        if tried[kind] <= most:
            damaged = "".join(line for number, line in enumerate(lines) if number not in gone)
            yield kind, min(gone) + 1, _faults(damaged, families) > before


def _print_barrier_deletions(paths: list[Path]) -> None:
    results: Counter[tuple[str, bool]] = Counter()
    for seed, path in enumerate(paths):
        for kind, line, noticed in barrier_deletions(path.read_text(encoding="utf-8"), seed):
            results[kind, noticed] += 1
            if not noticed:
                print(f"{path}:{line}: a deleted {kind} was not noticed")
    for kind in sorted({kind for kind, _ in results}):
        count = results[kind, True] + results[kind, False]
        print(f"{kind}: {results[kind, True]} of {count} deletions noticed")


def wait_states(text: str) -> int:
    """Add up a text's nops."""
    return sum(int(count) + 1 for count in _NOP.findall(text))


def restored(text: str) -> asmlint.FixResult:
    """Take out every nop, and put back those that LLVM's rules ask for."""
    return asmlint.fix(_NOP.sub("", text), select="hazard", pedantic=True)


def main() -> None:
    """Print what was noticed and what was put back."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--barriers", action="store_true", help="delete barriers and their waits")
    arguments = parser.parse_args()
    if arguments.barriers:
        _print_barrier_deletions(arguments.paths)
        return
    totals: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for seed, path in enumerate(arguments.paths):
        text = path.read_text(encoding="utf-8")
        for mnemonic, noticed in deletions(text, seed).items():
            tried[mnemonic] += 1
            totals[mnemonic] += noticed
            if not noticed:
                print(f"{path}: a deleted {mnemonic} was not noticed")
        if before := wait_states(text):
            result = restored(text)
            clean = not any(finding.family == "hazard" for finding in result.findings)
            totals.update(files=1, clean=int(clean), before=before, after=wait_states(result.text))
    for mnemonic, count in tried.items():
        print(f"{mnemonic}: {totals[mnemonic]} of {count} deletions noticed")
    print(
        f"{totals['clean']} of {totals['files']} files repaired, with {totals['after']} wait "
        f"states for the compiler's {totals['before']}"
    )


if __name__ == "__main__":
    main()
