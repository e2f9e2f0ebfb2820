"""`expand` and `report` for a built file: those of its parts, one after another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from asmlint.binaries import containers
from asmlint.binaries.checking import moved_down, unread_finding
from asmlint.binaries.code_objects import target_of
from asmlint.binaries.containers import Image, Unread
from asmlint.binaries.listing import Listing, listing_of
from asmlint.binaries.reading import Reader, Work
from asmlint.binaries.regions import Region
from asmlint.isa.subtargets import Target
from asmlint.isa.timing import TIMINGS
from asmlint.lint.session import Expanded, Settings
from asmlint.output.places import presented
from asmlint.report.building import report_of
from asmlint.report.data import Live, Omission, Report, Where
from asmlint.rules.findings import Finding
from asmlint.syntax.host import ToolError


def _listings(
    stream: IO[bytes], path: str, settings: Settings
) -> Iterator[tuple[Work, Listing] | Finding]:
    for step in Reader(stream, settings, named=True).steps():
        if isinstance(step, Unread):
            yield unread_finding(path, step)
        elif isinstance(step, Work):
            try:
                yield step, listing_of(step.part, settings.assumptions.host)
            except ToolError as error:
                target = str(step.part.target)
                yield unread_finding(
                    path, Unread(step.origin.member, error.code, str(error), target)
                )


def expand_built(stream: IO[bytes], path: str, settings: Settings) -> Expanded:
    """Return the assembly whose lines the file's findings name."""
    found = list(_listings(stream, path, settings))
    text = "".join(one[1].text for one in found if not isinstance(one, Finding))
    return Expanded(text, list(dict.fromkeys(one for one in found if isinstance(one, Finding))))


def report_built(stream: IO[bytes], path: str, settings: Settings) -> Report:
    """Estimate the kernels of one target: the first that is named, or that has timing figures."""
    gaps: list[Omission] = []
    if not (target := settings.assumptions.target):
        targets = _targets(stream, settings)
        timed = (one for one in targets if one.subtarget and one.subtarget.name in TIMINGS)
        target = next(timed, targets[0] if targets else None)
        if others := ", ".join(str(one) for one in targets if one != target):
            gaps.append(Omission(f"its other targets, {others}; pick one with --target"))
    settings = replace(
        settings, assumptions=replace(settings.assumptions, target=target), others=()
    )
    whole = Report(path, str(target) if target else None, True, gaps)
    instructions = 0
    for one in _listings(stream, path, settings):
        if isinstance(one, Finding):
            gaps.insert(0, Omission(presented(one).message.replace("checked", "estimated", 1)))
            whole = replace(whole, complete=False)
            continue
        work, listing = one
        part = _shifted(
            report_of(listing.text, path, work.settings), len(whole.source), instructions
        )
        _join_gaps(gaps, part.not_estimated)
        whole.kernels.extend(part.kernels)
        whole.source.extend(listing.lines)
        instructions += listing.instructions
        assumptions = whole.assumptions or part.assumptions
        whole = replace(
            whole,
            complete=whole.complete and part.complete,
            assumptions=assumptions,
            memory_latency=part.memory_latency if part.assumptions else whole.memory_latency,
        )
    return whole


def _targets(stream: IO[bytes], settings: Settings) -> list[Target]:
    found = containers.contents(Region.of(stream), settings.most_unpacked)
    images = (one for one in found if isinstance(one, Image) and one.region.size >= 64)
    return list(dict.fromkeys(target_of(image.region) for image in images))


def _join_gaps(gaps: list[Omission], more: list[Omission]) -> None:
    known = {(gap.message, gap.kernel): gap for gap in gaps}
    for gap in more:
        if (key := (gap.message, gap.kernel)) in known:
            known[key].lines.extend(gap.lines)
        else:
            gaps.append(gap)


def _shifted(value: Any, lines: int, instructions: int) -> Any:
    """Move everything in a report down."""
    if isinstance(value, Where):
        line, top = value.line + lines, value.top_line + lines
        return Where(value.path, line, top, value.index + instructions)
    if isinstance(value, Omission):
        return replace(value, lines=[line + lines for line in value.lines])
    if isinstance(value, Live):
        return replace(value, top_line=value.top_line + lines, index=value.index + instructions)
    if isinstance(value, list):
        return [_shifted(inner, lines, instructions) for inner in value]
    if type(value).__module__ == Report.__module__:  # any other of its data classes
        moved = {name: _shifted(inner, lines, instructions) for name, inner in vars(value).items()}
        return replace(value, **moved)
    return moved_down(value, lines)
