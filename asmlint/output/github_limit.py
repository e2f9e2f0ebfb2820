"""Keep a run within the number of annotations that GitHub shows.

GitHub shows ten annotations of each level for a step, and drops the rest without a word. So the
tenth says how many more there are, and those go to the log as plain text.
"""

from __future__ import annotations

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO, cast
from urllib.parse import unquote

from asmlint.output.github import command
from asmlint.rules.wording import counted

SHOWN = 10
_COMMAND = re.compile(r"::(?P<level>\w+) title=asmlint(?: \((?P<code>.*?)\))?.*?::(?P<text>.*)\n")
_NOUNS = {"notice": "hint"}


@contextmanager
def within_limit(stream: TextIO) -> Iterator[TextIO]:
    """Give a stream that takes whole workflow commands, and passes on those that will be shown."""
    limiter = _Limiter(stream)
    yield cast(TextIO, limiter)
    limiter.finish()


class _Limiter(io.TextIOBase):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._seen: Counter[str] = Counter()  # by level
        self._last: dict[str, re.Match[str]] = {}  # the tenth, until it is known to be the last
        self._logged: dict[str, Counter[str]] = defaultdict(Counter)  # by level, then by rule

    def write(self, text: str) -> int:
        for found in _COMMAND.finditer(text):
            level = found["level"]
            self._seen[level] += 1
            if self._seen[level] < SHOWN:
                self._stream.write(found[0])
            elif self._seen[level] == SHOWN:
                self._last[level] = found
            else:
                if tenth := self._last.pop(level, None):
                    self._log(tenth)
                self._log(found)
        self._stream.flush()
        return len(text)

    def _log(self, found: re.Match[str]) -> None:
        level = found["level"]
        self._logged[level][found["code"] or "could not be done"] += 1
        # The runner takes `::` at the start of a line, or `##[` anywhere in one, for a command.
        text = unquote(found["text"]).replace("##[", "## [").replace("\n", "\n  | ")
        self._stream.write(f"{_NOUNS.get(level, level)}: {text}\n")

    def finish(self) -> None:
        """Write the last annotation of each level."""
        self._stream.writelines(found[0] for found in self._last.values())
        for level, rules in self._logged.items():
            more = counted(rules.total(), f"more {_NOUNS.get(level, level)}")
            lines = [f"{more} in this step's log; GitHub shows only {SHOWN} annotations of a kind"]
            lines += (f"{count} {rule}" for rule, count in rules.most_common())
            self._stream.write(command(level, lines, title="asmlint"))
        self._stream.flush()
