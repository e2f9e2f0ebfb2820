"""Totals by rule."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from asmlint.rules.findings import Finding

_Key = tuple[str, str]  # a code and a severity
_COLUMNS = ("count", "files", "fixable", "severity", "code")


@dataclass
class Totals:
    """For each rule and severity: findings, files that have one, and findings with a safe fix."""

    count: Counter[_Key] = field(default_factory=Counter)
    files: Counter[_Key] = field(default_factory=Counter)
    fixable: Counter[_Key] = field(default_factory=Counter)

    def add(self, other: Totals) -> None:
        """Take in another file's totals."""
        self.count += other.count
        self.files += other.files
        self.fixable += other.fixable

    def as_text(self) -> str:
        """Return a table with the commonest first."""
        rows = [_COLUMNS, *self._rows()] if self.count else []
        return "".join("{:>7} {:>6} {:>8}  {:<8}  {}\n".format(*row) for row in rows)

    def as_json(self) -> str:
        """Return an array with an object for each row of the table."""
        return json.dumps([dict(zip(_COLUMNS, row, strict=True)) for row in self._rows()]) + "\n"

    def _rows(self) -> list[tuple[int, int, int, str, str]]:
        keys = sorted(self.count, key=lambda key: (-self.count[key], key))
        return [(self.count[k], self.files[k], self.fixable[k], k[1], k[0]) for k in keys]


def tally(findings: Iterable[Finding]) -> Totals:
    """Return the totals of one file."""
    result = Totals()
    for finding in findings:
        key = finding.code, finding.severity
        result.count[key] += 1
        result.files[key] = 1
        result.fixable[key] += bool(finding.fix and finding.fix.safe)
    return result
