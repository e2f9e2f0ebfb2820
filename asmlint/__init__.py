"""A linter for AMDGPU assembly.

`check` and `fix` work on text and touch no file:

    for finding in asmlint.check(text, target="gfx942"):
        print(finding.line, finding.code, finding.message)
    text = asmlint.fix(text, target="gfx942").text
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from asmlint.isa.targets import parse_target
from asmlint.rules import registry
from asmlint.rules.checker import Settings, check_text
from asmlint.rules.findings import Edit, Finding, Fix, Related, Severity, Span
from asmlint.rules.fixing import FixResult, apply_edits, fix_text
from asmlint.rules.rule import Rule
from asmlint.syntax.settings import parse_workgroup_size
from asmlint.syntax.unit import Assumptions, WorkgroupSize

__version__ = "0.1.0"
__all__ = [
    "RULES",
    "Edit",
    "Finding",
    "Fix",
    "FixResult",
    "Linter",
    "Related",
    "Rule",
    "Severity",
    "Span",
    "apply_edits",
    "check",
    "fix",
]

RULES: Mapping[str, Rule] = MappingProxyType(registry.RULES)


def _names(names: str | Iterable[str]) -> list[str]:
    return [name for name in (names.split(",") if isinstance(names, str) else names) if name]


def _size(size: int | str | Sequence[int] | None) -> WorkgroupSize | None:
    if size is None:
        return None
    return parse_workgroup_size(
        str(size) if isinstance(size, int | str) else ",".join(map(str, size))
    )


class Linter:
    """Options, validated once, for any number of texts.

    `target` and `workgroup_size` override what a text says; their `default_` twins apply where it
    says nothing. `select` and `ignore` take codes and families. A value that is not valid raises
    ValueError, and no text ever does.
    """

    def __init__(
        self,
        *,
        target: str | None = None,
        workgroup_size: int | str | Sequence[int] | None = None,
        select: str | Iterable[str] | None = None,
        ignore: str | Iterable[str] = (),
        pedantic: bool = False,
        default_target: str | None = None,
        default_workgroup_size: int | str | Sequence[int] | None = None,
    ) -> None:
        self._settings = Settings(
            registry.enabled_codes(None if select is None else _names(select), _names(ignore)),
            Assumptions(
                None if target is None else parse_target(target),
                _size(workgroup_size),
                None if default_target is None else parse_target(default_target),
                _size(default_workgroup_size),
            ),
            pedantic,
        )

    def check(self, text: str, path: str = "<input>") -> list[Finding]:
        """Return a text's findings, in order. `path` is the name that they carry."""
        return check_text(text, path, self._settings)

    def fix(self, text: str, path: str = "<input>", *, unsafe: bool = False) -> FixResult:
        """Apply the safe fixes, or all of them, until none is left."""
        return fix_text(text, path, self._settings, unsafe)


def check(
    text: str,
    *,
    path: str = "<input>",
    target: str | None = None,
    workgroup_size: int | str | Sequence[int] | None = None,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    pedantic: bool = False,
) -> list[Finding]:
    """Return a text's findings. The options are those of `Linter`."""
    return Linter(
        target=target,
        workgroup_size=workgroup_size,
        select=select,
        ignore=ignore,
        pedantic=pedantic,
    ).check(text, path)


def fix(
    text: str,
    *,
    path: str = "<input>",
    unsafe: bool = False,
    target: str | None = None,
    workgroup_size: int | str | Sequence[int] | None = None,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    pedantic: bool = False,
) -> FixResult:
    """Return a text with its fixes applied. The options are those of `Linter`."""
    return Linter(
        target=target,
        workgroup_size=workgroup_size,
        select=select,
        ignore=ignore,
        pedantic=pedantic,
    ).fix(text, path, unsafe=unsafe)
