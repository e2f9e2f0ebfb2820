"""Run LLVM's hazard pass on straight-line code."""

import re
from collections.abc import Iterable
from itertools import islice

from .llvm import TRIPLE, OracleError, run, target_flags
from .mir import MARK, translate

Run = tuple[str, ...]

_SPACER = ("s_nop 15", "s_nop 15")  # longer than any hazard, so that runs can share a function
_HEAD = """\
--- |
  define amdgpu_kernel void @f() { ret void }
...
---
name: f
machineFunctionInfo:
  isEntryFunction: true
body: |
  bb.0:
"""


def padding(subtarget: str, runs: Iterable[Run]) -> dict[Run, list[int]]:
    """Return the wait states that LLVM puts before each instruction of each run.

    LLVM repairs as it goes, so a figure counts on the padding before it.
    """
    distinct = list(dict.fromkeys(runs))
    code = [text for one in distinct for text in (*one, *_SPACER)]
    if not code:
        return {}
    mir = translate(subtarget, list(dict.fromkeys(code)))
    module = _HEAD + "".join(f"    {mir[text]}\n" for text in code) + "...\n"
    flags = f"-mtriple={TRIPLE}", *target_flags(subtarget), "-run-pass=post-RA-hazard-rec"
    waits = _added_waits(run("llc", *flags, "-x", "mir", "-o", "-", text=module))
    if len(waits) != len(code):
        raise OracleError(f"llc returned {len(waits)} of {len(code)} instructions")
    rest = iter(waits)
    return {one: list(islice(rest, len(one) + len(_SPACER)))[: len(one)] for one in distinct}


def _added_waits(module: str) -> list[int]:
    waits, added = [], 0
    for line in module.partition("  bb.0:\n")[2].splitlines():
        if MARK in line:
            waits.append(added)
            added = 0
        elif nop := re.fullmatch(r"\s*S_NOP (\d+)", line):
            added += int(nop[1]) + 1
        elif line.strip(" ."):
            raise OracleError(f"llc added something other than a nop: {line.strip()}")
    return waits
