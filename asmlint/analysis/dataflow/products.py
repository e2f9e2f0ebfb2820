"""Which multiplies give halves of one product."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from asmlint.program.definitions import Definitions
from asmlint.syntax.values import Register


def factors(chains: Definitions, index: int) -> Hashable:
    """Return something that is equal for two multiplies of the same values."""
    operands = (chains.ops[index].operands.get(name) for name in ("src0", "src1"))
    values = (
        (one.first, chains.reaching(index, one.first)) if isinstance(one, Register) else one
        for one in operands
    )
    return frozenset(Counter(values).items())
