"""Blocks whose lines are not statements: kernel descriptors and metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator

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
_OLD_HEADER_BYTES = 256
_OLD_FIELDS = {
    "enable_vgpr_workitem_id": "system_vgpr_workitem_id",
    "enable_sgpr_workgroup_info": "system_sgpr_workgroup_info",
    "workgroup_group_segment_byte_size": "group_segment_fixed_size",
    "workitem_private_segment_byte_size": "private_segment_fixed_size",
}


def read_block(
    builder: Builder,
    directive: str,
    text: str,
    origin: Origin,
    rest: Iterator[tuple[Source, int, str]],
) -> None:
    """Read a block up to its closing directive."""
    body: list[Line] = []
    for source, number, line in rest:
        if (line := strip_comment(line)).strip().lower() == ENDS[directive]:
            break
        body.append(Line(source, number, line))
    else:
        raise ParseError(f"this block has no `{ENDS[directive]}`, so nothing after it was checked")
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
