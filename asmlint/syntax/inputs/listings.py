"""What llvm-objdump prints around instructions.

The address and words after an instruction are a comment, and are not trusted: people edit
listings, so sizes and branch targets are worked out from the instructions themselves.
"""

import re
from collections.abc import Iterator

from asmlint.syntax.source import Source

_BANNER = re.compile(
    r".*:\s+file format \S+\s*|Disassembly of section \S+:\s*|\s*\.\.\.\s*"
    r"|\s*[0-9a-fA-F]+:\s+R_AMDGPU_\w+.*"
)
_TABLE = re.compile(
    r"(?:architecture|start address|Program Header|Dynamic Section|Sections|Contents of section .*"
    r"|(?:DYNAMIC )?(?:SYMBOL TABLE|RELOCATION RECORDS.*)):"
)
_DATA_SECTION = re.compile(
    r"Disassembly of section \.(?:(?:ro|t)?data|t?bss|note|comment|(?:sh)?strtab|symtab|rela?|got"
    r"|dyn(?:sym|str|amic)|hash|gnu\.hash|relro_padding|debug_\w+|eh_frame\w*|AMDGPU|llvm\w*"
    r"|(?:init|fini)_array|group|stack_sizes)[.:]"
)
_SYMBOL = re.compile(r"\s*(?:[0-9a-fA-F]+\s+)?<([^>]+)>:")


def without_data(lines: Iterator[tuple[Source, int, str]]) -> Iterator[tuple[Source, int, str]]:
    """Leave out a listing's tables, and its data sections apart from their kernel descriptors."""
    in_table = in_data = in_descriptor = False
    for line in lines:
        text = line[2]
        if text[:1] in "\t":  # an instruction, or an empty line
            in_table = False
        elif text.startswith("Disassembly of section"):
            in_table, in_data = False, bool(_DATA_SECTION.match(text))
        else:
            in_table = bool(_TABLE.match(text)) or (in_table and not _SYMBOL.match(text))
            in_descriptor |= text.startswith(".amdhsa_kernel")
        if in_descriptor or not (in_table or in_data):
            yield line
        in_descriptor = in_descriptor and not text.startswith(".end_amdhsa_kernel")


def is_banner(text: str) -> bool:
    """Say whether a line is a heading, a relocation or the `...` that stands for zeros."""
    return bool(_BANNER.fullmatch(text))
