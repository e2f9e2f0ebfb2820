"""Check the parts of a built file, and put their findings together again."""

from __future__ import annotations

import os
import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory
from typing import IO, Any

from asmlint.binaries import merging
from asmlint.binaries.containers import BundleEnd, Unread
from asmlint.binaries.listing import listing_of
from asmlint.binaries.parts import Part
from asmlint.binaries.reading import ObjectOrigin, Reader, Step, Work
from asmlint.binaries.source_lines import with_source_lines
from asmlint.lint.reading import whole_file
from asmlint.lint.session import Examined, Settings, examine_text
from asmlint.output.identity import identities
from asmlint.rules.findings import BinaryPlace, Finding, Span
from asmlint.syntax.host import ToolError

_LINES_IN_MESSAGE = re.compile(r"(?<=\bline )\d+|(?<=\blines )\d+(?:(?:-|, )\d+)*")
_LINE_KEYS = ("line", "lines", "lines_left", "own_line", "changes")


@dataclass
class CheckedPart:
    """What one part gave. Its lines count from the top of its own listing."""

    findings: list[Finding] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # kernels, accesses, and checked ones
    lines: int = 0
    addresses: dict[int, int] = field(default_factory=dict)  # of the lines that findings name
    failure: Unread | None = None


def check_part(part: Part, path: str, settings: Settings) -> CheckedPart:
    """Check one part. This may run in another process."""
    try:
        listing = listing_of(part, settings.assumptions.host)
    except ToolError as error:
        return CheckedPart(failure=Unread("", error.code, str(error), str(part.target)))
    examined = examine_text(listing.text, path, settings)
    checked = CheckedPart(lines=len(listing.lines))
    own = [piece for piece in part.pieces if not piece.is_copy]
    checked.counts.update(
        kernels=sum(bool(piece.directives) for piece in own),
        functions=sum(bool(piece.function.symbol) and not piece.directives for piece in own),
        accesses=examined.lds_accesses,
        checked=examined.lds_checked,
    )
    known_by = identities(listing.text, examined.findings)
    for finding, identity in zip(examined.findings, known_by, strict=True):
        function, address = listing.places[finding.line - 1]
        symbol = function.symbol or function.label if function else ""
        place = BinaryPlace("", (str(part.target),), symbol, symbol, address, identity.context)
        checked.findings.append(replace(finding, fix=None, binary=place))
        for span in (finding.span, *(one.span for one in finding.related)):
            if (at := listing.places[span.line - 1][1]) is not None:
                checked.addresses[span.line] = at
    return checked


class BuiltFile:
    """A built file that is being checked.

    `work` may run far ahead of `take`, which is given each part's result in the same order.
    Findings come out one bundle at a time, so that memory does not grow with the file.
    """

    def __init__(self, stream: IO[bytes], path: str, settings: Settings, named: bool) -> None:
        self._scratch = TemporaryDirectory(prefix="asmlint-")
        self._reader = Reader(stream, settings, named, self._scratch.name)
        self._path, self._settings = path, settings
        self._waiting: deque[Step | ObjectOrigin] = deque()
        self._lines = 0  # that the parts so far take in `asmlint expand`
        self._found: dict[ObjectOrigin, dict[object, Finding]] = {}
        self._addresses: dict[int, int] = {}
        self._unread: list[Unread] = []
        self._said: set[Unread] = set()

    def close(self) -> None:
        """Remove its temporary files."""
        self._scratch.cleanup()

    @property
    def passed_over(self) -> str:
        """Once all is done: why there was nothing to check, in a file that was not named."""
        return self._reader.passed_over

    def work(self) -> Iterator[Work]:
        """Yield the parts to check."""
        for step in self._reader.steps():
            self._waiting.append(step.origin if isinstance(step, Work) else step)
            if isinstance(step, Work):
                yield step

    def take(self, checked: CheckedPart | None) -> Iterator[list[Finding]]:
        """Take the next part's result, or None after the last. Yield the bundles that are whole.

        Each has the findings of all its targets. `merging.merged` gives each of them once.
        """
        while self._waiting:
            step = self._waiting.popleft()
            if isinstance(step, BundleEnd):
                yield self._bundle()
            elif isinstance(step, Unread):
                self._unread.append(step)
            elif isinstance(step, ObjectOrigin) and checked:
                self._add(step, checked)
                return
        yield self._bundle()

    def _add(self, origin: ObjectOrigin, checked: CheckedPart) -> None:
        found = self._found.setdefault(origin, {})
        if checked.failure:
            self._unread.append(checked.failure._replace(member=origin.member))
        for finding in checked.findings:
            assert finding.binary
            place = replace(finding.binary, member=origin.member)
            # A function that several parts call is in each of them.
            key: tuple[object, ...]
            key = place.symbol, place.address, finding.code, finding.severity, finding.label
            if place.address is None:
                key += (finding.message,)
            found.setdefault(key, replace(_shifted(finding, self._lines), binary=place))
        self._addresses |= {line + self._lines: at for line, at in checked.addresses.items()}
        self._lines += checked.lines

    def _bundle(self) -> list[Finding]:
        findings: list[Finding] = []
        for origin, found in self._found.items():
            own = list(found.values())
            if origin.debug_copy:
                own = with_source_lines(own, origin.debug_copy, self._addresses)
                os.unlink(origin.debug_copy)
            findings += own
        symbols = sorted({finding.binary.symbol for finding in findings if finding.binary})
        names = self._settings.assumptions.host.demangle(symbols)
        findings = [
            replace(one, binary=replace(one.binary, kernel=names[one.binary.symbol]))
            for one in findings
            if one.binary
        ]
        # The same reason for a hundred bundles of one library is one finding.
        new = [one for one in dict.fromkeys(self._unread) if one not in self._said]
        self._said.update(new)
        self._found, self._addresses, self._unread = {}, {}, []
        return [*self._graded([unread_finding(self._path, one) for one in new]), *findings]

    def _graded(self, findings: list[Finding]) -> Iterator[Finding]:
        for one in (one for one in findings if one.code in self._settings.enabled):
            yield replace(one, severity=self._settings.severities.get(one.code, one.severity))


def unread_finding(path: str, unread: Unread) -> Finding:
    """Return the finding for something in a built file that was not checked."""
    finding = whole_file(path, unread.code, f"this was not checked: {unread.reason}")
    place = BinaryPlace(unread.member, (unread.target,) if unread.target else ())
    return replace(finding, binary=place)


def _shifted(finding: Finding, lines: int) -> Finding:
    """Move a finding down, with every line that it mentions."""

    def move(span: Span) -> Span:
        return replace(span, line=span.line + lines, end_line=span.end_line + lines)

    if witness := finding.witness:
        inputs = (
            replace(one, name=moved_down(one.name, lines), span=one.span and move(one.span))
            for one in witness.inputs
        )
        branches = (replace(one, span=move(one.span)) for one in witness.branches)
        witness = replace(witness, inputs=tuple(inputs), branches=tuple(branches))
    return replace(
        finding,
        span=move(finding.span),
        message=moved_down(finding.message, lines),
        related=tuple(replace(one, span=move(one.span)) for one in finding.related),
        data=moved_down(finding.data, lines),
        witness=witness,
    )


def moved_down(value: Any, lines: int, key: str = "") -> Any:
    """Add to each line number in a message, or in the data that goes with one."""
    if isinstance(value, Mapping):
        return {
            name: moved_down(inner, lines, key if key in _LINE_KEYS else name)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [moved_down(inner, lines, key) for inner in value]
    if isinstance(value, str):
        return _LINES_IN_MESSAGE.sub(lambda found: _numbers_moved(found[0], lines), value)
    return value + lines if key in _LINE_KEYS and isinstance(value, int) else value


def _numbers_moved(text: str, lines: int) -> str:
    return re.sub(r"\d+", lambda number: str(int(number[0]) + lines), text)


def examine_built(stream: IO[bytes], path: str, settings: Settings) -> Examined:
    """Check all of a built file, in this process."""
    built, counts = BuiltFile(stream, path, settings, named=True), Counter[str]()
    bundles: list[list[Finding]] = []
    try:
        for work in built.work():
            checked = check_part(work.part, path, work.settings)
            counts += checked.counts
            bundles += built.take(checked)
        bundles += built.take(None)
    finally:
        built.close()
    findings = [finding for bundle in bundles for finding in merging.merged(bundle)]
    return Examined(findings, counts["checked"], counts["accesses"], counts["kernels"])
