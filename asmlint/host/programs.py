"""Find and run outside programs."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile

from asmlint.host import decode
from asmlint.syntax.host import ToolError

_MEMORY = 900 << 20


def find(name: str) -> list[str]:
    """Return the programs called `name` or `name-N` on PATH or in ROCm, the newest first."""
    roots = filter(None, (os.environ.get("ROCM_PATH"), "/opt/rocm"))
    folders = [*os.get_exec_path(), *(os.path.join(root, "llvm", "bin") for root in roots)]
    found = []
    for folder in filter(os.path.isabs, folders):
        with suppress(OSError):
            for entry in os.listdir(folder):
                if named := re.fullmatch(rf"{re.escape(name)}(?:-(\d+))?(?:\.exe)?", entry):
                    found.append((int(named[1] or 0), os.path.join(folder, entry)))
    ranked = sorted(found, key=lambda entry: -entry[0])
    return [path for _, path in ranked if os.access(path, os.X_OK)]


def run(
    command: Sequence[str],
    given: bytes,
    seconds: float,
    most_output: int | None = None,
    with_errors: bool = False,
) -> str:
    """Return a program's output. Raise ToolError with what it printed if it fails.

    With `most_output`, the input is not trusted to end: output and memory are limited too.
    """
    name = os.path.basename(command[0])
    if most_output and sys.platform == "linux":
        limits = f"ulimit -v {_MEMORY >> 10}; ulimit -f {most_output >> 9}"
        command = ["/bin/sh", "-c", f'{limits}; exec "$@"', name, *command]
    with TemporaryFile() as output, TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise ToolError(f"{name} could not be started: {error.strerror}") from None
        with process:
            try:
                process.communicate(given, seconds)
            except subprocess.TimeoutExpired:
                raise ToolError(f"{name} did not finish in {seconds:g} seconds") from None
            finally:
                _stop(process)
        output.seek(0)
        errors.seek(0)
        if with_errors:
            return decode(output.read() + errors.read())
        if process.returncode:
            raise ToolError(decode(errors.read(2000)).strip() or f"{name} failed")
        return decode(output.read())


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End a program that is still running, with whatever it has started."""
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
