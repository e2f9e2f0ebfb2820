"""What the user sees beside the findings: errors, colour and the progress bar."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from typing import TextIO

from asmlint.rules.wording import printable

TROUBLE = 2  # the exit status when something could not be done
_QUIET_SECONDS, _WIDTH = 0.5, 24


def complain(message: str, items: Sequence[str] = ()) -> None:
    """Print an error that is not a finding, and a list below it."""
    print("asmlint: error:", "\n  ".join(map(printable, (message, *items))), file=sys.stderr)


def warn(message: str) -> None:
    """Print a warning that is not a finding."""
    print(f"asmlint: warning: {printable(message)}", file=sys.stderr)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(choice: str, stream: TextIO) -> bool:
    """Decide by `--color`, then NO_COLOR and FORCE_COLOR, then the stream."""
    if choice != "auto":
        return choice == "always"
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    return not os.environ.get("NO_COLOR") and (forced or _is_terminal(stream))


class Progress:
    """A bar on standard error, if that is a terminal and the run takes a while."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._shown = total, 0, ""
        self._wanted, self._began = _is_terminal(sys.stderr), time.monotonic()

    def advance(self) -> None:
        """Count one more file."""
        self._done += 1
        if self._total > 1:
            self.show()

    def show(self, share: float = 0.0, kernels: int = 0) -> None:
        """Draw the bar, with so much of the next file done."""
        spent, done = time.monotonic() - self._began, self._done + share
        if self._wanted and done and spent >= _QUIET_SECONDS:
            minutes, seconds = divmod(round(spent / done * (self._total - done)), 60)
            bar = "#" * int(_WIDTH * done / self._total)
            counts = f"{self._done}/{self._total} files"
            if kernels:
                counts += f", {kernels} kernels"
            self.show_line(f"[{bar:<{_WIDTH}}] {counts}, {minutes}:{seconds:02} left")

    def show_line(self, line: str) -> None:
        """Draw some words in place of the bar."""
        if self._wanted and time.monotonic() - self._began >= _QUIET_SECONDS:
            self._shown = line.ljust(len(self._shown))
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Make room for other output."""
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
            self._shown = ""
