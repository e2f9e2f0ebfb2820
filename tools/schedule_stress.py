"""Put kernels in random orders, and let LLVM judge the nops that asmlint derives for them.

    python -m tools.schedule_stress [--orders N] [--seed S] [--jobs N] FILE...

Each file must name a CDNA target. `asmlint schedule --policy random --pedantic --seed S` with
XNACK off repeats an order.
"""

import argparse
import os
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import asmlint
from asmlint.isa.registers import M0, SCC, VCC, members
from asmlint.lint.session import LintSession
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Program
from asmlint.syntax.transcript import plain_instruction

sys.path.insert(0, str(Path(__file__).parent))  # the tests and mypy import from here too

from oracle.llvm import TRIPLE, OracleError, run
from oracle.paths import lacks

_SHORT_LIVED = SCC | VCC | M0
_LDS, _GLOBAL = 1 << 1000, 1 << 1001  # each memory counts as one more register


def program_of(text: str, linter: asmlint.Linter) -> Program:
    """Read a text that has code in it."""
    context = LintSession(text, "<input>", linter.settings).context
    if context is None:
        raise ValueError("it names no checked target, or has no code")
    return context.program


def dataflow(program: Program) -> Counter[tuple[str, int]]:
    """Count each instruction with a hash of all the writes that its inputs come from.

    The text is run from top to bottom. A jump reads everything, and a write reads what it may
    leave of the old value.
    """
    found: Counter[tuple[str, int]] = Counter()
    values: dict[int, int] = {}
    for op in program.code.ops:
        tags = op.desc.tags
        if "s_nop" in tags or op.waits is not None:
            continue
        spaces = _LDS * bool(tags & {"ds", "flat", "lds_dma"})
        spaces |= _GLOBAL * bool(tags & {"vmem", "smem"})
        spaces *= bool(tags & {"load", "store"})
        writes = op.writes | (_LDS if "lds_dma" in tags else spaces) * ("store" in tags)
        reads = op.reads | spaces | writes & ~_SHORT_LIVED
        if tags & TRANSFERS or "s_barrier" in tags:
            reads |= sum(1 << number for number in values) & ~_SHORT_LIVED
            reads |= _SHORT_LIVED * bool(tags & TRANSFERS and "end" not in tags)
        name = op.desc.opcode if tags & TRANSFERS else op.statement.text
        key = name, hash(tuple((number, values.get(number)) for number in members(reads)))
        found[key] += 1
        values |= dict.fromkeys(members(writes), hash(key))
        if "end" in tags:
            values = {}
    return found


def for_oracle(program: Program) -> str:
    """Write a program with nothing but labels, branches and instructions that name no symbol."""
    code, targets = program.code, program.jumps.targets
    reached = {index for kernel in program.kernels for index in kernel.indices}
    labelled = {target for found in targets.values() for target in found}
    lines = []
    for index, op in enumerate(code.ops):
        tags = op.desc.tags
        known = {name: value for name, value in op.statement.uses if isinstance(value, int)}
        lines += [f"L{index}:"] * (index in labelled)
        if index not in reached or "call" in tags:
            lines += ["s_endpgm"]
        elif len(targets.get(index, ())) == 1:
            lines += [
                f"{'s_cbranch_scc0' if 'conditional' in tags else 's_branch'} L{targets[index][0]}"
            ]
        elif tags & TRANSFERS:
            lines += ["s_endpgm"]
        elif "s_getpc_b64" in tags or (
            "salu" in tags and len(known) < len(dict(op.statement.uses))
        ):
            lines += ["s_nop 0"]  # a part of an address
        else:
            lines += [plain_instruction(op.statement, known)]
    return "\n".join(lines) + "\n"


def faults(text: str, seed: int) -> tuple[bool, dict[str, str]]:
    """Say whether a seed moves anything, and give each claim with what contradicts it."""
    subtarget = program_of(text, asmlint.Linter()).code.subtarget.name
    linter = asmlint.Linter(target=f"{subtarget}:xnack-", pedantic=True, select="hazard,waitcnt")
    try:
        shuffled = linter.reschedule(text, policy="random", seed=seed)
    except asmlint.ScheduleError as error:
        return False, {"it is rescheduled": str(error)}
    old, new = program_of(text, linter), program_of(shuffled, linter)
    plain = for_oracle(new)
    # The scheduler's own padding would hide what the linter fails to see.
    refixed = linter.fix(re.sub(r"(?m)^s_nop .*\n", "", plain)).text
    scheduled, fixed = (
        "; ".join(f"{n} before `{one.splitlines()[line - 1]}`" for line, n in lacking.items())
        for one, lacking in zip((plain, refixed), lacks(subtarget, [plain, refixed]), strict=True)
    )
    try:
        machine = f"-triple={TRIPLE}", f"-mcpu={subtarget}", "-filetype=obj", "-o", os.devnull
        refusal = run("llvm-mc", *machine, text=shuffled)
    except OracleError as error:
        refusal = str(error)
    changed = dataflow(new) - dataflow(old) or dataflow(old) - dataflow(new)
    left = [finding.message for finding in linter.check(shuffled) if finding.severity != "hint"]
    return _order(old) != _order(new), {
        "it is rescheduled": "",
        "each read sees the same write": "".join(name for name, _ in list(changed)[:1]),
        "it lints clean": "; ".join(left),
        "it assembles": refusal,
        "LLVM adds no nop to it": scheduled,
        "nor after --fix has put all nops in": fixed,
    }


def _order(program: Program) -> list[str]:
    return [op.statement.text for op in program.code.ops if "s_nop" not in op.desc.tags]


def _trials(path: Path, seeds: range) -> list[tuple[bool, dict[str, str]]]:
    try:
        return [faults(path.read_text(), seed) for seed in seeds]
    except (OracleError, OSError, ValueError) as error:
        return [(False, {"it can be judged": str(error)})]


def main() -> int:
    """Print each contradiction, and then the totals."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--orders", type=int, default=1, help="for each file")
    parser.add_argument("--seed", type=int, default=0, help="of the first order")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.orders)
    tried, failed, moved = Counter[str](), Counter[str](), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(_trials, seeds=seeds), options.files)
        for path, trials in zip(options.files, results, strict=True):
            for seed, (differs, claims) in zip(seeds, trials, strict=False):
                moved += differs
                tried.update(claims.keys())
                for claim, fault in claims.items():
                    if fault:
                        failed[claim] += 1
                        print(f"{path}, seed {seed}: not true that {claim}: {fault[:400]}")
    print(f"{moved} orders differ from the file's own\n{'':40}{'orders':>8}{'true':>8}")
    for claim, count in tried.items():
        print(f"{claim:40}{count:8}{count - failed[claim]:8}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
