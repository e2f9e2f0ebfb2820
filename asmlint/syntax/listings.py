"""What llvm-objdump prints around instructions.

The address and words after an instruction are a comment, and are not trusted: people edit
listings, so sizes and branch targets are worked out from the instructions themselves.
"""

import re

from asmlint.syntax.builder import Builder
from asmlint.syntax.source import Origin

_BANNER = re.compile(r".*:\s+file format \S+\s*|Disassembly of section \S+:\s*|\s*\.\.\.\s*")
_SYMBOL = re.compile(r"\s*(?:[0-9a-fA-F]+\s+)?<([^>]+)>:")


def strip_decoration(builder: Builder, text: str, origin: Origin) -> str:
    """Return what is left of a line after a banner or a `<symbol>:`, which becomes a label."""
    if _BANNER.fullmatch(text):
        return ""
    if found := _SYMBOL.match(text):
        builder.label(found[1], origin)
        builder.unit.functions.add(found[1])
        return text[found.end() :]
    return text
