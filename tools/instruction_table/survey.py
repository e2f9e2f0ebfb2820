"""Collect the forms of every instruction of one processor."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from . import overrides
from .aliases import find_aliases
from .archives import MatchEntry, match_entries
from .bridge import Assembler
from .model import Form, InstructionSet, Slot
from .opcodes import Catalog, Opcode
from .probe import Probe
from .samples import dual_halves, find_sample, force_long_dual, printed, refusal
from .spelling import strip_suffix

# The order in which the assembler tries encodings.
_ENCODINGS = ("", "e32", "vopd", "e64", "sdwa", "dpp", "dpp8", "e64_dpp", "e64_dpp8")
_SCALAR = frozenset({"s", "inline", "literal"})
_DUAL_PARTNER = "v_dual_mov_b32"

Named = tuple[str, Form]  # a mnemonic and one of its forms


def assemblers(library: Path, processor: str) -> list[Assembler]:
    """Return the default assembler, then one for each mode that changes the instruction set."""
    modes = [""]
    if not processor.startswith("gfx9"):
        modes += [] if processor.startswith("gfx125") else ["+wavefrontsize64"]
    if processor.startswith(("gfx11", "gfx12")):
        modes += [f"{mode},{sign}real-true16".strip(",") for mode in modes for sign in "+-"]
    return [Assembler(library, processor, mode) for mode in modes]


def available(assembler: Assembler) -> list[MatchEntry]:
    """Return the match table entries whose predicates hold."""
    missing = ~assembler.predicates()
    return [entry for entry in match_entries() if not entry.predicates & missing]


def survey(library: Path, processor: str) -> tuple[InstructionSet, list[str]]:
    """Return a processor's instruction set, and the opcodes for which no sample was found."""
    catalog = Catalog(library)
    found: dict[str, list[Form]] = defaultdict(list)
    aliases: dict[str, str] = {}
    seen: set[int] = set()
    unreached: list[str] = []
    for assembler in assemblers(library, processor):
        spellings: dict[int, set[str]] = defaultdict(set)
        for entry in available(assembler):
            if entry.opcode not in seen:
                spellings[entry.opcode].add(strip_suffix(entry.mnemonic))
        seen.update(spellings)
        opcodes = [Opcode(catalog, assembler, number) for number in spellings]
        for mnemonic, form in _forms(opcodes, spellings, unreached):
            found[mnemonic].extend(overrides.apply(form))
        aliases = find_aliases(assembler) | aliases
    forms = {mnemonic: _arrange(forms) for mnemonic, forms in found.items()}
    aliases = {name: target for name, target in aliases.items() if target in forms}
    return InstructionSet(forms, aliases), unreached


def _forms(
    opcodes: list[Opcode], spellings: dict[int, set[str]], unreached: list[str]
) -> Iterator[Named]:
    images: dict[tuple[str, int, int], list[Opcode]] = defaultdict(list)
    duals = []
    for opcode in opcodes:
        names = spellings[opcode.number]
        if "mimg" in opcode.flags and "tensor_cnt" not in opcode.flags:
            extra_dwords = (len(_address_widths(opcode)) + 2) // 4
            images[min(names), opcode.descriptor.results, extra_dwords].append(opcode)
        elif "valu" in opcode.flags and "::" in printed(opcode):
            duals.append(opcode)
        elif line := find_sample(opcode, {opcode.number}):
            yield from _spell(Probe(opcode, line, {opcode.number}), names)
        elif reason := refusal(opcode):
            unreached.append(reason)
    for family in images.values():
        image_forms = list(_image_forms(family, spellings[family[0].number]))
        if not image_forms:
            unreached.append(f"{family[0].name}: {printed(family[0])}")
        yield from image_forms
    yield from _dual_forms(duals, unreached)


def _spell(probe: Probe, mnemonics: Iterable[str]) -> Iterator[Named]:
    for line, form in probe.forms():
        for mnemonic in mnemonics:
            if suffixes := probe.suffixes(line, mnemonic):
                yield mnemonic, replace(form, suffixes=suffixes)


def _address_widths(opcode: Opcode) -> list[int]:
    """Return the width of each register of an image instruction's address."""
    return [
        opcode.width(index)
        for index in range(opcode.descriptor.results, len(opcode.operands))
        if opcode.width(index) and opcode.operand_name(index) not in ("vdata", "srsrc", "ssamp")
    ]


def _image_forms(family: list[Opcode], mnemonics: set[str]) -> Iterator[Named]:
    """Make one form of the opcodes that differ only in the widths of data and address."""
    numbers = {opcode.number for opcode in family}
    data = tuple(sorted({opcode.width(0) for opcode in family}))
    address = tuple(sorted({sum(_address_widths(opcode)) for opcode in family}))
    for opcode in family:
        if line := find_sample(opcode, numbers):
            matched = Opcode(opcode.catalog, opcode.assembler, opcode.assembler.assemble(str(line)))
            listed = {"nsa"} if len(_address_widths(matched)) > 1 else set()
            for mnemonic, form in _spell(Probe(matched, line, numbers), mnemonics):
                slots = (
                    replace(
                        form.slots[0], name="vdata", widths=data if form.slots[0].widths else ()
                    ),
                    replace(form.slots[1], name="vaddr", widths=address),
                    *form.slots[2:],
                )
                yield mnemonic, replace(form, slots=slots, traits=form.traits | listed)
            return


def _dual_forms(opcodes: list[Opcode], unreached: list[str]) -> Iterator[Named]:
    """Describe each half beside a move, which adds no operand, literal or implicit register."""
    for opcode in opcodes:
        halves = dual_halves(opcode)
        for line, other in (halves, halves[::-1]):
            if other.mnemonic != _DUAL_PARTNER:
                continue
            if "vopd3" in opcode.flags:
                line = force_long_dual(line, other)
            if opcode.assembler.assemble(str(line)) != opcode.number:
                if error := opcode.assembler.last_error():
                    unreached.append(f"{opcode.name}: {line}: {error}")
                continue
            probe = Probe(opcode, line, {opcode.number})
            for _, form in probe.forms():
                yield line.mnemonic, replace(form, encoding="vopd", suffixes=frozenset({"bare"}))


def _merge(first: Form, second: Form) -> Form | None:
    """Join twin forms, such as those with and without 16-bit registers.

    The assembler gives a scalar source to whichever twin it tries first, so neither accepts
    everything alone.
    """
    empty: frozenset[str] = frozenset()

    def outline(form: Form) -> Form:
        slots = (
            Slot(
                slot.name,
                slot.accepts - _SCALAR,
                slot.reads,
                slot.writes,
                slot.widths,
                0,
                slot.optional,
            )
            for slot in form.slots
        )
        return replace(form, slots=tuple(slots), modifiers=empty, suffixes=empty, values=empty)

    if outline(first) != outline(second):
        return None
    slots = (
        replace(
            one,
            accepts=one.accepts | other.accepts,
            source_modifiers=one.source_modifiers | other.source_modifiers,
            specials=one.specials | other.specials,
        )
        for one, other in zip(first.slots, second.slots, strict=True)
    )
    return replace(
        first,
        slots=tuple(slots),
        modifiers=first.modifiers | second.modifiers,
        suffixes=first.suffixes | second.suffixes,
        values=first.values | second.values,
    )


def rank(form: Form) -> tuple[bool, int, int, int]:
    """Sort key that puts first the form that the assembler prefers."""
    return not form.requires, _ENCODINGS.index(form.encoding), form.size, -len(form.slots)


def _arrange(forms: list[Form]) -> list[Form]:
    """Return the forms of one mnemonic without duplicates."""
    # LLVM sets these flags on only some encodings of an operation.
    shared = {trait for form in forms for trait in form.traits} & {"vopc", "trans", "dot"}
    distinct: list[Form] = []
    for form in forms:
        form = replace(form, traits=form.traits | shared)
        for at, earlier in enumerate(distinct):
            if merged := _merge(earlier, form):
                distinct[at] = merged
                break
        else:
            distinct.append(form)
    if {form.encoding for form in distinct} in ({"e32"}, {"e64"}):
        distinct = [replace(form, encoding="") for form in distinct]
    return distinct
