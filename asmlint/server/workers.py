"""Threads for work that must not hold up the event loop, nor other work."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypeVar

from asmlint.syntax.cancellation import is_stale

Result = TypeVar("Result")

_MOST_THREADS = 64  # started as they are needed
# In seconds. A job that is older than the first pauses for the second while a younger one runs.
_YOUTH, _PAUSE = 0.5, 0.01


def unlock_cached_properties() -> None:
    """Do as Python 3.12 does. Earlier ones have one lock for a property of all instances.

    With it, the analysis of one file would wait for the same analysis of any other.
    """
    if sys.version_info < (3, 12):
        no_lock = property(lambda _: nullcontext(), lambda _, __: None)
        functools.cached_property.lock = no_lock  # type: ignore[attr-defined]


class Workers:
    """Runs each job on a thread of its own. Long jobs give way to new ones at their checkpoints.

    When a job's caller is cancelled, the job stops at its next checkpoint.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_MOST_THREADS)
        self._young_until: dict[threading.Event, float] = {}
        self._closed = False

    async def run(self, job: Callable[..., Result], *arguments: object) -> Result:
        """Return what a job returns."""
        dropped, old_at = threading.Event(), time.monotonic() + _YOUTH

        def at_checkpoint() -> bool:
            while old_at < time.monotonic() < max(self._young_until.copy().values(), default=0):
                if dropped.wait(_PAUSE):
                    break
            return self._closed or dropped.is_set()

        context = contextvars.copy_context()
        context.run(is_stale.set, at_checkpoint)
        self._young_until[dropped] = old_at
        try:
            return await asyncio.wrap_future(self._pool.submit(context.run, job, *arguments))
        finally:
            del self._young_until[dropped]
            dropped.set()

    def close(self) -> None:
        """Stop all jobs."""
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
