"""Guess which constants pad a buffer's rows. `checking.py` says whether a guess is right."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from asmlint.analysis.lds.buffers import buffers
from asmlint.analysis.lds.cures.advice import Cure
from asmlint.analysis.lds.cures.layouts import RowPadding
from asmlint.analysis.lds.cures.search import cures
from asmlint.analysis.occupancy import LDS_FIELD, declared_lds, lds_seen
from asmlint.fixes.applying import apply_edits
from asmlint.ide.cures.checking import only_moves_bytes
from asmlint.ide.view import View
from asmlint.isa.registers import EXEC, members
from asmlint.lint.session import LintSession
from asmlint.program.definitions import LAUNCH, definitions_of
from asmlint.program.kernels import Kernel
from asmlint.rules.findings import Edit, Finding
from asmlint.rules.lds.banks import BANK_CONFLICT
from asmlint.syntax.lexer import NAME, split_line

_ELEMENT_BYTES = (16, 8, 4, 2, 1)  # a constant may count elements; the least change comes first
_MOST_TRIALS = 30
_NUMBER = re.compile(r"(?<![\w.$\\:\[])(?:0[xX][0-9a-fA-F]+|[1-9]\d*|0)(?![\w.$])")
_PADDING = re.compile(r"[^,=]*pad", re.IGNORECASE)  # the line that sets such a symbol
_SIZE = re.compile(rf"{LDS_FIELD}\b[:\s]*(0[xX][0-9a-fA-F]+|[1-9]\d*)\s*(?:[,}}]|$)")


class ConstantCure(NamedTuple):
    """Edits that pad a buffer."""

    title: str
    edits: list[Edit]


class _Literal(NamedTuple):
    line: int
    found: re.Match[str]
    group: int = 0

    @property
    def value(self) -> int:
        return int(self.found[self.group], 0)

    def changed_to(self, view: View, value: int) -> Edit:
        text = hex(value) if "x" in self.found[self.group].lower() else str(value)
        return Edit(view.span(self.line, *self.found.span(self.group)), text)


def constant_cure(
    view: View, line: int, before: list[Finding], read: Callable[[str], LintSession]
) -> ConstantCure | None:
    """Return the padding for the conflict on a line, if new constants are all that it takes."""
    here = {*view.indices(line), *view.brought_in(line)}
    kernels = view.context.program.kernels if view.context and view.root == view.source.path else ()
    for kernel in (one for one in kernels if not here.isdisjoint(one.indices)):
        assert view.context
        lds = view.context.lds(kernel)
        for buffer in (one for one in buffers(kernel, lds) if here.intersection(one.instructions)):
            for cure in cures(buffer, kernel, lds):
                if isinstance(cure.layout, RowPadding) and cure.fits and not cure.caveats:
                    trials = _guesses(view, kernel, buffer.instructions, cure, cure.layout)
                    tried = (_tried(view, kernel, cure, edits, before, read) for edits in trials)
                    return next(filter(None, islice(tried, _MOST_TRIALS)), None)
    return None


def _guesses(
    view: View, kernel: Kernel, accesses: list[int], cure: Cure, padding: RowPadding
) -> Iterator[list[Edit]]:
    """Try a symbol for the padding, the row's length wherever it stands, and any other symbol."""
    code = kernel.code
    indices = _address_arithmetic(kernel, accesses)
    lines = sorted(
        {code.origins[i].line for i in indices if code.origins[i].source is code.unit.focus}
    )
    used = {name for i in (*indices, *accesses) for name, _ in code.ops[i].statement.uses}
    in_code, in_symbols = _literals(view, lines), _literals(view, _defining(view, used))
    offsets = list(dict.fromkeys(_new_offsets(view, kernel, cure)))
    units = [n for n in _ELEMENT_BYTES if not (padding.pitch % n or padding.pad % n)]

    def raising(literals: Iterable[_Literal]) -> Iterator[list[Edit]]:
        for one, unit in product(literals, units):
            yield [one.changed_to(view, one.value + padding.pad // unit), *offsets]

    meant = [one for one in in_symbols if _PADDING.match(one.found.string)]
    yield from raising(meant)
    for unit in units:
        pitch, step = padding.pitch // unit, padding.pad // unit
        if rows := [one for one in (*in_symbols, *in_code) if one.value == pitch]:
            yield [one.changed_to(view, pitch + step) for one in rows] + offsets
    yield from raising(one for one in in_symbols if one not in meant)


def _address_arithmetic(kernel: Kernel, accesses: Iterable[int]) -> set[int]:
    chains, ops, found = definitions_of(kernel), kernel.code.ops, set[int]()
    work = [(index, ops[index].registers("addr")) for index in accesses]
    for index, sources in work:
        for writer in (w for cell in members(sources) for w in chains.reaching(index, cell)):
            if writer != LAUNCH and writer not in found:
                found.add(writer)
                work.append((writer, ops[writer].reads & ~EXEC))
    return found


def _defining(view: View, names: set[str]) -> list[int]:
    """Return the lines that set some symbols, or those that they are computed from."""
    assert view.unit
    lines = set()
    for name, _, origin in reversed(view.unit.assignments):
        if name in names and origin.source is view.unit.focus:
            lines.add(origin.line)
            names = names | set(NAME.findall(split_line(view.source.code[origin.line - 1]).text))
    return sorted(lines)


def _literals(view: View, lines: Iterable[int]) -> list[_Literal]:
    return [
        _Literal(line, found)
        for line in lines
        for parts in [split_line(view.source.code[line - 1])]
        for found in _NUMBER.finditer(parts.text, parts.rest)
    ]


def _new_offsets(view: View, kernel: Kernel, cure: Cure) -> Iterator[Edit]:
    """Rewrite the immediates that are plain numbers. Others must follow from a symbol."""
    for index, (_, new) in cure.offsets.items():
        origin = kernel.code.origins[index]
        own = origin.source is kernel.code.unit.focus
        text = split_line(view.source.code[origin.line - 1]).text if own else ""
        for name, value in re.findall(r"(\w+):(\d+)", new):
            if found := re.search(rf"\b{name}:(0x[0-9a-fA-F]+|[1-9]\d*)(?=\s*$|\s+\w)", text):
                yield _Literal(origin.line, found, 1).changed_to(view, int(value))


def _tried(
    view: View,
    kernel: Kernel,
    cure: Cure,
    edits: list[Edit],
    before: list[Finding],
    read: Callable[[str], LintSession],
) -> ConstantCure | None:
    assert view.context and isinstance(cure.layout, RowPadding)
    if len({edit.span for edit in edits}) < len(edits):  # a macro's line would need two values
        return None
    session = read(apply_edits(view.source.text, edits))
    if not (session.context and only_moves_bytes(view.context, kernel, session.context)):
        return None
    twin = session.context.program.kernels[view.context.program.kernels.index(kernel)]
    needed, declared = lds_seen(session.context.lds(twin)), declared_lds(twin)
    if declared is not None and declared < needed:
        if not cure.room.new_declared(needed):  # the launch gives it
            return None
        edits = edits + [one.changed_to(view, needed) for one in _sizes(view, kernel, declared)]
        session = read(apply_edits(view.source.text, edits))
    after = session.finish()
    if _other_codes(after) - _other_codes(before) or _extra_cycles(after) >= _extra_cycles(before):
        return None
    pitch, (waves, fewer) = cure.layout.pitch, cure.room.waves(needed)
    title = f"pad each row of {pitch} bytes to {pitch + cure.layout.pad}, in {needed} bytes of LDS"
    return ConstantCure(title + f" ({fewer} waves on a SIMD, not {waves})" * (fewer < waves), edits)


def _sizes(view: View, kernel: Kernel, declared: int) -> Iterator[_Literal]:
    """Yield the size of LDS in a kernel's descriptor, and at its place in the metadata."""
    unit = kernel.code.unit
    field, metadata = (
        unit.descriptor_lines.get((kernel.name, LDS_FIELD)),
        unit.metadata.get(kernel.name),
    )
    lines = [field.line] if field and field.source is unit.focus else []
    if metadata and metadata.block and metadata.block[0].source is unit.focus:
        opening, body = metadata.block
        sizes = [opening.line + n for n, text in enumerate(body, 1) if f".{LDS_FIELD}" in text]
        lines += sizes[metadata.position :][:1]
    for line in lines:
        found = _SIZE.search(split_line(view.source.code[line - 1]).text)
        if found and int(found[1], 0) == declared:
            yield _Literal(line, found, 1)


def _other_codes(findings: Iterable[Finding]) -> Counter[str]:
    return Counter(one.code for one in findings if one.code != BANK_CONFLICT.code)


def _extra_cycles(findings: Iterable[Finding]) -> int:
    costs = (one.data.get("extra_cycles") for one in findings if one.code == BANK_CONFLICT.code)
    return sum(cost for cost in costs if isinstance(cost, int))
