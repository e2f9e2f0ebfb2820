"""Every rule, and how codes are chosen."""

from collections.abc import Iterable

from asmlint.rules import barrier, coverage, hazard, kernel, lds, perf, suppression, syntax, waitcnt
from asmlint.syntax.vocabulary import did_you_mean

CHECKS = (
    (hazard.RULES, hazard.check),
    (waitcnt.OF_REGISTERS, waitcnt.check_registers),
    (waitcnt.OF_LDS, waitcnt.check_lds),
    (barrier.RULES, barrier.check),
    (lds.RULES, lds.check),
    (kernel.RULES, kernel.check),
    (perf.RULES, perf.check),
    (coverage.RULES, coverage.check),
)
# An editor shows the findings of each stage as soon as it has them. The last follows addresses.
STAGES = CHECKS[:1], CHECKS[1:2], CHECKS[2:]
RULES = {
    rule.code: rule
    for rules in (syntax.RULES, *(rules for rules, _ in CHECKS), suppression.RULES)
    for rule in rules
}
FAMILIES = tuple(dict.fromkeys(code.partition("/")[0] for code in RULES))
_BY_DEFAULT = frozenset(RULES) - {rule.code for rule in perf.RULES}
_ALWAYS_SELECTED = frozenset(
    (
        *("syntax/not-text", "syntax/runaway", "syntax/include", "syntax/undefined-symbol"),
        *(rule.code for rule in (*coverage.WHOLE_FILE, coverage.MACHINE_CODE)),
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


def enabled_codes(select: Iterable[str] | None, ignore: Iterable[str]) -> frozenset[str]:
    """Return the codes to report. Code that cannot be read is reported unless ignored."""
    selected = _BY_DEFAULT if select is None else expand(select) | _ALWAYS_SELECTED
    return selected - expand(ignore)
