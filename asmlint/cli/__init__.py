"""The command line."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from asmlint.cli.arguments import parse_arguments
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.config.files import ConfigError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        if arguments.command == "server":
            from asmlint.server import serve

            return serve()
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up too
        # Each command has a module of its name, which is imported only if it is needed.
        status: int = import_module(f"asmlint.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except ConfigError as error:
        complain(str(error))
        return TROUBLE
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        if not error.filename:  # or Python would try to write the rest as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return TROUBLE
    except KeyboardInterrupt:
        return 130
    return status
