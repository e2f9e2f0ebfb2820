"""Find the one kernel to run in a built file, and say where in it a finding is."""

from __future__ import annotations

import os
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import IO

from asmlint.binaries.checking import unread_finding
from asmlint.binaries.containers import Unread
from asmlint.binaries.listing import Listing, listing_of
from asmlint.binaries.reading import Reader, Work
from asmlint.binaries.source_lines import with_source_lines
from asmlint.emulator.errors import ambiguous
from asmlint.lint.session import Settings
from asmlint.rules.coverage.reading import NO_CODE
from asmlint.rules.findings import BinaryPlace, Finding
from asmlint.syntax.host import ToolError


class BuiltKernel:
    """A kernel's assembly, or else the `obstacles` to reading it. Close it after use."""

    def __init__(self, stream: IO[bytes], path: str, settings: Settings) -> None:
        self._scratch = TemporaryDirectory(prefix="asmlint-")
        self.listing, self.settings = Listing([], []), settings
        found: dict[tuple[str, str], Work] = {}
        unread = []
        reader = Reader(stream, settings, named=True, scratch=self._scratch.name, with_data=True)
        for step in reader.steps():
            if isinstance(step, Unread):
                unread.append(step)
            for piece in step.part.pieces if isinstance(step, Work) else ():
                if isinstance(step, Work) and piece.directives and not piece.is_copy:
                    found.setdefault((piece.function.symbol, str(step.part.target)), step)
        if len(found) > 1:
            self.close()
            raise ambiguous([f"{name} ({target})" for name, target in found])
        for self._work in found.values():
            try:
                self.listing, unread = listing_of(self._work.part, settings.assumptions.host), []
                self.settings = self._work.settings
            except ToolError as error:
                unread = [Unread(self._work.origin.member, error.code, str(error))]
        if not (found or unread):
            unread = [Unread("", NO_CODE.code, "it has functions, but no kernel")]
        self.obstacles = [unread_finding(path, one) for one in unread]

    def close(self) -> None:
        """Remove its temporary files."""
        self._scratch.cleanup()

    def placed(self, findings: list[Finding]) -> list[Finding]:
        """Give findings on the listing their function, address and source line."""
        origin, places, located = self._work.origin, self.listing.places, []
        for finding in findings:
            function, address = places[finding.line - 1]
            symbol = function.symbol or function.label if function else ""
            name = self.settings.assumptions.host.demangle([symbol])[symbol]
            place = BinaryPlace(origin.member, (str(origin.target),), name, symbol, address)
            located.append(replace(finding, binary=place))
        if not (located and os.path.exists(origin.debug_copy)):
            return located
        addresses = {line: at for line, (_, at) in enumerate(places, 1) if at is not None}
        return with_source_lines(located, origin.debug_copy, addresses)
