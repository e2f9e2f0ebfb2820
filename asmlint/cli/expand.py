"""`asmlint expand`: print a file as plain assembly."""

import argparse
import sys

from asmlint import host
from asmlint.cli import files
from asmlint.cli.options import Options
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.output import text
from asmlint.syntax.inputs.languages import needs_compiling


def run(arguments: argparse.Namespace) -> int:
    """Print the expansion, or nothing but the reasons why it would be wrong."""
    options = Options(arguments)
    name = options.name(arguments.path)
    if reason := needs_compiling(arguments.path):
        complain(f"{name} was not expanded: {reason}")
        return 1
    try:
        result = options.linter(arguments.path).expand(files.read(arguments.path), name)
    except OSError as error:
        complain(f"cannot read {name}: {error.strerror}")
        return TROUBLE
    if result.findings:
        sys.stderr.write(text.full(result.findings))
        return 1
    sys.stdout.buffer.write(host.encode(result.text))
    return 0
