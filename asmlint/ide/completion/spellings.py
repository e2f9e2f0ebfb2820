"""The fixed words that can be typed: directives, mnemonics and modifiers."""

from __future__ import annotations

from functools import cache

from asmlint.ide.index import REPEATS
from asmlint.isa import instructions
from asmlint.isa.instructions import Form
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
    """Return the mnemonics of a processor, or of all if it is not known."""
    if subtarget and (known := instructions.mnemonics(subtarget)):
        return known
    return sorted(
        {name for one in instructions.subtargets() for name in instructions.mnemonics(one)}
    )


def forms(subtarget: str | None, mnemonic: str) -> tuple[Form, ...]:
    """Return an instruction's forms on a processor, or on all if it is not known."""
    known = instructions.subtargets()
    return tuple(
        dict.fromkeys(
            form
            for one in ([subtarget] if subtarget and subtarget in known else known)
            for form in instructions.forms(one, mnemonic.lower())
        )
    )
