"""The fixed words that can be typed: directives, mnemonics and modifiers."""

from __future__ import annotations

import re
from functools import cache

from asmlint.ide.index import REPEATS
from asmlint.isa import duals, instructions
from asmlint.isa.abi import descriptors
from asmlint.isa.instructions import Form
from asmlint.isa.spellings import INTERNAL_ALIAS, ONLY_IN_TRUE16
from asmlint.isa.subtargets import SUBTARGETS, Subtarget
from asmlint.syntax import vocabulary
from asmlint.syntax.directives import blocks, conditions, one_line

DIRECTIVES = frozenset(
    (
        *one_line.HANDLERS,
        *vocabulary.INERT,
        *conditions.DIRECTIVES,
        *blocks.ENDS,
        *blocks.ENDS.values(),
        *REPEATS,
        *(".macro", ".endm", ".endmacro", ".exitm", ".purgem", ".endr", ".include", ".end"),
        *(".altmacro", ".noaltmacro", ".macros_on", ".macros_off"),
    )
)

# They are read, for the sake of old and new files, but llvm-mc 22 refuses them for HSA.
_REFUSED = re.compile(r"\.(?:end_)?(?:amd_|hsa|bundle_|amdgpu_(?:hsa_kernel|info)|prefalign|stabs)")
OFFERED_DIRECTIVES = sorted(name for name in DIRECTIVES if not _REFUSED.match(name))

# The modifiers that stand alone. The others take a colon and a value.
FLAGS = frozenset(
    (
        *("glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "scale_offset"),
        *("offen", "idxen", "lds", "gds", "tfe", "lwe", "a16", "d16", "da", "r128", "unorm"),
        *("clamp", "high", "compr", "done", "vm", "row_en", "row_mirror", "row_half_mirror"),
        *("matrix_a_reuse", "matrix_b_reuse"),
    )
)


@cache
def mnemonics(subtarget: str | None) -> list[str]:
    """Return the mnemonics that can start a line on a processor, or on any."""
    every = {name for one in _or_all(subtarget) for name in instructions.mnemonics(one)}
    every -= duals.NEVER_FIRST
    if known := SUBTARGETS.get(subtarget or ""):
        every -= frozenset() if known.wide_duals else duals.SECOND_ONLY
        every -= ONLY_IN_TRUE16 if known.generation >= 12 else frozenset()
    return sorted(name for name in every if not INTERNAL_ALIAS.search(name))


def hardware_registers(subtarget: str | None) -> list[str]:
    """Return the names that `hwreg(...)` takes."""
    return sorted({name for one in _or_all(subtarget) for name in instructions.names(one, "hwreg")})


def descriptor_fields(subtarget: Subtarget | None) -> list[str]:
    """Return the directives of a kernel descriptor."""
    return sorted(
        name
        for name in vocabulary.DESCRIPTOR_FIELDS
        if not subtarget or descriptors.has_field(subtarget, name.removeprefix(".amdhsa_"))
    )


def _or_all(subtarget: str | None) -> list[str]:
    known = instructions.subtargets()
    return [subtarget] if subtarget and subtarget in known else known


def forms(subtarget: str | None, mnemonic: str) -> tuple[Form, ...]:
    """Return an instruction's forms on a processor, or on all if it is not known."""
    every = (instructions.forms(one, mnemonic.lower()) for one in _or_all(subtarget))
    return tuple(dict.fromkeys(form for own in every for form in own))
