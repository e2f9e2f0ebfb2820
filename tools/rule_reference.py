"""Write docs/reference/rules.md from the text that `asmlint rule` shows."""

from itertools import groupby
from pathlib import Path

from asmlint import RULES, Rule
from asmlint.output.markdown import rule_page

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "rules.md"

_INTRODUCTION = """\
<!-- Written by `python tools/rule_reference.py`. Edit the rules in asmlint/rules/ instead. -->

# Rules

`asmlint rule CODE` prints the same text, and the tests run every example.
[Findings](../guide/findings.md) explains severities and the comments that suppress a finding.
The advice on when to ignore a rule is model-written,
from the sources in [Hardware facts](hardware.md). None of it was tried on an AMD GPU.

| Code | Reported when |
|---|---|
"""


def _row(rule: Rule) -> str:
    return f"| [`{rule.code}`](#{rule.code.replace('/', '')}) | {rule.summary} |\n"


def reference() -> str:
    """Return the page: an index, and then the rules by family."""
    parts = [_INTRODUCTION + "".join(map(_row, RULES.values()))]
    for family, rules in groupby(RULES.values(), lambda rule: rule.code.partition("/")[0]):
        parts += f"## {family}\n", *(rule_page(rule, level=3) for rule in rules)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
