"""Spread jobs over processes, and give their outcomes in order."""

from __future__ import annotations

import atexit
import gc
import os
import signal
from collections import deque
from collections.abc import Generator, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Protocol, TypeVar

from asmlint.cli.jobs import Outcome

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

_NEVER = 1 << 30
_AHEAD = 16  # jobs for each process that may be under way or waiting for their turn to print


class _Job(Protocol):
    """A file, or a part of a built file."""

    @property
    def name(self) -> str: ...

    def run(self) -> Outcome: ...


Job = TypeVar("Job", bound=_Job)


def usable_cores() -> int:
    """Return how many processes can run at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def outcomes(jobs: Iterable[Job], processes: int) -> Generator[tuple[Job, Outcome]]:
    """Yield each job with its outcome. Closing this ends the processes."""
    tune_collector()
    if processes < 2:
        yield from ((job, _tidy_and_run(job)) for job in jobs)
        return
    from concurrent.futures import BrokenExecutor

    waiting, pool = iter(jobs), _Pool(processes)
    started: deque[tuple[Job, Future[Outcome]]] = deque()
    try:
        while True:
            more = islice(waiting, processes * _AHEAD - len(started))
            started.extend((job, pool.submit(job)) for job in more)
            if not started:
                return
            job, future = started.popleft()
            if isinstance(future.exception(), BrokenExecutor):
                # Any job may have been the cause, so this one is tried alone.
                pool.stop()
                if (future := pool.submit(job)).exception():
                    pool.stop()
                started = deque((j, f if _succeeded(f) else pool.submit(j)) for j, f in started)
            killed = f"{job.name} was not checked: its process was killed, perhaps for memory"
            yield job, future.result() if _succeeded(future) else Outcome(error=killed)
    finally:
        pool.stop()


def _succeeded(future: Future[Outcome]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


def tune_collector() -> None:
    """Have the garbage collector run seldom."""
    # The analyses make many small objects and few cycles. Each file's graph is one, and is
    # collected before the next file, when little else of that file is left to look through.
    # Until then nothing may move to the oldest generation, which is too large to look through.
    gc.set_threshold(5_000_000, _NEVER, _NEVER)
    atexit.register(gc.freeze)  # what is left at the end goes with the process


def _tidy_and_run(job: _Job) -> Outcome:
    gc.collect(1)  # a large file's objects have outlived a collection of the youngest
    return job.run()


def _prepare_worker() -> None:
    tune_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


class _Pool:
    """Processes that start anew when they are needed after a stop."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._executor: ProcessPoolExecutor | None = None

    def submit(self, job: _Job) -> Future[Outcome]:
        from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

        if self._executor is None:
            self._executor = ProcessPoolExecutor(self._processes, initializer=_prepare_worker)
        try:
            return self._executor.submit(_tidy_and_run, job)
        except BrokenExecutor as error:
            failed: Future[Outcome] = Future()
            failed.set_exception(error)
            return failed

    def stop(self) -> None:
        from multiprocessing import active_children

        if self._executor:
            for process in active_children():
                process.terminate()
            self._executor.shutdown()
            self._executor = None
