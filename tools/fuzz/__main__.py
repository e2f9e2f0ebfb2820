"""Give asmlint's readers broken input, and print each distinct way in which they fail.

    python -m tools.fuzz [READER...] [--cases N] [--first N] [--seeds FILE...]

A case is decided by its reader, its number and the seeds. It runs through the command line, in a
process of its own. The first case of each failure is kept, with its command and its output.
"""

import argparse
import faulthandler
import io
import os
import re
import resource
import shlex
import shutil
import signal
import sys
import traceback
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NoReturn
from unittest import mock

from asmlint import cli

from .cases import READERS, Case, Cases

_LOG = "failure.txt"
_OWN_FRAME = re.compile(r'File ".*/(asmlint/.*)", line \d+,? in (.*)')
_MOST_RESIDENT, _MOST_MAPPED = 1 << 30, 4 << 30
_WARMING_CASES = 10


def _raise(name: str, error: Exception) -> NoReturn:
    raise error


def _run(case: Case) -> tuple[int, bytes]:
    """Return a command's status and output. What it would call its own fault is raised."""
    caching = "--cache-dir=cache" if case.spoil else "--no-cache"
    checks = case.command[0] not in ("expand", "report", "run")
    output = io.BytesIO()
    stream = io.TextIOWrapper(output, "utf-8", write_through=True)
    with (
        redirect_stdout(stream),
        redirect_stderr(stream),
        mock.patch("asmlint.cli.jobs.internal_fault", _raise),
        mock.patch("asmlint.cli.built.internal_fault", _raise),
    ):
        return cli.main([*case.command, *[caching] * checks]), output.getvalue()


def _judge(case: Case) -> None:
    status, output = first = _run(case)
    assert status or not case.must_not_pass, f"it passes\n{output!r}"
    assert b"cannot write" not in output, f"it blames the output\n{output!r}"
    assert b"cannot read a.so" not in output, f"it blames the disk\n{output!r}"
    if case.spoil:
        (entry,) = Path("cache").glob("*.result")
        entry.write_bytes(case.spoil(entry.read_bytes()))
        assert _run(case) == first, "the cache changes the result"


def failure_of(case: Case, folder: Path, seconds: int) -> str:
    """Run a case in an empty folder. Say how and where it fails, or nothing if it does not."""
    for name, data in case.files.items():
        (folder / name).write_bytes(data)
    with open(folder / _LOG, "w", encoding="utf-8", errors="backslashreplace") as log:
        if not (child := os.fork()):
            try:
                os.chdir(folder)
                resource.setrlimit(resource.RLIMIT_AS, (_MOST_MAPPED, _MOST_MAPPED))
                faulthandler.enable(log)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                faulthandler.register(signal.SIGALRM, log, chain=True)
                signal.alarm(seconds)
                _judge(case)
                os._exit(0)
            finally:
                traceback.print_exc(-40, log, chain=False)
                log.flush()
                os._exit(1)
        _, status, usage = os.wait4(child, 0)
    said = (folder / _LOG).read_text(encoding="utf-8")
    frames = [":".join(frame) for frame in _OWN_FRAME.findall(said)] or [""]
    if os.WIFSIGNALED(status):
        how = "too slow" if os.WTERMSIG(status) == signal.SIGALRM else "killed"
        return f"{how} {frames[0]}"
    if status:
        error = re.search(r"^AssertionError.*|^[\w.]+(?=:|$)", said, re.MULTILINE)
        return f"{error and error[0]} {frames[-1]}".strip()
    return "too much memory" if usage.ru_maxrss << 10 > _MOST_RESIDENT else ""


def _warm_up(folder: Path, case: Case) -> None:
    """Run a harmless case here, so that no child has to import and load what it needs."""
    before = os.getcwd()
    os.chdir(folder)
    _run(case)
    os.chdir(before)


def main() -> int:
    """Run the cases. The status is 1 if any failed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    parser.add_argument("--cases", type=int, default=500, help="for each reader")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--seconds", type=int, default=10, help="for each case")
    parser.add_argument("--seeds", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.readers) - set(READERS):
        parser.error(f"there is no reader {min(unknown)}")
    os.environ.pop("ASMLINT_NO_CACHE", None)
    failed = False
    with TemporaryDirectory() as scratch:
        cases = Cases(Path(scratch), arguments.seeds)
        for reader in arguments.readers or READERS:
            failures = Counter[str]()
            for count in range(arguments.cases):
                name = f"{reader}-{arguments.first + count}"
                case = READERS[reader](cases, Random(name))
                with TemporaryDirectory() as temporary:
                    folder = Path(temporary)
                    if failure := failure_of(case, folder, arguments.seconds):
                        failures[failure] += 1
                    elif count < _WARMING_CASES or count % 50 == 0:
                        _warm_up(folder, case)
                    if failures[failure] == 1:
                        kept = shutil.copytree(folder, arguments.keep / name, dirs_exist_ok=True)
                        print(f"{kept}: asmlint {shlex.join(case.command)}: {failure}", flush=True)
            print(f"{reader}: {failures.total()} of {arguments.cases} cases failed", flush=True)
            failed |= bool(failures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
