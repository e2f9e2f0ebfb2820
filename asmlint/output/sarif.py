"""Findings as a SARIF 2.1.0 log with one run."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from asmlint.fixes.editing import merge_edits
from asmlint.lint.registry import RULES
from asmlint.output import markdown, text, witnesses
from asmlint.output.fingerprints import fingerprints
from asmlint.output.paths import ROOT_VARIABLES, from_root
from asmlint.output.places import presented
from asmlint.rules.findings import Finding, Fix, Related, Span, Witness
from asmlint.rules.rule import Rule
from asmlint.rules.wording import printable

if TYPE_CHECKING:
    from asmlint.output.formats import Checked, Failure

_Object = dict[str, object]
_Uri = Callable[[str], str]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}
_RULE_INDEX = {code: index for index, code in enumerate(RULES)}
# What a viewer could take for a link or an escape. A plain `v[4:7]` is neither.
_AMBIGUOUS = re.compile(r"\]\(|\\[\\\[\]]")


def opening() -> str:
    """Return the log as far as its first result."""
    driver: _Object = {"name": "asmlint", "rules": [*map(_rule, RULES.values())]}
    with suppress(PackageNotFoundError):  # when run from a checkout
        driver["version"] = version("asmlint")
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": []}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}).removesuffix("]}]}")


def part(checked: Checked) -> str:
    """Return results, one to a line."""
    uri = cache(_uri)
    prints = fingerprints(checked, uri)
    return ",".join(
        "\n" + json.dumps(_result(finding, fingerprint, uri))
        for finding, fingerprint in zip(map(presented, checked.findings), prints, strict=True)
    )


def closing(failures: Sequence[Failure], started: bool) -> str:
    """End the log, and say whether everything was checked."""
    invocation = {
        "executionSuccessful": not failures,
        "toolExecutionNotifications": [*map(_notification, failures)],
    }
    return ("\n" if started else "") + f'], "invocations": {json.dumps([invocation])}}}]}}\n'


def _uri(path: str) -> str:
    name = from_root(path, *ROOT_VARIABLES)
    return Path(name).as_uri() if os.path.isabs(name) else quote(os.fsencode(name))


def _literal(words: str) -> str:
    """Keep a viewer from finding placeholders or links in some text."""
    if _AMBIGUOUS.search(words):
        words = re.sub(r"[\\\[\]]", r"\\\g<0>", words)
    return _without_placeholders(words)


def _without_placeholders(words: str) -> str:
    return words.replace("{", "{{").replace("}", "}}")


def _message(words: str) -> _Object:
    return {"text": _literal(printable(words))}


def _rule(rule: Rule) -> _Object:
    return {
        "id": rule.code,
        "shortDescription": _message(f"{rule.summary}."),
        "fullDescription": _message(rule.why),
        "help": {
            "text": _literal(text.rule_page(rule)),
            "markdown": _without_placeholders(markdown.rule_page(rule, 2)),
        },
        "properties": {"tags": [rule.code.partition("/")[0]]},
    }


def _region(span: Span) -> _Object:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }


def _location(span: Span, uri: _Uri) -> _Object:
    place = {"artifactLocation": {"uri": uri(span.path)}, "region": _region(span)}
    return {"physicalLocation": place}


def _result(finding: Finding, fingerprint: str, uri: _Uri) -> _Object:
    result: _Object = {
        "ruleId": finding.code,
        "ruleIndex": _RULE_INDEX[finding.code],
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [_location(finding.span, uri)],
        # GitHub code scanning reads only the second, which has the form HASH:OCCURRENCE.
        "partialFingerprints": {
            "asmlint/v1": fingerprint,
            "primaryLocationLineHash": f"{fingerprint[:16]}:1",
        },
    }
    if finding.related:
        result["relatedLocations"] = [
            {"id": number, **_location(one.span, uri), "message": _message(one.message)}
            for number, one in enumerate(finding.related, 1)
        ]
    if finding.witness:
        result["codeFlows"] = [_code_flow(finding, finding.witness, uri)]
    if finding.fix:
        result["fixes"] = [_fix(finding.fix, uri)]
    return result


def _code_flow(finding: Finding, witness: Witness, uri: _Uri) -> _Object:
    steps = *witnesses.steps(witness), Related(finding.span, finding.message)
    locations = [
        {"location": {**_location(one.span, uri), "message": _message(one.message)}}
        for one in steps
    ]
    flow: _Object = {"threadFlows": [{"id": f"wave {witness.wave}", "locations": locations}]}
    if launch := witnesses.launch(witness, most=None):
        flow["message"] = _message(f"it happens {launch}")
    return flow


def _fix(fix: Fix, uri: _Uri) -> _Object:
    by_file: dict[str, list[_Object]] = {}
    for edit in merge_edits(list(fix.edits)):
        replacement: _Object = {"deletedRegion": _region(edit.span)}
        if edit.text:
            replacement["insertedContent"] = {"text": edit.text}
        by_file.setdefault(uri(edit.span.path), []).append(replacement)
    return {
        "description": _message(fix.title if fix.safe else f"unsafe: {fix.title}"),
        "artifactChanges": [
            {"artifactLocation": {"uri": name}, "replacements": replacements}
            for name, replacements in by_file.items()
        ],
        "properties": {"safe": fix.safe},
    }


def _notification(failure: Failure) -> _Object:
    found: _Object = {"level": "error", "message": _message(failure.message)}
    if failure.path:
        found["locations"] = [
            {"physicalLocation": {"artifactLocation": {"uri": _uri(failure.path)}}}
        ]
    return found
