"""Blocks whose lines are not statements: kernel descriptors and metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from asmlint.syntax import vocabulary
from asmlint.syntax.builder import Builder
from asmlint.syntax.directives.metadata import read_metadata
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.source import Line, Origin, Source
from asmlint.syntax.unit import Padding
from asmlint.syntax.values import ParseError

ENDS = {
    name: f".end_{name[1:]}"
    for name in (
        ".amdhsa_kernel",
        ".amdgpu_metadata",
        ".amdgpu_pal_metadata",
        ".amdgpu_info",
        ".amd_amdgpu_hsa_metadata",
        ".amd_kernel_code_t",
    )
}
_HALF_TYPED = frozenset(name[:end] for name in ENDS for end in range(len(".amd"), len(name)))
OPENERS = frozenset((*ENDS, *_HALF_TYPED))
_BOUNDS = frozenset((*OPENERS, *ENDS.values()))
_OF_A_DESCRIPTOR = re.compile(r"\s*(?:\.amd|\.end_?a|$)", re.IGNORECASE)
_OLD_HEADER_BYTES = 256
_OLD_FIELDS = {
    "enable_vgpr_workitem_id": "system_vgpr_workitem_id",
    "enable_sgpr_workgroup_info": "system_sgpr_workgroup_info",
    "workgroup_group_segment_byte_size": "group_segment_fixed_size",
    "workitem_private_segment_byte_size": "private_segment_fixed_size",
}


class UnfinishedError(ParseError):
    """A block that is still being typed. `unread` has the lines that turned out not to be in it."""

    def __init__(self, message: str, unread: Sequence[Line]) -> None:
        super().__init__(message)
        self.unread = unread


def _first_word(line: str) -> str:
    return "".join(strip_comment(line).split(maxsplit=1)[:1]).lower()


def _up_to_bound(rest: Iterator[tuple[Source, int, str]], ends: frozenset[str]) -> list[Line]:
    """Take lines up to and including one that starts with one of some words."""
    taken = []
    for source, number, line in rest:
        taken.append(Line(source, number, line))
        if _first_word(line) in ends:
            break
    return taken


def _body(builder: Builder, directive: str, rest: Iterator[tuple[Source, int, str]]) -> list[Line]:
    """Take a block's lines. One that lacks its end never borrows that of a later block."""
    if directive not in ENDS:
        taken = _up_to_bound(rest, _BOUNDS)
        if taken and _first_word(taken[-1].text) in ENDS.values():
            builder.unit.incomplete, taken = True, []
        meant = next(name for name in ENDS if name.startswith(directive))
        raise UnfinishedError(f"unknown directive `{directive}`; did you mean `{meant}`?", taken)
    end = ENDS[directive]
    taken = _up_to_bound(rest, frozenset((*ENDS, end)))
    last = _first_word(taken[-1].text) if taken else ""
    if last == end:
        return [line._replace(text=strip_comment(line.text)) for line in taken[:-1]]
    body, opener = (taken[:-1], taken[-1:]) if last in ENDS else (taken, [])
    if directive == ".amdhsa_kernel":
        unread = list(dropwhile(lambda one: _OF_A_DESCRIPTOR.match(strip_comment(one.text)), body))
        builder.unit.incomplete |= len(unread) < len(body)
        raise UnfinishedError(f"this block has no `{end}`", [*unread, *opener])
    builder.unit.incomplete = True
    skipped = f"from here to line {opener[0].number}" if opener else "after it"
    raise UnfinishedError(f"this block has no `{end}`, so nothing {skipped} was checked", opener)


def read_block(
    builder: Builder,
    directive: str,
    text: str,
    origin: Origin,
    rest: Iterator[tuple[Source, int, str]],
) -> None:
    """Read a block up to its closing directive."""
    body = _body(builder, directive, rest)
    builder.record(f"{directive} {text}".rstrip(), substitute=False)
    for line in (line for _, _, line in body if line.strip()):
        if directive == ".amdhsa_kernel":
            builder.refresh(line, origin)
        builder.record(line, substitute=directive == ".amdhsa_kernel")
    builder.record(ENDS[directive], substitute=False)
    if directive == ".amdhsa_kernel":
        _descriptor(builder, text.strip('"'), body, origin)
    elif directive == ".amd_kernel_code_t":
        _old_descriptor(builder, body)
    elif directive not in (".amdgpu_pal_metadata", ".amdgpu_info"):
        read_metadata(builder.unit, [line.text for line in body], origin)


def _descriptor(builder: Builder, name: str, body: list[Line], origin: Origin) -> None:
    fields = builder.unit.descriptors[name] = {}
    lines = builder.unit.descriptor_lines
    lines[name, ""] = origin
    for source, number, line in body:
        if not (found := re.fullmatch(r"\s*([\w.]+|\S+)(.*)", line)):
            continue
        field, value = found.groups()
        try:
            if field not in vocabulary.DESCRIPTOR_FIELDS:
                hint = vocabulary.did_you_mean(field, vocabulary.DESCRIPTOR_FIELDS)
                raise ParseError(f"`{field}` is not a field of a kernel descriptor{hint}")
            fields[field.removeprefix(".amdhsa_")] = builder.evaluate(value)
            lines[name, field.removeprefix(".amdhsa_")] = Origin(source, number, origin.parent)
        except ParseError as error:
            builder.reject(error, Origin(source, number, origin.parent))


def _old_descriptor(builder: Builder, body: list[Line]) -> None:
    """Code object version 2 puts a header between a kernel's label and its code."""
    name = next(reversed(builder.unit.labels), "")
    fields = builder.unit.descriptors[name] = {}
    for line in body:
        field, _, value = map(str.strip, line.text.partition("="))
        if field == "wavefront_size":  # as a power of two
            builder.unit.declared_wave_sizes[name] = 32 if builder.integer(value) == 5 else 64
        elif field in _OLD_FIELDS:
            fields[_OLD_FIELDS[field]] = builder.evaluate(value)
    builder.mark(Padding(size=_OLD_HEADER_BYTES))
