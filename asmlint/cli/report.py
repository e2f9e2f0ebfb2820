"""`asmlint report`: estimate a file's cycles and LDS costs."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from asmlint.cli import files
from asmlint.cli.options import Options
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.report import html, text
from asmlint.report.data import Report
from asmlint.syntax.inputs.languages import needs_compiling

_FORMATS: dict[str, Callable[[Report], str]] = {
    "text": text.render,
    "json": Report.as_json,
    "html": html.render,
}
_BY_SUFFIX = {".json": "json", ".html": "html", ".htm": "html"}


def run(arguments: argparse.Namespace) -> int:
    """Write the report. The status is 1 if lines went unread or no cycles could be estimated."""
    options = Options(arguments)
    name, output = options.name(arguments.path), arguments.output_file
    if reason := needs_compiling(arguments.path):
        complain(f"{name} was not estimated: {reason}")
        return 1
    report = options.linter(arguments.path).estimate(options.text(arguments.path), name)
    suffix = os.path.splitext(output or "")[1].lower()
    render = _FORMATS[arguments.output_format or _BY_SUFFIX.get(suffix, "text")]
    rendered = render(report).encode("utf-8", "backslashreplace")
    if not output or output == files.STDIN:
        sys.stdout.buffer.write(rendered)
    elif _is_source(output, [name, *report.included], arguments.path == files.STDIN):
        complain(f"the report was not written, because {output} is a source file")
        return TROUBLE
    else:
        with open(output, "wb") as stream:
            stream.write(rendered)
        if not report.complete:
            complain(f"the report is incomplete: {report.not_estimated[0].message}")
    return int(not report.complete)


def _is_source(output: str, inputs: list[str], piped: bool) -> bool:
    """Say whether writing a file would destroy assembly, under whatever name it was read."""
    if not os.path.isfile(output):
        return False
    target, read = os.stat(output), []
    for path in inputs:
        with suppress(OSError, ValueError):
            read.append(os.stat(path))
    if piped:
        with suppress(OSError, ValueError):
            read.append(os.fstat(sys.stdin.fileno()))
    return files.is_kernel_file(output) or any(os.path.samestat(target, s) for s in read)
