"""Metadata that contradicts itself, or the descriptor."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import prod

from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE
from asmlint.rules.abi.directives import CODE, METADATA, BadLine, checks_directives
from asmlint.rules.context import Context
from asmlint.rules.findings import Severity
from asmlint.rules.rule import Rule
from asmlint.syntax.directives.metadata import origin_in
from asmlint.syntax.unit import Argument, KernelMetadata

MISMATCH = Rule(
    "abi/metadata-mismatch",
    "The descriptor and the metadata disagree",
    "The hardware goes by the descriptor, while the runtime takes sizes from either. Their LDS, "
    "scratch, argument and wave sizes are compared, and each must name the other's kernel. A "
    "descriptor may leave the size of the arguments at 0. It is a hint if the descriptor asks for "
    "more LDS than the metadata, and no access is seen beyond the lesser size.",
    CODE
    + """
      .amdhsa_group_segment_fixed_size 2048"""
    + METADATA
    + """
    -   .group_segment_fixed_size: 4096
    +   .group_segment_fixed_size: 2048
      .end_amdgpu_metadata
    """,
    when_to_ignore="If your own loader launches the kernel, and reads only one of the two.",
)
INVALID = Rule(
    "abi/invalid-metadata",
    "The metadata contradicts itself",
    "The runtime copies each argument to its offset, in a segment of the stated size. Arguments "
    "must not overlap or lie beyond that, and a pointer has 8 bytes. The required size of "
    "a workgroup must be within the largest, and the wave size one that the target has.",
    CODE
    + METADATA
    + """
        .group_segment_fixed_size: 0
        .args:
        - {.offset: 0, .size: 8, .value_kind: global_buffer}
    -   - {.offset: 4, .size: 4, .value_kind: by_value}
    +   - {.offset: 8, .size: 4, .value_kind: by_value}
      .end_amdgpu_metadata
    """,
    when_to_ignore="For the list of arguments, if the host passes them as one packed buffer.",
)
# A field of the descriptor, the same in the metadata, and what it counts.
_SIZES = (
    ("group_segment_fixed_size", "group_segment_fixed_size", "bytes of LDS"),
    ("private_segment_fixed_size", "private_segment_fixed_size", "bytes of scratch"),
    ("kernarg_size", "kernarg_segment_size", "bytes of arguments"),
)
_POINTER_BYTES = 8


@checks_directives(MISMATCH)
def check_agreement(context: Context) -> Iterator[BadLine]:
    unit = context.code.unit
    listed = {name: one for name, one in unit.metadata.items() if one.block}
    described = [name for name, field in unit.descriptor_lines if not field]
    for name in described if not unit.incomplete else ():
        if name not in unit.labels:
            message = f"this describes `{name}`, but no code has that label"
            yield BadLine(unit.descriptor_lines[name, ""], message)
        elif listed and name not in listed and listed.keys() <= {*described}:
            message = f"the metadata does not list `{name}`, so the runtime cannot launch it"
            yield BadLine(unit.descriptor_lines[name, ""], message, "warning")
    for name, metadata in listed.items():
        if name in described:
            yield from _differences(context, name, metadata)
        elif described and not unit.incomplete:
            message = f"the metadata names `{name}.kd`, but no descriptor makes that symbol"
            yield BadLine(origin_in(metadata, ".symbol"), message)


def _differences(context: Context, name: str, metadata: KernelMetadata) -> Iterator[BadLine]:
    fields, lines = context.code.unit.descriptors[name], context.code.unit.descriptor_lines
    pairs = [(field, key, what, fields.get(field, 0)) for field, key, what in _SIZES]
    if isinstance(is_32 := fields.get("wavefront_size32"), int):
        pairs.append(("wavefront_size32", "wavefront_size", "lanes a wave", 32 if is_32 else 64))
    for field, key, what, own in pairs:
        other, left_out = metadata.numbers.get(key), field == "kernarg_size" and not own
        if other is None or other == own or left_out or not isinstance(own, int):
            continue
        message = f"`{name}` has {own} {what} in its descriptor, but {other} in its metadata"
        harmless = field == "group_segment_fixed_size" and own > other > 0
        severity: Severity = (
            "hint" if harmless and _stays_within(context, name, other) else "warning"
        )
        origin = lines.get((name, field)) or lines[name, ""]
        yield BadLine(origin, message, severity, (origin_in(metadata, f".{key}"), "the metadata"))


def _stays_within(context: Context, name: str, size: int) -> bool:
    """Say whether no LDS access is seen beyond some size. The rest then only lowers occupancy."""
    kernels = (kernel for kernel in context.program.kernels if kernel.name == name)
    accesses = (one for k in kernels for own in context.lds(k).accesses.values() for one in own)
    return not any(one.certain and one.end > size for one in accesses)


@checks_directives(INVALID)
def check_metadata(context: Context) -> Iterator[BadLine]:
    for name, metadata in context.code.unit.metadata.items():
        if metadata.block:
            line = partial(origin_in, metadata)
            for path, message, severity in (*_sizes(context, metadata), *_arguments(metadata)):
                yield BadLine(line(*path), f"in `{name}`, {message}", severity)


_Fault = tuple[tuple[str | int, ...], str, Severity]


def _sizes(context: Context, metadata: KernelMetadata) -> Iterator[_Fault]:
    largest, lanes = metadata.largest_size, metadata.numbers.get("wavefront_size")
    if largest is not None and not 0 < largest <= MAX_WORKGROUP_SIZE:
        message = f"the largest workgroup is {largest}, but must be 1 to {MAX_WORKGROUP_SIZE}"
        yield (".max_flat_workgroup_size",), message, "error"
    elif largest and (required := prod(metadata.required_size or (0,))) > largest:
        message = f"a workgroup must have {required} work-items, but may have only {largest}"
        yield (".reqd_workgroup_size",), message, "error"
    if lanes is not None and lanes not in context.code.subtarget.wave_sizes:
        yield (
            (".wavefront_size",),
            f"a wave has {lanes} lanes, as none on {context.target.name} does",
            "error",
        )


def _arguments(metadata: KernelMetadata) -> Iterator[_Fault]:
    """Yield the first argument of each fault: one wrong offset often makes all the later wrong."""
    size, found = metadata.numbers.get("kernarg_segment_size"), dict[str, _Fault]()
    ordered = sorted(enumerate(metadata.arguments or ()), key=lambda pair: pair[1].offset)
    before: tuple[int, Argument] | None = None
    for number, argument in ordered:
        name, end = _name(number, argument), argument.offset + argument.size
        faults = {}
        if before and argument.offset < before[1].offset + before[1].size:
            faults["overlap"] = f"{name} starts at byte {argument.offset}, inside {_name(*before)}"
        if size is not None and end > size:
            faults["beyond"] = f"{name} ends at byte {end}, but the segment has {size} bytes"
        if argument.is_pointer and argument.size != _POINTER_BYTES:
            faults["pointer"] = f"{name} is a pointer, but has {argument.size} bytes and not 8"
        for kind, message in faults.items():
            found.setdefault(kind, ((".args", number), message, "warning"))
        if argument.is_pointer and argument.offset % _POINTER_BYTES:
            message = f"{name} is a pointer at byte {argument.offset}, where C would not put one"
            found.setdefault("alignment", ((".args", number), message, "hint"))
        before = number, argument
    return iter(found.values())


def _name(number: int, argument: Argument) -> str:
    return argument.name or f"argument {number}"
