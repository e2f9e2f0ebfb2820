"""The last line of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from asmlint.cli.jobs import Mode
from asmlint.rules.wording import counted, printable, some

PASSED_OVER = "passed over: "  # starts a key of the totals, and the reason follows
_MOST_NAMES = 3


def passed_over(totals: Counter[str]) -> list[str]:
    """Count the built files in folders that had nothing to check, by the reason."""
    return [
        f"{counted(count, 'built file')} {key.removeprefix(PASSED_OVER)}"
        for key, count in totals.items()
        if key.startswith(PASSED_OVER)
    ]


def summary(totals: Counter[str], mode: Mode, left_out: Sequence[str] = ()) -> str:
    """Say what was found, what can be fixed, and how much was checked."""
    found = [counted(totals[kind], kind) for kind in ("error", "warning", "hint") if totals[kind]]
    nothing = "no new findings" if totals["known"] else "no findings"
    checked = [counted(totals["files"], "file")]
    if totals["built"]:
        checked.append(counted(totals["kernels"], "kernel"))
    if totals["functions"]:
        checked.append(counted(totals["functions"], "function"))
    parts = [f"{', '.join(checked)}: {', '.join(found) or nothing}"]
    if totals["fixed"]:
        parts[0] += " would be left" if mode.diff else " left"
        parts.append(f"{totals['fixed']} {'would be fixed' if mode.diff else 'fixed'}")
    if totals["safe"] and not (mode.fix or mode.diff):
        parts.append(f"{totals['safe']} can be fixed with --fix")
    tried = totals["safe"] + (totals["unsafe"] if mode.unsafe else 0)
    if tried and (mode.fix or mode.diff):
        parts.append(f"{tried} not fixed, because the edit did not pass a second check")
    if totals["unsafe"] and not ((mode.fix or mode.diff) and mode.unsafe):
        parts.append(f"{totals['unsafe']} with --fix --unsafe-fixes")
    if totals["known"]:
        parts.append(f"{totals['known']} in the baseline")
    if totals["gone"]:
        parts.append(f"{totals['gone']} gone since the baseline, which --write-baseline drops")
    if totals["unread"]:
        parts.append(f"the baseline accepts {counted(totals['unread'], 'file')} not wholly checked")
    if totals["excluded"]:
        parts.append(f"{totals['excluded']} excluded")
    parts += passed_over(totals)
    if totals["twins"]:
        parts.append(f"{totals['twins']} .hsaco checked as the .amdgcn beside it")
    if left_out:
        names = printable(some(left_out, _MOST_NAMES))
        parts.append(f"built files left out as hidden or ignored by git: {names}")
    if totals["linked"]:
        parts.append(
            f"{counted(totals['linked'], 'file')} behind a link out of the folder not fixed"
        )
    if accesses := totals["accesses"]:
        share = 1000 * totals["checked"] // accesses / 10  # rounded down, so 100% means all
        parts.append(
            f"{totals['checked']} of {counted(accesses, 'LDS access')} checked ({share:g}%)"
        )
    return "; ".join(parts) + "."
