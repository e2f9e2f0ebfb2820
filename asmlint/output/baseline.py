"""Baselines: the findings that a project has accepted, so that only new ones fail it."""

from __future__ import annotations

import json
import reprlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from asmlint.isa.spellings import MAY_NAME_A_PLACE
from asmlint.lint.moved import pair_off
from asmlint.output.identity import identities, said
from asmlint.rules.coverage.reading import OTHER_LANGUAGE
from asmlint.rules.findings import SEVERITIES, Finding
from asmlint.rules.waitcnt.registers import OVERWRITE, READ

FORMAT, VERSION = "asmlint-baseline", 1


class BaselineEntry(NamedTuple):
    """One accepted finding. The last three fields are those of its `Identity`."""

    code: str
    severity: str
    text: str
    other: str
    context: str


class BaselineMatch(NamedTuple):
    """A file's findings, held against its entries."""

    new: list[Finding]
    known: list[Finding]
    gone: list[BaselineEntry]


def entries_for(text: str, findings: Sequence[Finding]) -> list[BaselineEntry]:
    """Return the entry that would accept each of a text's findings."""
    return [
        BaselineEntry(finding.code, finding.severity, *identity[1:])
        for finding, identity in zip(findings, identities(text, findings), strict=True)
    ]


def sort_out(
    text: str, findings: Sequence[Finding], accepted: Sequence[BaselineEntry]
) -> BaselineMatch:
    """Let each entry accept one finding that is no graver. Those still in place go first."""
    if not accepted:
        return BaselineMatch(list(findings), [], [])
    new, left = dict(enumerate(entries_for(text, findings))), list(accepted)
    keys: tuple[Callable[[BaselineEntry], object], ...] = (
        lambda entry: entry,
        lambda entry: (entry.code, entry.text, entry.other),
        lambda entry: (entry.code, entry.text, entry.context),
    )
    if any(finding.binary for finding in findings):
        keys += (lambda entry: (entry.code, *map(_without_addresses, (entry.text, entry.other))),)
    # A doubt takes the entry of a fault that it suspects only if no finding of that fault wants it.
    for by_suspicion, key in product((False, True), keys):
        offers: dict[object, list[BaselineEntry]] = defaultdict(list)
        for entry in sorted(left, key=_gravity):
            offers[key(entry)].append(entry)
        for number, wanted in list(new.items()):
            codes = findings[number].suspected if by_suspicion else [wanted.code]
            alike = (
                one for code in codes for one in offers.get(key(wanted._replace(code=code)), ())
            )
            if taken := next((one for one in alike if _gravity(one) >= _gravity(wanted)), None):
                offers[key(taken)].remove(taken)
                del new[number]
        left = [entry for alike in offers.values() for entry in alike]
    moved = pair_off({n: _left_behind(findings[n], wanted, left) for n, wanted in new.items()})
    new = {number: wanted for number, wanted in new.items() if number not in moved}
    left = [left[place] for place in sorted({*range(len(left))} - {*moved.values()})]
    known = [finding for number, finding in enumerate(findings) if number not in new]
    return BaselineMatch([findings[number] for number in new], known, left)


def _left_behind(finding: Finding, wanted: BaselineEntry, left: list[BaselineEntry]) -> list[int]:
    """Return which entries are for another line at which a finding could have been reported."""
    texts = set(map(said, finding.elsewhere if left else ()))
    return [
        place
        for place, entry in enumerate(left if texts else ())
        if entry.code == wanted.code and entry.text in texts and _gravity(entry) >= _gravity(wanted)
    ]


def _without_addresses(statement: str) -> str:
    """Leave out what changes in a disassembly when code moves: labels, and distances to them."""
    return statement.rpartition(" ")[0] if MAY_NAME_A_PLACE.match(statement) else statement


def _gravity(entry: BaselineEntry) -> int:
    if entry.code in (READ.code, OVERWRITE.code):  # older baselines have some warnings as hints
        return max(SEVERITIES.index(entry.severity), SEVERITIES.index("warning"))
    # Whether a skipped file is a hint or a warning depends only on how it was named.
    return 0 if entry.code == OTHER_LANGUAGE.code else SEVERITIES.index(entry.severity)


def parse(text: str) -> dict[str, list[BaselineEntry]]:
    """Return a baseline's entries by path, or raise ValueError."""
    try:
        data = json.loads(text)
    except ValueError as error:
        merging = "; it has merge conflicts" if "\n<<<<<<<" in text else ""
        raise ValueError(f"it is not valid JSON ({error}){merging}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError("it is not an asmlint baseline")
    if (version := data.get("version")) != VERSION:
        raise ValueError(
            f"its format has version {reprlib.repr(version)}, and this asmlint reads version "
            f"{VERSION}; upgrade asmlint"
        )
    try:
        files = {
            path: [BaselineEntry(**one) for one in found] for path, found in data["files"].items()
        }
    except (AttributeError, KeyError, TypeError):
        raise ValueError(
            f"each entry under `files` needs {', '.join(BaselineEntry._fields)}"
        ) from None
    for path, entry in ((path, entry) for path, found in files.items() for entry in found):
        if entry.severity not in SEVERITIES or set(map(type, entry)) != {str}:
            raise ValueError(f"an entry of {path} is damaged: {reprlib.repr(entry._asdict())}")
    return files


def render(files: Mapping[str, Sequence[BaselineEntry]]) -> str:
    """Write one entry to a line, in an order that does not change when code moves."""
    blocks = [
        f"    {json.dumps(path)}: [\n"
        + ",\n".join(f"      {json.dumps(entry._asdict())}" for entry in sorted(entries))
        + "\n    ]"
        for path, entries in sorted(files.items())
        if entries
    ]
    head = f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "files": {{\n'
    return head + ",\n".join(blocks) + ("\n" if blocks else "") + "  }\n}\n"
