"""What the rules on a descriptor and on metadata share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import line_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Check, Rule, checks
from asmlint.syntax.source import Origin

# For their examples.
CODE = """
      .p2align 8
      k: s_endpgm
      .amdhsa_kernel k
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8"""
METADATA = """
      .end_amdhsa_kernel
      .amdgpu_metadata
      amdhsa.version: [1, 2]
      amdhsa.kernels:
      - .name: k
        .symbol: k.kd
        .kernarg_segment_align: 8
        .private_segment_fixed_size: 0
        .wavefront_size: 64
        .sgpr_count: 14
        .vgpr_count: 8
        .max_flat_workgroup_size: 256
        .kernarg_segment_size: 16"""
END_WITH_ARGUMENTS = (
    """
      s_endpgm
      .amdhsa_kernel k
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8"""
    + METADATA
    + """
        .group_segment_fixed_size: 0
        .args:
        - {.name: m, .offset: 0, .size: 4, .value_kind: by_value}
        - {.name: n, .offset: 4, .size: 4, .value_kind: by_value}
        - {.name: out, .offset: 8, .size: 8, .value_kind: global_buffer}
      .end_amdgpu_metadata
    """
)


class BadLine(NamedTuple):
    """Something that is wrong with a directive, or with a line of the metadata."""

    origin: Origin
    message: str
    severity: Severity = "error"
    other: tuple[Origin, str] | None = None  # the line that it disagrees with


def checks_directives(rule: Rule) -> Callable[[Callable[[Context], Iterator[BadLine]]], Check]:
    """Mark a function that yields a file's bad lines as the check of a rule."""

    def as_check(find: Callable[[Context], Iterator[BadLine]]) -> Check:
        @checks(rule)
        def check(context: Context) -> Iterator[RawFinding]:
            for origin, message, severity, other in find(context):
                related = (Related(line_span(other[0]), other[1]),) if other else ()
                finding = Finding(line_span(origin), rule.code, severity, message, related)
                yield RawFinding(0, finding, origin=origin)

        return check

    return as_check
