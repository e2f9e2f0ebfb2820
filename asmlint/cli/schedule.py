"""`asmlint schedule`: merge marked streams, reorder each block, or search the hot loops."""

import argparse
import sys

from asmlint import Linter, ScheduleError, host
from asmlint.cli import files
from asmlint.cli.options import Options
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.output.diff import difference
from asmlint.rules.wording import printable
from asmlint.schedule.driver import why_unchanged
from asmlint.schedule.notes import Note
from asmlint.syntax.inputs.languages import needs_compiling


def run(arguments: argparse.Namespace) -> int:
    """Print or store the new text, or nothing but the reason why it would be wrong."""
    options, path = Options(arguments), arguments.path
    name = options.name(path)
    if arguments.in_place and path == files.STDIN:
        complain("--in-place needs a file, not standard input")
        return TROUBLE
    if misuse := _misuse(arguments):
        complain(misuse)
        return TROUBLE
    if reason := needs_compiling(path):
        complain(f"{name}: not rescheduled: {reason}")
        return 1
    old, linter = options.text(path), options.linter(path)
    try:
        new, notes = _rescheduled(linter, old, name, arguments)
    except ScheduleError as error:
        place = ":".join(map(str, (name, *error.lines[-1:])))
        complain(f"{place}: not rescheduled: {error}")
        return 1
    for line, message in notes:
        print(printable(f"{name}:{line}: {message}"), file=sys.stderr)
    if not arguments.in_place:
        sys.stdout.buffer.write(host.encode(difference(name, old, new) if arguments.diff else new))
    elif new != old:
        try:
            files.replace(path, new, expected=old)
        except OSError as error:
            complain(f"cannot write {name}: {error.strerror}")
            return TROUBLE
    return 0


def _misuse(arguments: argparse.Namespace) -> str:
    limits = {"--budget": arguments.budget, "--time-limit": arguments.time_limit}
    others = {"--loop": arguments.loop, "--memory-latency": arguments.memory_latency}
    for flag, value in (limits | others).items():
        if value is not None and arguments.policy != "search":
            return f"{flag} needs --policy search"
    negative = (flag for flag, value in limits.items() if value is not None and not value >= 0)
    return next((f"{flag} takes 0 or more" for flag in negative), "")


def _rescheduled(
    linter: Linter, text: str, name: str, arguments: argparse.Namespace
) -> tuple[str, list[Note]]:
    if arguments.policy == "search":
        result = linter.search_schedule(
            text,
            name,
            seed=arguments.seed,
            budget=arguments.budget,
            time_limit=arguments.time_limit,
            loops=arguments.loop or (),
        )
        return result.text, list(result.messages())
    new = linter.reschedule(text, name, policy=arguments.policy, seed=arguments.seed)
    is_idle = new == text and arguments.policy != "sequential"
    return new, why_unchanged(text, name, linter.settings) if is_idle else []
