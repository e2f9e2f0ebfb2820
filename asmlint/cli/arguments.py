"""The commands and their flags."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any

import asmlint
from asmlint.cli.files import STDIN, is_kernel_file
from asmlint.config.layers import RUN_KEYS, Layer
from asmlint.output.formats import FORMATS
from asmlint.rules.findings import SEVERITIES

_EXIT_STATUS = (
    "Exit status: 0 if nothing above a hint is left, 1 for errors or warnings, "
    "2 for bad usage, a bad configuration, an unreadable file or an internal error."
)


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _natural(text: str) -> int:
    return 0 if text == "0" else _positive(text)


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise argparse.ArgumentTypeError(f"{text!r} is not K/N with K from 1 to N")
    return int(found[1]), int(found[2])


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"(?i)([1-9][0-9]{0,17})(?:([KMGT])(?:i?B)?)?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 500M or 8G")
    return int(found[1]) << 10 * " KMGT".index((found[2] or " ").upper())


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how to read").add_argument
    add("--target", action="extend", type=_items, help="such as gfx942 or gfx90a:xnack+")
    add("--workgroup-size", metavar="X[,Y,Z]", help="needed for barriers, unless the file gives it")
    add("--wave-size", metavar="32|64", help="from gfx10 on; 32 unless the file says otherwise")
    add("-I", dest="include_dirs", action="append", metavar="DIR", help="look here for includes")
    add("-D", dest="defines", action="append", metavar="NAME=VALUE", help="define a symbol")
    add("--max-unpacked", type=_size, metavar="SIZE", help="of one built file, such as 8G")
    add("--config", metavar="FILE", help="use this configuration in place of the nearest")
    add("--isolated", action="store_true", help="use no configuration file")
    add("--stdin-filename", default="<stdin>", metavar="NAME", help="the name of standard input")


def _add_kernel_flag(parser: argparse.ArgumentParser) -> None:
    meaning = "only kernels of this name, in which * stands for any characters"
    parser.add_argument("--kernel", dest="kernels", action="append", metavar="NAME", help=meaning)


def _add_check_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file, a folder, or - for stdin")
    _add_reading_flags(parser)
    _add_kernel_flag(parser)
    add = parser.add_argument_group("what to report").add_argument
    for flag, meaning in (("select", "only"), ("extend-select", "also"), ("ignore", "not")):
        text = f"{meaning} these codes or families"
        add(f"--{flag}", action="extend", type=_items, metavar="CODES", help=text)
    add("--pedantic", action="store_const", const=True, help="also what only LLVM pads")
    add("--baseline", metavar="FILE", help="only the findings that this file does not accept")
    add("--no-baseline", dest="baseline", action="store_const", const="", help="the accepted too")
    add("--write-baseline", nargs="?", const="", metavar="FILE", help="accept today's findings")
    add = parser.add_argument_group("repairs").add_argument
    add("--fix", action="store_true", help="repair the files in place")
    add("--unsafe-fixes", action="store_true", help="also apply fixes that are not proved safe")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add = parser.add_argument_group("which files").add_argument
    add("--force-exclude", action="store_true", help="apply `exclude` to named files too")
    add("--no-gitignore", dest="gitignore", action="store_false", help="also what git ignores")
    add("--shard", type=_shard, default=(1, 1), metavar="K/N", help="the K-th of every N files")
    add("--jobs", "-j", type=_positive, metavar="N", help="processes (default: one for each core)")
    add("--no-cache", action="store_true", help="check every file anew, and store no result")
    add("--cache-dir", metavar="FOLDER", help="keep results here (default: ~/.cache/asmlint)")
    add = parser.add_argument_group("output").add_argument
    add("--output-format", choices=FORMATS, default="full")
    add("--output-file", "-o", metavar="FILE", help="write the findings here")
    add("--statistics", action="store_true", help="print totals by rule in place of the findings")
    add("--color", choices=("auto", "always", "never"), default="auto")
    add("--fail-on", choices=SEVERITIES, help="the mildest finding that fails (default: warning)")
    add("--exit-zero", action="store_true", help="let no finding fail the run")


def _add_report_flags(parser: argparse.ArgumentParser) -> None:
    _add_kernel_flag(parser)
    add = parser.add_argument
    latency = "of a global access (default: the target's, which the report states)"
    add("--memory-latency", type=_natural, metavar="CYCLES", help=latency)
    by_name = "default: what the output file's name ends in, or else text"
    add("--output-format", choices=("text", "json", "html"), help=by_name)
    add("--output-file", "-o", metavar="FILE", help="write the report here")


def _add_schedule_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    policies = "sequential", "random", "round-robin", "priority", "cooperative"
    add("--policy", choices=policies, default="priority", help="default: priority")
    add("--seed", type=int, default=0, help="of the random policy; one seed gives one order")
    add("--pedantic", action="store_const", const=True, help="also pad what only LLVM pads")
    result = parser.add_mutually_exclusive_group().add_argument
    result("--in-place", action="store_true", help="replace the file")
    result("--diff", action="store_true", help="print the changes, and write nothing")


def _numbers(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,10}(,[0-9]{1,10}){0,2}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not one to three numbers, such as 4,4")
    return [int(number) for number in text.split(",")]


def _numbered_file(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([0-9]{1,9})=(.+\.npy)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not N=FILE.npy, where N counts from 0")
    return found[1], found[2]


def _watch(text: str) -> tuple[int, str]:
    if not (found := re.fullmatch(r"([0-9]{1,9}):(.+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not LINE:REGISTERS, such as 12:v0,s[4:5]")
    return int(found[1]), found[2]


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the launch").add_argument
    add("--grid", type=_numbers, metavar="X[,Y,Z]", help="the count of workgroups")
    forms = "FILE.npy, zeros:f32:64x64, random:f16:64x32, sparse:100G, u32:64 or pad:8"
    add("--arg", dest="args", action="append", metavar="ARG", help=f"the next argument: {forms}")
    add(
        "--workgroup",
        dest="workgroups",
        action="append",
        type=_numbers,
        metavar="X[,Y,Z]",
        help="run only this one; may be repeated",
    )
    add("--kernel", metavar="NAME", help="needed if the file has several")
    add("--dynamic-lds", type=_natural, metavar="BYTES", help="the LDS that is added at launch")
    add("--packed", action="store_const", const=True, help="lay the arguments out without metadata")
    add("--seed", type=_natural, help="of random arguments")
    add("--max-steps", type=_positive, metavar="N", help="the most instructions for one wave")
    add("--launch", metavar="FILE", help="by default the .launch.toml beside the kernel")
    add = parser.add_argument_group("the results").add_argument
    for flag, meaning in (("save", "write an argument to"), ("expect", "compare an argument with")):
        add(
            f"--{flag}",
            action="append",
            default=[],
            type=_numbered_file,
            metavar="N=FILE.npy",
            help=f"{meaning} this file",
        )
    add("--against", metavar="FILE", help="compare every buffer with what this kernel gives")
    add("--tolerance", type=float, help="for floats; by default they are compared bit for bit")
    add(
        "--print",
        dest="watch",
        action="append",
        default=[],
        type=_watch,
        metavar="LINE:REGISTERS",
        help="show registers after a line has run",
    )
    add("--output-format", choices=FORMATS, default="full")
    add("--color", choices=("auto", "always", "never"), default="auto")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. `check` is the command when none is named."""
    parser = argparse.ArgumentParser(
        prog="asmlint",
        description="Find and repair hazards, missing waits, missing barriers and bank conflicts "
        "in AMDGPU assembly, code objects, libraries and wheels. `asmlint PATH...` "
        "is short for `asmlint check PATH...`.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"asmlint {asmlint.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser(
        "check", help="check files", epilog=_EXIT_STATUS, allow_abbrev=False
    )
    _add_check_flags(check)
    for name, purpose, add_flags in (
        ("expand", "print a file as plain assembly", _add_kernel_flag),
        ("report", "estimate cycles and LDS costs", _add_report_flags),
        ("run", "run a kernel on the CPU, with sanitizers", _add_run_flags),
        ("schedule", "merge or reorder instructions", _add_schedule_flags),
    ):
        single = commands.add_parser(name, help=purpose, allow_abbrev=False)
        single.add_argument("path", metavar="FILE", help="a file, or - for standard input")
        _add_reading_flags(single)
        add_flags(single)
    rule = commands.add_parser("rule", help="explain a rule, or list them")
    rule.add_argument("code", nargs="?", metavar="CODE")
    server = commands.add_parser("server", help="run the language server")
    server.add_argument("--stdio", action="store_true", help="the only transport, and the default")
    if argv and argv[0] != "check" and argv[0] in (*commands.choices, "-h", "--help", "--version"):
        arguments = parser.parse_args(argv)
    else:
        arguments = check.parse_intermixed_args(argv[1:] if "check" in argv[:1] else argv)
        arguments.command = "check"
        _settle_check_flags(check, arguments)
    if "target" in arguments:
        arguments.layer = _layer(commands.choices[arguments.command], arguments)
    return arguments


def _settle_check_flags(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    given = arguments.write_baseline
    if given and (given == STDIN or os.path.isdir(given) or is_kernel_file(given)):
        arguments.paths, arguments.write_baseline = [given, *arguments.paths], ""
    if not arguments.paths:
        parser.error("give a file, a folder, or - for standard input")
    if given is not None and arguments.diff:
        parser.error("--diff writes nothing, so it cannot go with --write-baseline")
    if given is not None and arguments.kernels:
        parser.error("--write-baseline records whole files, so it cannot go with --kernel")
    if arguments.statistics and arguments.output_format not in ("full", "concise", "json"):
        parser.error(f"--statistics has no {arguments.output_format} format")


def _layer(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> Layer:
    """Return the options that the flags set."""
    names = "target workgroup_size wave_size include_dirs select extend_select ignore pedantic"
    names += " kernels max_unpacked memory_latency"
    layer: dict[str, Any]
    layer = {name: getattr(arguments, name, None) for name in (*names.split(), *RUN_KEYS)}
    pairs = (define.partition("=") for define in arguments.defines or ())
    layer["defines"] = {name: value if given else 1 for name, given, value in pairs} or None
    layer = {name: value for name, value in layer.items() if value is not None}
    try:
        asmlint.Linter(**{name: value for name, value in layer.items() if name not in RUN_KEYS})
    except ValueError as error:
        parser.error(str(error))
    return layer
