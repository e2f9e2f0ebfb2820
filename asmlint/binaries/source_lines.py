"""Look up the findings of a code object in its DWARF line tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from asmlint.host.symbols import source_lines
from asmlint.lint.source_lines import authors_line, with_source
from asmlint.rules.findings import Finding, Span
from asmlint.syntax.host import ToolError

_LOOK_BACK = 128  # bytes


def with_source_lines(
    findings: list[Finding], path: str, addresses: Mapping[int, int]
) -> list[Finding]:
    """Give findings their source lines. `addresses` has the address of each line of the listing."""
    spans = (span for f in findings for span in (f.span, *(one.span for one in f.related)))
    try:
        places = _places(path, {addresses[span.line] for span in spans if span.line in addresses})
    except ToolError as error:
        remark = f"its source line was not looked up: {str(error).splitlines()[0]}"
        return [replace(one, message=f"{one.message} [{remark}]") for one in findings]
    return [
        with_source(finding, lambda span: places.get(addresses.get(span.line, -1)))
        for finding in findings
    ]


def _places(path: str, addresses: set[int]) -> dict[int, Span | None]:
    """An instruction that the compiler gave no line counts with the line before it."""
    places = _look_up(path, addresses)
    earlier = {
        address: range(address - 4, max(address - _LOOK_BACK, -1), -4)
        for address in addresses
        if not places.get(address)
    }
    before = _look_up(path, {address for near in earlier.values() for address in near})
    return places | {
        address: next(filter(None, map(before.get, near)), None)
        for address, near in earlier.items()
    }


def _look_up(path: str, addresses: Iterable[int]) -> dict[int, Span | None]:
    found = source_lines(path, wanted) if (wanted := sorted(addresses)) else {}
    return {
        address: authors_line(frames) if frames and frames[0].line else None
        for address, frames in found.items()
    }
