"""Find every rule and its check, and turn codes and families into a selection."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from asmlint.rules.coverage.emulation import NOT_EMULATED
from asmlint.rules.coverage.instructions import MACHINE_CODE
from asmlint.rules.coverage.reading import WHOLE_FILE
from asmlint.rules.findings import SEVERITIES, Severity
from asmlint.rules.rule import Check, Rule
from asmlint.syntax.vocabulary import did_you_mean

# Each is a folder of `rules/`. The rules are listed in this order.
FAMILIES = (
    *("syntax", "hazard", "waitcnt", "barrier", "lds", "kernel"),
    *("dataflow", "abi", "memory", "run", "perf", "coverage", "suppression"),
)


def _definitions() -> Iterator[object]:
    for family in FAMILIES:
        package = import_module(f"asmlint.rules.{family}")
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            yield from vars(import_module(module.name)).values()


_DEFINED = list(_definitions())
RULES = {rule.code: rule for rule in _DEFINED if isinstance(rule, Rule)}
CHECKS = list(dict.fromkeys(check for check in _DEFINED if isinstance(check, Check)))
_ON_REQUEST = "perf/", "memory/offset-wrap"
_BY_DEFAULT = frozenset(code for code in RULES if not code.startswith(_ON_REQUEST))
ONLY_WHEN_RUN = frozenset(code for code in RULES if code.startswith("run/")) | {NOT_EMULATED.code}
ALWAYS_SELECTED = frozenset(
    (
        *("syntax/not-text", "syntax/runaway", "syntax/include", "syntax/undefined-symbol"),
        *(rule.code for rule in (*WHOLE_FILE, MACHINE_CODE)),
    )
)


@cache
def codes_of(check: Check) -> frozenset[str]:
    """Return the codes that a check can give."""
    return expand(check.names)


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
    """Return the codes to report. What could not be read or proved is, unless ignored."""
    selected = (_BY_DEFAULT if select is None else expand(select)) | expand(more)
    if not selected:
        raise ValueError(
            "`select` is empty, so nothing would be checked; name some rules, or leave it out"
        )
    ignored = expand(ignore)
    enabled = set(selected | ALWAYS_SELECTED) - ignored
    for rule in (rule for rule in RULES.values() if rule.stands_in_for):
        if ignored.issuperset(rule.stands_in_for):
            enabled.discard(rule.code)
        elif rule.code not in ignored and not enabled.isdisjoint(rule.stands_in_for):
            enabled.add(rule.code)
    return frozenset(enabled)


def severities_by_code(given: Mapping[str, str]) -> dict[str, Severity]:
    """Spread the severities of families over their codes. A code's own wins."""
    found: dict[str, Severity] = {}
    for name in sorted(given, key=lambda name: -len(expand([name]))):
        if not (known := [one for one in SEVERITIES if one == str(given[name]).lower()]):
            raise ValueError(f"invalid severity {given[name]!r}; use {', '.join(SEVERITIES)}")
        found |= dict.fromkeys(expand([name]), known[0])
    return found
