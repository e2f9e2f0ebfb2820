"""Tell other languages that come in `.s` and `.asm` files from AMDGPU assembly."""

import re

from asmlint.syntax.source import Source

_SP3 = re.compile(r"^[ \t]*(?:shader[ \t]+\w+|var[ \t]+\w+[ \t]*=)", re.MULTILINE)
_OURS = re.compile(
    r"\.amd(?:gcn|hsa|gpu)|asmlint:|\b(?:[sv]|ds|buffer|global|flat|scratch)_\w+[ \t]+[-|\\\[]*"
    r"(?:[vsa](?:\d|\[)|vcc|exec|m0|\d|\w+cnt)|\bs_(?:endpgm|barrier|c?branch)",
    re.IGNORECASE,
)
# Mnemonics elsewhere are short and have no underscore.
_THEIRS = re.compile(r"^[ \t]*[A-Za-z][A-Za-z0-9.]*(?:[ \t]+[^=: \t\r\n]|[ \t]*\r?$)", re.MULTILINE)
_SIGNS = re.compile(
    r"%[re][a-d]x|%[re][sb]p|\b[re][a-d]x\b|\.intel_syntax|\b(?:ret[ql]?|blr)\b|\bbx\s+lr", re.I
)


def other_language(source: Source) -> str | None:
    """Return what a file seems to be written in, unless that is AMDGPU assembly."""
    if not (_OURS.search(source.text) and "var" not in source.text and "shader" not in source.text):
        code = "\n".join(source.code)
        if len(_SP3.findall(code)) > 1 or re.search(r"(?m)^[ \t]*shader[ \t]+\w+[ \t]*\r?$", code):
            return "SP3, AMD's other shader language"
        calls = ".include" in code or ".macro" in code
        if not _OURS.search(source.text) and (
            _SIGNS.search(code) or (not calls and len(_THEIRS.findall(code)) > 2)
        ):
            return "assembly for another architecture"
    return None
