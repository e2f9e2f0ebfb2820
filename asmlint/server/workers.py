"""Threads for work that must not hold up the event loop."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from asmlint.syntax.cancellation import is_stale

Result = TypeVar("Result")


class Worker:
    """Runs jobs. When a job's caller is cancelled, it is dropped or stops at a checkpoint."""

    def __init__(self, threads: int = 1) -> None:
        self._pool = ThreadPoolExecutor(threads)
        self._closed = False

    async def run(self, job: Callable[..., Result], *arguments: object) -> Result:
        """Return what a job returns."""
        dropped = threading.Event()
        context = contextvars.copy_context()
        context.run(is_stale.set, lambda: self._closed or dropped.is_set())
        try:
            return await asyncio.wrap_future(self._pool.submit(context.run, job, *arguments))
        finally:
            dropped.set()

    def close(self) -> None:
        """Stop all jobs."""
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
