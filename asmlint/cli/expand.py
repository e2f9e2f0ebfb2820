"""`asmlint expand`: print a file as plain assembly."""

import argparse
import sys

from asmlint import host
from asmlint.cli.options import Options
from asmlint.cli.terminal import complain
from asmlint.output import text
from asmlint.syntax.inputs.languages import needs_compiling


def run(arguments: argparse.Namespace) -> int:
    """Print the expansion, or nothing but the reasons why it would be wrong."""
    options = Options(arguments)
    name = options.name(arguments.path)
    if reason := needs_compiling(arguments.path):
        complain(f"{name} was not expanded: {reason}")
        return 1
    result = options.linter(arguments.path).expand(options.text(arguments.path), name)
    if result.findings:
        sys.stderr.write(text.full(result.findings))
        return 1
    sys.stdout.buffer.write(host.encode(result.text))
    return 0
