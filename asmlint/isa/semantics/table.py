"""Look up what an instruction computes. A formula is parsed when it is first asked for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from asmlint.isa.semantics import conversions, floats, scalar, vector
from asmlint.isa.semantics.expressions import Builder, Expression
from asmlint.isa.semantics.rows import INPUTS, RESULTS, SOURCES, Row
from asmlint.isa.semantics.types import TYPES, Type, type_named
from asmlint.isa.subtargets import FROM_CDNA2, RDNA3, RDNA4, RDNA35

# The targets whose every instruction either has the semantics here, or has none.
EMULATED = frozenset(FROM_CDNA2 + RDNA3 + RDNA35 + RDNA4) - {"gfx9-4-generic"}
ROWS = (*scalar.ROWS, *vector.ROWS, *floats.ROWS, *conversions.ROWS)
# These take each source as an f32 or an f16. The number is the half that an f16 result goes to.
MIXED_PRECISION = {"v_fma_mix_f32": 0, "v_fma_mixlo_f16": 0, "v_fma_mixhi_f16": 1}
# These move a register whose number is raised by M0: the opcode of the move, and which operands.
RELATIVE_MOVES = {
    "v_movrels_b32": ("v_mov_b32", ("src0",)),
    "v_movreld_b32": ("v_mov_b32", ("vdst",)),
    "v_movrelsd_b32": ("v_mov_b32", ("src0", "vdst")),
    **{f"s_movrels_{size}": (f"s_mov_{size}", ("src0",)) for size in ("b32", "b64")},
    **{f"s_movreld_{size}": (f"s_mov_{size}", ("sdst",)) for size in ("b32", "b64")},
}


class Semantics(NamedTuple):
    """What one opcode computes on one target."""

    formula: str
    inputs: dict[str, Type]  # that it could read
    results: dict[str, Expression]  # by the names in `rows.RESULTS`
    packed: bool = False  # it does this twice, for a lower and an upper element


def opcodes_of(row: Row) -> Iterator[tuple[str, str]]:
    """Yield each opcode of a row, with the alternative that it was made from."""
    for pattern in row.opcodes.split():
        before, alternatives, after = [*re.split("[{}]", pattern), "", ""][:3]
        yield from ((before + one + after, one) for one in alternatives.split(","))


@cache
def _by_opcode() -> dict[str, list[tuple[Row, str]]]:
    found = defaultdict(list)
    for row in ROWS:
        for opcode, alternative in opcodes_of(row):
            found[opcode].append((row, alternative))
    return dict(found)


@cache
def semantics_of(opcode: str, target: str) -> Semantics | None:
    """Return what an opcode computes, by its gfx9 name, or None if no row has it.

    `v_cmpx` has the row of `v_cmp`, and a packed instruction that of its elements.
    """
    packed = opcode.startswith("v_pk_") and not opcode.startswith("v_pk_mov")
    name = opcode.replace("v_cmpx_", "v_cmp_").replace("v_pk_", "v_", packed)
    rows = [one for one in _by_opcode().get(name, ()) if target in (one[0].targets or (target,))]
    if not rows:
        return None
    row, alternative = max(rows, key=lambda one: bool(one[0].targets))
    return build(row.signature, row.formula, target, alternative)._replace(packed=packed)


def build(signature: str, formula: str, target: str, alternative: str = "") -> Semantics:
    """Parse a formula, in which `T` stands for the type that `alternative` names."""
    types = {name: type_named(name, target) for name in TYPES}
    if alternative:
        types["T"] = type_named(alternative, target)
    sources, _, result = signature.partition(" -> ")
    named = sources.split() if result else [sources] * len(SOURCES)
    inputs: dict[str, Type] = {name: types[one] for name, one in zip(SOURCES, named, strict=False)}
    own = {"a": inputs["a"], "d": types[result or sources], **types}
    inputs |= {name: own[one] for name, one in INPUTS.items()}
    builder = Builder(inputs, types)
    assigned = builder.assignments(formula)
    results = {n: builder.typed(assigned[n], own[RESULTS[n]]) for n in RESULTS if n in assigned}
    return Semantics(formula, inputs, results)
