"""`asmlint schedule`: merge marked streams, or reorder each block."""

import argparse
import sys

from asmlint import ScheduleError, host
from asmlint.cli import files
from asmlint.cli.options import Options
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.output.diff import difference
from asmlint.syntax.inputs.languages import needs_compiling


def run(arguments: argparse.Namespace) -> int:
    """Print or store the new text, or nothing but the reason why it would be wrong."""
    options, path = Options(arguments), arguments.path
    name = options.name(path)
    if arguments.in_place and path == files.STDIN:
        complain("--in-place needs a file, not standard input")
        return TROUBLE
    if reason := needs_compiling(path):
        complain(f"{name}: not rescheduled: {reason}")
        return 1
    old, linter = options.text(path), options.linter(path)
    try:
        new = linter.reschedule(old, name, policy=arguments.policy, seed=arguments.seed)
    except ScheduleError as error:
        place = ":".join(map(str, (name, *error.lines[-1:])))
        complain(f"{place}: not rescheduled: {error}")
        return 1
    if not arguments.in_place:
        sys.stdout.buffer.write(host.encode(difference(name, old, new) if arguments.diff else new))
    elif new != old:
        try:
            files.replace(path, new, expected=old)
        except OSError as error:
            complain(f"cannot write {name}: {error.strerror}")
            return TROUBLE
    return 0
