"""The command line."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence

import asmlint
from asmlint.cli.arguments import parse_arguments
from asmlint.cli.check import TROUBLE, run_check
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
        status = _explain(arguments.code) if arguments.command == "rule" else run_check(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return TROUBLE
    except KeyboardInterrupt:
        return 130
    return status


def _explain(name: str | None) -> int:
    try:
        codes = registry.expand([name or "all"])
    except ValueError as error:
        print(f"asmlint: error: {text.printable(str(error))}", file=sys.stderr)
        return TROUBLE
    rules = [rule for code, rule in asmlint.RULES.items() if code in codes]
    sys.stdout.write(text.rule_page(rules[0]) if len(rules) == 1 else text.rule_list(rules))
    return 0
