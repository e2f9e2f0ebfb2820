"""Every rule, and how codes are chosen."""

from collections.abc import Iterable, Mapping

from asmlint.rules import (
    barrier,
    barrier_docs,
    coverage,
    coverage_docs,
    hazard,
    hazard_docs,
    kernel,
    kernel_docs,
    lds,
    perf,
    perf_docs,
    suppression,
    syntax,
    waitcnt,
    waitcnt_docs,
)
from asmlint.rules.findings import SEVERITIES, Severity
from asmlint.syntax.vocabulary import did_you_mean

CHECKS = (
    (hazard_docs.RULES, hazard.check),
    (waitcnt_docs.OF_REGISTERS, waitcnt.check_registers),
    (waitcnt_docs.OF_LDS, waitcnt.check_lds),
    (barrier_docs.RULES, barrier.check),
    (lds.RULES, lds.check),
    (kernel_docs.RULES, kernel.check),
    (perf_docs.RULES, perf.check),
    (coverage_docs.RULES, coverage.check),
)
# An editor shows the findings of each stage as soon as it has them. The last follows addresses.
STAGES = CHECKS[:1], CHECKS[1:2], CHECKS[2:]
RULES = {
    rule.code: rule
    for rules in (syntax.RULES, *(rules for rules, _ in CHECKS), suppression.RULES)
    for rule in rules
}
FAMILIES = tuple(dict.fromkeys(code.partition("/")[0] for code in RULES))
_BY_DEFAULT = frozenset(RULES) - {rule.code for rule in perf_docs.RULES}
ALWAYS_SELECTED = frozenset(
    (
        *("syntax/not-text", "syntax/runaway", "syntax/include", "syntax/undefined-symbol"),
        *(rule.code for rule in (*coverage_docs.WHOLE_FILE, coverage_docs.MACHINE_CODE)),
    )
)


def expand(names: Iterable[str]) -> frozenset[str]:
    """Return the codes that codes and families stand for. Raise ValueError for another name."""
    codes: set[str] = set()
    for given in names:
        name = given.strip().lower().rstrip("/")
        found = {code for code in RULES if name in (code, code.partition("/")[0], "all")}
        if not found:
            full = [code for code in RULES if code.partition("/")[2] == name]
            hint = did_you_mean(full[0] if full else name, (*RULES, *FAMILIES))
            raise ValueError(
                f"unknown rule or family {given!r}{hint or '; `asmlint rule` lists them'}"
            )
        codes |= found
    return frozenset(codes)


def enabled_codes(
    select: Iterable[str] | None, more: Iterable[str], ignore: Iterable[str]
) -> frozenset[str]:
    """Return the codes to report. Code that cannot be read is reported unless ignored."""
    selected = (_BY_DEFAULT if select is None else expand(select)) | expand(more)
    if not selected:
        raise ValueError(
            "`select` is empty, so nothing would be checked; name some rules, or leave it out"
        )
    return (selected | ALWAYS_SELECTED) - expand(ignore)


def severities_by_code(given: Mapping[str, str]) -> dict[str, Severity]:
    """Spread the severities of families over their codes. A code's own wins."""
    found: dict[str, Severity] = {}
    for name in sorted(given, key=lambda name: -len(expand([name]))):
        if not (known := [one for one in SEVERITIES if one == str(given[name]).lower()]):
            raise ValueError(f"invalid severity {given[name]!r}; use {', '.join(SEVERITIES)}")
        found |= dict.fromkeys(expand([name]), known[0])
    return found
