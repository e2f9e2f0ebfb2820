"""Helpers for tests that are a piece of assembly and what should be said of it."""

import re
import subprocess
from textwrap import dedent

import asmlint


def text_of(snippet):
    return dedent(snippet).lstrip("\n")


def looped(code):
    """Put some lines in a loop, where a bank conflict can be a warning."""
    return f"again: {code}\ns_sub_u32 s90, s90, 1\ns_cbranch_scc0 again\n"


def findings(snippet, target="gfx942", **options):
    return asmlint.check(text_of(snippet), target=target, **options)


def expect(snippet, target="gfx942", **options):
    """Assert that the findings are exactly those marked `; expect: CODE`, and return them."""
    found = findings(snippet, target, **options)
    marked = [
        (number, code)
        for number, line in enumerate(text_of(snippet).splitlines(), 1)
        for code in re.findall(r"; expect: (\S+)", line)
    ]
    assert [(finding.line, finding.code) for finding in found] == marked
    return found


def expect_fix(snippet, target="gfx942", unsafe=False, **options):
    """Assert that fixing adds the lines that start with `+` and drops those with `-`."""
    lines = text_of(snippet).splitlines(keepends=True)
    before, after = ("".join(line[2:] for line in lines if line[0] != other) for other in "+-")
    assert before != after
    result = asmlint.fix(before, target=target, unsafe=unsafe, **options)
    assert result.text == after
    assert [finding for finding in result.findings if finding.fix] == []


def underlined(snippet, span):
    return text_of(snippet).splitlines()[span.line - 1][span.column - 1 : span.end_column - 1]


def llvm_mc(text, target, *flags):
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", *flags]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=False)


def assembles(text, target="gfx942", *flags):
    return llvm_mc(text, target, *flags, "-filetype=obj", "-o", "-").returncode == 0
