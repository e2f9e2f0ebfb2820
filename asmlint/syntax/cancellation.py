"""Let another thread stop a check. Every long loop calls `checkpoint`."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

# Set by whoever starts the work: it says whether the result is no longer wanted.
is_stale: ContextVar[Callable[[], bool]] = ContextVar("is_stale", default=bool)


class Cancelled(BaseException):
    """The result is no longer wanted. No handler of errors catches this."""


def checkpoint() -> None:
    """Stop here if the result is no longer wanted."""
    if is_stale.get()():
        raise Cancelled
