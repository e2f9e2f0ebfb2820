"""The last line of a run."""

from __future__ import annotations

from collections import Counter

from asmlint.cli.jobs import Mode
from asmlint.rules.rule import counted


def summary(totals: Counter[str], mode: Mode) -> str:
    """Say what was found, what can be fixed, and how much was checked."""
    found = [counted(totals[kind], kind) for kind in ("error", "warning", "hint") if totals[kind]]
    nothing = "no new findings" if totals["known"] else "no findings"
    parts = [f"{counted(totals['files'], 'file')}: {', '.join(found) or nothing}"]
    if totals["fixed"]:
        parts[0] += " would be left" if mode.diff else " left"
        parts.append(f"{totals['fixed']} {'would be fixed' if mode.diff else 'fixed'}")
    if totals["safe"] and not (mode.fix or mode.diff):
        parts.append(f"{totals['safe']} can be fixed with --fix")
    tried = totals["safe"] + totals["unsafe"] * mode.unsafe if mode.fix or mode.diff else 0
    if tried:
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
    if accesses := totals["accesses"]:
        share = 1000 * totals["checked"] // accesses / 10  # rounded down, so 100% means all
        parts.append(
            f"{totals['checked']} of {counted(accesses, 'LDS access')} checked ({share:g}%)"
        )
    return "; ".join(parts) + "."
