"""The command line."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import asmlint
from asmlint.cli.arguments import parse_arguments
from asmlint.cli.check import TROUBLE, run_check
from asmlint.cli.expand import run_expand
from asmlint.cli.terminal import complain
from asmlint.config.files import ConfigError
from asmlint.output import text
from asmlint.rules import registry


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
        status = {"check": run_check, "expand": run_expand, "rule": _explain}[arguments.command](
            arguments
        )
        sys.stdout.flush()
    except ConfigError as error:
        complain(str(error))
        return TROUBLE
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        with suppress(OSError):  # or Python would try to write the rest as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return TROUBLE
    except KeyboardInterrupt:
        return 130
    return status


def _explain(arguments: argparse.Namespace) -> int:
    try:
        codes = registry.expand([arguments.code or "all"])
    except ValueError as error:
        complain(str(error))
        return TROUBLE
    rules = [rule for code, rule in asmlint.RULES.items() if code in codes]
    sys.stdout.write(text.rule_page(rules[0]) if len(rules) == 1 else text.rule_list(rules))
    return 0
