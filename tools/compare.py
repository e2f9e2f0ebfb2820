"""Compare asmlint with LLVM's hazard pass and with a brute-force LDS model, on random programs.

python -m tools.compare [--count N] [--seed S]
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random
from typing import cast

import asmlint

sys.path.insert(0, str(Path(__file__).parent))  # the tests and mypy import from here too

import lds_reference
from oracle import rdna_programs
from oracle.functions import HAZARDS, Additions, Oracle, read_functions
from oracle.lds_kernels import random_kernel
from oracle.llvm import OracleError
from oracle.paths import lacks
from oracle.programs import SUBTARGETS, random_program

# How the evidence of a row says that LLVM asks for less than asmlint.
_BEYOND_LLVM = (
    "does not pad it",
    "LLVM does not",
    "pads to 11",
    "llvm-project#197267",
    "no load returns that soon",
)
_DESCRIPTOR = ".amdhsa_kernel random\n.amdhsa_wavefront_size32 {}\n.end_amdhsa_kernel\n"
# s_waitcnt_depctr on any of sa_sdst, va_vcc and va_sdst, in MIR. The unused bits may be 0 or 1.
_SGPR_WAITS = {
    f"S_WAITCNT_DEPCTR {0xF19C | unused | scalar | vcc | sgpr}"
    for unused, scalar, vcc, sgpr in product((0, 0x60), (0, 1), (0, 2), (0, 0xE00))
}


@dataclass
class Trial:
    """One property, tried on one program."""

    claim: str
    program: str  # with its settings in a comment at the end
    faulty: bool  # the other side, not asmlint, found something wrong with the program
    disagreement: str = ""


def hazard_trials(subtarget: str, count: int, seed: int) -> Iterator[Trial]:
    """Compare with LLVM on `count` programs."""
    target = f"{subtarget}:xnack-"
    linter = asmlint.Linter(target=target, pedantic=True, select="hazard")
    texts = [random_program(subtarget, Random(f"{seed} {subtarget} {n}")) for n in range(count)]
    answers = lacks(subtarget, [*texts, *(linter.fix(text).text for text in texts)])
    for text, before, after in zip(texts, answers[:count], answers[count:], strict=True):
        program = f"{text}; asmlint: target={target}\n"
        left = f"LLVM still pads the fixed text: {after}" if after else ""
        yield Trial("LLVM adds nothing after --fix", program, bool(before), left)
        first = _first_difference(subtarget, text, before, linter.check(text))
        yield Trial("the first line that LLVM pads is reported", program, bool(before), first)


def _first_difference(
    subtarget: str, text: str, padded: dict[int, int], findings: list[asmlint.Finding]
) -> str:
    """Compare the first line that either side pads. Later ones depend on where its nops go."""
    reported = {finding.line: finding for finding in findings}
    if not padded and not reported:
        return ""
    line = min([*padded, *reported])
    finding, theirs = reported.get(line), padded.get(line, 0)
    ours = cast(int, finding.data["missing"]) if finding else 0
    if ours == theirs:
        return ""
    if finding and ours > theirs and _llvm_pads_too_little(subtarget, text, finding):
        return ""
    return f"line {line}: asmlint asks for {ours} wait states, LLVM for {theirs}"


def _llvm_pads_too_little(subtarget: str, text: str, finding: asmlint.Finding) -> bool:
    if any(phrase in str(finding.data["evidence"]) for phrase in _BEYOND_LLVM):
        return True
    if (finding.data["needed"], finding.data["missing"]) == (20, 1):  # llvm-project#222040
        return True
    # LLVM sees only the nearest MFMA that writes an operand: ask again without the others.
    pair = finding.line, finding.related[0].span.line
    alone = "\n".join(
        "s_nop 0" if line.startswith(("v_mfma", "v_smfmac")) and number not in pair else line
        for number, line in enumerate(text.splitlines(), 1)
    )
    return lacks(subtarget, [alone])[0].get(finding.line) == finding.data["missing"]


def chain_trials(subtarget: str, wave_size: int, count: int, seed: int) -> Iterator[Trial]:
    """Compare with LLVM on `count` programs for gfx10 or later."""
    linter = asmlint.Linter(target=f"{subtarget}:xnack-", pedantic=True, select="hazard")
    head = f"; asmlint: target={subtarget}\nrandom:\n"
    tail = _DESCRIPTOR.format(int(wave_size == 32))
    texts = []
    for number in range(count):
        random = Random(f"{seed} {subtarget} {wave_size} {number}")
        few = random.sample(list(rdna_programs.templates(subtarget, wave_size)), 12)
        texts.append(head + random_program(subtarget, random, few) + tail)
    fixed = [linter.fix(text).text for text in texts]
    questions = [(read_functions(text)[0], ()) for text in (*texts, *fixed)]
    answers = Oracle(subtarget, wave_size).additions(HAZARDS, questions)
    for text, after, *added in zip(texts, fixed, answers[:count], answers[count:], strict=True):
        before, left = _stricter(text, added[0]), _stricter(after, added[1])
        if subtarget.startswith("gfx11") and wave_size == 64:
            # LLVM waits after every rewrite of a mask, even where that wait is already there.
            left = {n: texts for n, texts in left.items() if not _SGPR_WAITS.issuperset(texts)}
        wrong = f"LLVM still changes the fixed text: {left}\n{after}"
        yield Trial("LLVM adds nothing after --fix", text, bool(before), wrong * bool(left))
        found = asmlint.check(text, select="hazard")
        wrong = f"LLVM changes nothing, but asmlint reports lines {[f.line for f in found]}"
        yield Trial(
            "nothing is reported where LLVM adds nothing",
            text,
            bool(before),
            wrong * bool(found and not before),
        )


def _stricter(text: str, additions: Additions) -> Additions:
    """Leave out where LLVM raises the count in an LDS direct load's modifier."""

    def is_weaker(line: int, mir: str) -> bool:
        old = re.findall(r"wait_\w+:(\d+)", text.split("\n")[line - 1])
        new = re.findall(r" (\d+)", mir)[-len(old) :]
        return "_LOAD " in mir and all(int(a) <= int(b) for a, b in zip(old, new, strict=True))

    kept = {n: [mir for mir in added if not is_weaker(n, mir)] for n, added in additions.items()}
    return {line: added for line, added in kept.items() if added}


def lds_trials(count: int, seed: int, size: int = 64) -> Iterator[Trial]:
    """Compare with the brute-force model on `count` kernels, with waves of 64 or 32."""
    target = "gfx942" if size == 64 else "gfx1201"
    for number in range(count):
        random = Random(f"{seed} lds {number}")
        waves = random.randint(2, 4)
        text = random_kernel(waves, random, size)
        text += f"; asmlint: target={target} workgroup-size={size * waves}\n"
        truth, findings = lds_reference.run(text, waves, size), asmlint.check(text)
        races, conflicts = bool(truth.races), bool(truth.ways)

        lines = [finding.line for finding in findings if finding.family == "barrier"]
        wrong = f"asmlint reports lines {lines}; the races are {sorted(truth.races)}"
        yield Trial(
            "a race is reported if there is one", text, races, wrong * (bool(lines) != races)
        )

        ways = {f.line: f.data["ways"] for f in findings if f.code == "lds/bank-conflict"}
        wrong = f"asmlint has the ways {ways}; they are {truth.ways}"
        yield Trial(
            "bank conflicts have the same ways", text, conflicts, wrong * (ways != truth.ways)
        )

        left = lds_reference.run(asmlint.fix(text, unsafe=True).text, waves, size).races
        wrong = f"the fixed text has the races {sorted(left)}"
        yield Trial("no race is left after --unsafe-fixes", text, races, wrong * bool(left))


def disagreements(trials: Sequence[Trial]) -> list[str]:
    """Describe the trials that failed, shortest program first."""
    failed = sorted((t for t in trials if t.disagreement), key=lambda t: len(t.program))
    return [f"{trial.disagreement}\n{trial.program}" for trial in failed]


def main() -> int:
    """Print a table, and the shortest program that breaks each property."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--count", type=int, default=100, help="LDS kernels, and programs for each target"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    try:
        trials = [
            t for name in SUBTARGETS for t in hazard_trials(name, options.count, options.seed)
        ]
        for name, size in rdna_programs.SUBTARGETS:
            trials += chain_trials(name, size, options.count, options.seed)
    except OracleError as error:
        parser.exit(2, f"{error}\n")
    for size in (64, 32):
        trials += lds_trials(options.count, options.seed, size)
    examples = []
    print(f"{'':44}{'programs':>9}{'agree':>9}{'faulty':>9}")
    for claim in dict.fromkeys(trial.claim for trial in trials):
        own = [trial for trial in trials if trial.claim == claim]
        failed = disagreements(own)
        print(f"{claim:44}{len(own):9}{len(own) - len(failed):9}{sum(t.faulty for t in own):9}")
        examples += failed[:1]
    for example in examples:
        print(f"\n{example}", end="")
    return 1 if examples else 0


if __name__ == "__main__":
    sys.exit(main())
