"""Damage kernels that are right, and see whether asmlint notices and repairs it.

    python -m tools.damage FILE...

Give it compiler output that names its target. It deletes one seeded line of each kind from each
file, and then takes out every `s_nop` and has asmlint put them back.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

import asmlint

FAMILIES = {
    "s_nop": ("hazard",),
    "s_waitcnt": ("waitcnt", "barrier"),
    "s_barrier": ("barrier",),
}
_NOP = re.compile(r"^\s*s_nop (\d+).*\n", re.MULTILINE)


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
    totals: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for seed, path in enumerate(parser.parse_args().paths):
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
