"""Find mnemonic aliases.

LLVM compiles its aliases into string comparisons, so they cannot be listed, only tested. The
candidates are all mnemonics of all processors, and the spellings below.
"""

from __future__ import annotations

import functools
import re

from .archives import match_entries
from .bridge import Assembler
from .spelling import strip_suffix

_RESPELLINGS = ((r"^(v_s?mfmac?_.*x\d+)_", r"\1"),)
_OTHERS = """
""".split()


@functools.cache
def candidates() -> list[str]:
    """Return every name that may be a mnemonic on some processor."""
    names = {entry.mnemonic for entry in match_entries()}
    for pattern, replacement in _RESPELLINGS:
        names |= {re.sub(pattern, replacement, name) for name in names}
    return sorted(names.union(_OTHERS))


def find_aliases(assembler: Assembler) -> dict[str, str]:
    """Map each alias on this processor to the mnemonic that it stands for."""
    resolved = {name: assembler.resolve_alias(name) for name in candidates()}
    return {name: target for name, target in resolved.items() if target != strip_suffix(name)}
