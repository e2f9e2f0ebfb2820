"""A report as one HTML page, from the files in `templates/`.

The page has no script, and its policy lets it load nothing. Jinja escapes every value in it.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.analysis.timing.cycles import Cycles
from asmlint.isa.lds import WARNING_WAYS
from asmlint.report import charts, resources, words
from asmlint.report.data import AccessReport, KernelReport, Report
from asmlint.report.listing import ListingRows
from asmlint.rules.wording import counted, printable

if TYPE_CHECKING:
    from jinja2 import Environment

_Group = list[AccessReport]
_HEAT_STEPS = (2, WARNING_WAYS, 2 * WARNING_WAYS)  # the ways at which the colour changes


def render(report: Report) -> str:
    """Return the page."""
    style = (files("asmlint.report") / "templates" / "report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    page = _environment().get_template("page.html")
    return page.render(report=report, listing=ListingRows(report), style=style, style_hash=digest)


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("asmlint.report"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        counted=counted,
        lane_ranges=lane_ranges,
        heat=lambda ways: f"heat{sum(ways >= step for step in _HEAT_STEPS)}",
        split_at_backquotes=re.compile("`([^`]+)`").split,
        access_groups=_access_groups,
    )
    environment.globals.update(
        words=words,
        resources=resources,
        charts=charts,
        zip=zip,
        HEAT_STEPS=_HEAT_STEPS,
        CAUSES=Cycles._fields,
        COLOURS=dict(zip(words.CAUSES, Cycles._fields, strict=True)),
    )
    return environment


def _access_groups(kernel: KernelReport) -> tuple[list[_Group], list[_Group]]:
    """Group the accesses that share a heat map, or the reason why they have none.

    The groups that are known to have no conflict come apart from the rest, and second.
    """
    groups: dict[tuple[int | str, bool], _Group] = defaultdict(list)
    for access in kernel.accesses:
        key = access.note if access.map is None else access.map
        groups[key, bool(access.unpriced)].append(access)
    notable: list[_Group] = []
    clean: list[_Group] = []
    for group in groups.values():
        (notable if group[0].extra_bank_cycles or group[0].unpriced else clean).append(group)
    return notable, clean
