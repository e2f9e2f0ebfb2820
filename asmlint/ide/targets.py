"""Give a file a target, so that all the places that name one agree."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from asmlint.ide.view import View
from asmlint.isa import subtargets
from asmlint.isa.subtargets import SUBTARGETS, USUAL, Target
from asmlint.rules.findings import Edit
from asmlint.rules.locations import span_in
from asmlint.syntax.source import Source
from asmlint.syntax.unit import named_target

EVERY = (*USUAL, *(name for name in (*SUBTARGETS, *subtargets.ALIASES) if name not in USUAL))

_COMMENT = re.compile(r"\btarget\s*=\s*([\w:+-]*)", re.IGNORECASE)
_TRIPLE = re.compile(
    r"""\s*(?:\.amdgcn_target|\.amd_amdgpu_isa|amdhsa\.target\s*:)\s*["']?"""
    r"[\w-]*?(gfx[\w-]+((?::\w+[+-])*)(?:\+[\w-]+)*)",
    re.IGNORECASE,
)
_DIRECTIVE = re.compile(r"\s*\.amdgcn_target\b", re.IGNORECASE)


class TargetError(Exception):
    """The target cannot be changed from here. The message says where it can."""


def set_target(view: View, name: str) -> list[Edit]:
    """Change the comment, the directive and the metadata. With none of them, add a comment."""
    source = view.project.source(view.root) or view.source
    skipped = view.unit.skipped_lines if view.unit else set()
    wanted = subtargets.parse_target(name)
    for other in view.unit.included.values() if view.unit else ():
        if (named := named_target("\n".join(other.code))) and named.name != wanted.name:
            place = os.path.basename(other.path)
            raise TargetError(f"`.amdgcn_target` in {place} names {named}; change it there")
    edits = [
        Edit(span_in(source, line, *old.span(1)), name)
        for line, found, _ in source.remarks
        if line not in skipped and (old := _COMMENT.search(found.string, *found.span(1)))
    ]
    triples = list(_triples(source, skipped, name, wanted))
    if not (edits or any(_DIRECTIVE.match(source.code[one.span.line - 1]) for one in triples)):
        edits = [Edit(span_in(source, 1, 0, 0), f"; asmlint: target={name}{source.newline}")]
    return edits + triples


def _triples(source: Source, skipped: set[int], name: str, wanted: Target) -> Iterator[Edit]:
    for line, text in enumerate(source.code, 1):
        if line in skipped:
            continue
        if found := _TRIPLE.match(text):
            features = re.findall(r":(\w+)([+-])", found[2]) if name == wanted.name else ()
            kept = (
                f":{one}{sign}" for one, sign in features if name in subtargets.WITH.get(one, ())
            )
            yield Edit(span_in(source, line, *found.span(1)), name + "".join(kept))
        elif _DIRECTIVE.match(text):
            raise TargetError(f"line {line} has an `.amdgcn_target` directive; change it there")
