"""Options come in layers: an editor's settings, a file, its overrides, and then flags."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

Layer = Mapping[str, Any]  # keywords of `Linter`, with `extend_select` and those of RUN_KEYS
RUN_KEYS = ("baseline", "fail_on")


def stacked(*layers: Layer) -> dict[str, Any]:
    """Return the options that some layers amount to, the lowest being first."""
    result: dict[str, Any] = {}
    for layer in layers:
        if "select" in layer:  # a new selection starts afresh
            result.pop("ignore", None)
            result.pop("extend_select", None)
        for key, value in layer.items():
            result[key] = (
                _COMBINE[key](result[key], value) if key in result and key in _COMBINE else value
            )
    return result


def _with_symbols(lower: Any, upper: Any) -> Any:
    """Lay one table over every set below. A list of sets replaces a list below it."""
    if isinstance(upper, Mapping):
        return {**lower, **upper} if isinstance(lower, Mapping) else [{**s, **upper} for s in lower]
    return [{**lower, **one} for one in upper] if isinstance(lower, Mapping) else upper


_COMBINE: dict[str, Any] = {
    "ignore": lambda lower, upper: [*lower, *upper],
    "extend_select": lambda lower, upper: [*lower, *upper],
    "include_dirs": lambda lower, upper: [*upper, *lower],
    "severities": lambda lower, upper: {**lower, **upper},
    # The last name that fits a kernel decides, so the upper layer's go last.
    "workgroup_sizes": lambda lower, upper: {k: lower[k] for k in lower if k not in upper} | upper,
    "defines": _with_symbols,
}
