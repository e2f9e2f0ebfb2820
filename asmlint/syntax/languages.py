"""Tell other languages that come in `.s` and `.asm` files from AMDGPU assembly."""

import re

from asmlint.isa import instructions
from asmlint.syntax.source import Source, strip_comment

SUFFIXES = (".s", ".asm", ".amdgcn")  # of the files that are taken for kernels

_SP3 = re.compile(r"^[ \t]*(?:shader[ \t]+\w+|var[ \t]+\w+[ \t]*=)", re.MULTILINE)
_OURS = re.compile(
    r"\.amd(?:gcn|hsa|gpu)|asmlint:|\b(?:[sv]|ds|buffer|global|flat|scratch)_\w+[ \t]+[-|\\\[]*"
    r"(?:[vsa](?:\d|\[)|vcc|exec|m0|\d|\w+cnt)|\bs_(?:endpgm|barrier|c?branch)",
    re.IGNORECASE,
)
_LABELS = re.compile(r"^(?:[ \t]*[\w.$@]+:)+", re.MULTILINE)
_MNEMONIC = re.compile(r"^[ \t]*([A-Za-z]+_\w+)", re.MULTILINE)
_STATEMENT = re.compile(r"^[ \t]*([A-Za-z][\w.]*)(?:[ \t]+[^=: \t\n].*|[ \t]*$)", re.MULTILINE)
_DEFINED = re.compile(r"(?:\.macro|#[ \t]*define)[ \t]+([\w.]+)", re.IGNORECASE)
_MACRO_BODY = re.compile(r"\.macro\b.*?(?:\.endm|\Z)", re.IGNORECASE | re.DOTALL)
_THEIR_DIRECTIVE = re.compile(r"^[ \t]*\.(?:intel_syntax|target[ \t]+sm_\d)", re.MULTILINE)
_SIGNS = re.compile(
    r"%[re][a-d]x|%[re][sb]p|\b[re][a-d]x\b|^\s*(?:ret[ql]?|blr|bx\s+lr)\b", re.IGNORECASE
)


def other_language(source: Source) -> str | None:
    """Return what a file seems to be written in, unless that is AMDGPU assembly."""
    ours = _OURS.search(source.text)
    if ours and "var" not in source.text and "shader" not in source.text:
        return None
    code = "\n".join(source.code)
    if len(_SP3.findall(code)) > 1 or re.search(r"(?m)^[ \t]*shader[ \t]+\w+[ \t]*\r?$", code):
        return "SP3, AMD's other shader language"
    return None if ours or not _is_foreign(source) else "assembly for another architecture"


def _is_foreign(source: Source) -> bool:
    code = _LABELS.sub("", "\n".join(map(strip_comment, source.code)))
    if any(instructions.processors_with(word.lower()) for word in set(_MNEMONIC.findall(code))):
        return False
    macros = set(_DEFINED.findall(source.text))
    if _THEIR_DIRECTIVE.search(code) or any(
        found[1] not in macros and _SIGNS.search(found[0]) for found in _STATEMENT.finditer(code)
    ):
        return True
    # Mnemonics elsewhere have no underscore. Neither need the macros of an included file.
    words = _STATEMENT.findall(_MACRO_BODY.sub("", code))
    return ".include" not in code and sum("_" not in w and w not in macros for w in words) > 2
