"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

import asmlint

_EXIT_STATUS = (
    "Exit status: 0 if nothing above a hint is left, 1 for errors or warnings, "
    "2 for bad usage, an unreadable file or an internal error."
)


def _jobs(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", help="gfx908, gfx90a, gfx942 or gfx950, with :xnack+ if it is on")
    add("-I", dest="folders", action="append", metavar="DIR", help="look here for included files")
    add("-D", dest="defines", action="append", metavar="NAME=VALUE", help="define a symbol")
    add("--stdin-filename", default="<stdin>", metavar="NAME", help="the name of standard input")


def _add_check_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder, or - for standard input")
    _add_reading_flags(parser)
    add("--workgroup-size", metavar="X[,Y,Z]", help="needed for barriers, unless the file gives it")
    add("--select", action="append", metavar="CODES", help="only these codes or families")
    add("--ignore", action="append", metavar="CODES", help="not these codes or families")
    add("--pedantic", action="store_true", help="also report what only LLVM pads or waits for")
    add("--fix", action="store_true", help="repair the files in place")
    add("--unsafe-fixes", action="store_true", help="also apply fixes that are not proved safe")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add("--jobs", "-j", type=_jobs, metavar="N", help="files at once (default: one for each core)")
    add("--statistics", action="store_true", help="print totals by rule in place of the findings")
    add("--output-format", choices=("full", "concise", "json"), default="full")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. `check` is the command when none is named."""
    parser = argparse.ArgumentParser(
        prog="asmlint",
        description="Find and repair hazards, missing waits, missing barriers and bank conflicts "
        "in AMDGPU assembly. `asmlint PATH...` is short for `asmlint check PATH...`.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"asmlint {asmlint.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser(
        "check", help="check files", epilog=_EXIT_STATUS, allow_abbrev=False
    )
    _add_check_flags(check)
    expand = commands.add_parser("expand", help="print a file as plain assembly")
    expand.add_argument("path", metavar="FILE", help="a file, or - for standard input")
    _add_reading_flags(expand)
    rule = commands.add_parser("rule", help="explain a rule, or list them")
    rule.add_argument("code", nargs="?", metavar="CODE")
    server = commands.add_parser("server", help="run the language server")
    server.add_argument("--stdio", action="store_true", help="the only transport, and the default")
    if argv and argv[0] != "check" and argv[0] in (*commands.choices, "-h", "--help", "--version"):
        arguments = parser.parse_args(argv)
        if arguments.command == "expand":
            arguments.linter = _linter(expand, arguments)
        return arguments
    arguments = check.parse_intermixed_args(argv[1:] if "check" in argv[:1] else argv)
    arguments.command = "check"
    if not arguments.paths:
        check.error("give a file, a folder, or - for standard input")
    arguments.linter = _linter(
        check,
        arguments,
        workgroup_size=arguments.workgroup_size,
        select=arguments.select and ",".join(arguments.select),
        ignore=",".join(arguments.ignore or ()),
        pedantic=arguments.pedantic,
    )
    return arguments


def _linter(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, **options: Any
) -> asmlint.Linter:
    pairs = (define.partition("=") for define in arguments.defines or ())
    try:
        return asmlint.Linter(
            target=arguments.target,
            include_dirs=arguments.folders or (),
            defines={name: value if given else 1 for name, given, value in pairs},
            **options,
        )
    except ValueError as error:
        parser.error(str(error))
