"""Tell other languages that come in `.s` and `.asm` files from AMDGPU assembly."""

import re

from asmlint.isa import instructions
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.source import Source

SUFFIXES = (".s", ".asm", ".amdgcn")  # of the files that are taken for kernels
# Of what has to be compiled first, with how to get something that can be checked.
_BUILD = "build it, with -gline-tables-only for its lines, and check the library or object"
_SOURCE_LANGUAGES = {
    (".hip", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".hpp", ".c", ".cl"): ("source code", _BUILD),
    (".py",): (
        "Python",
        "run it, and check the assembly that it writes, or for Triton the folder ~/.triton/cache",
    ),
    (".ll", ".llir", ".bc"): ("LLVM IR", "compile it with llc, and check the assembly"),
    (".mlir", ".ttir", ".ttgir"): ("MLIR", "compile it, and check the assembly or code object"),
}
SOURCE_SUFFIXES = tuple(suffix for suffixes in _SOURCE_LANGUAGES for suffix in suffixes)
SP3 = "SP3, AMD's other shader language"

_OURS = re.compile(
    r"\.amd(?:gcn|hsa|gpu)|asmlint:|\b(?:[sv]|ds|buffer|global|flat|scratch)_\w+[ \t]+[-|\\\[]*"
    r"(?:[vsa](?:\d|\[)|vcc|exec|m0|\d|\w+cnt)|\bs_(?:endpgm|barrier|c?branch)"
    r"|\bexp(?:ort)?[ \t]+(?:mrt|pos|param|prim|null|dual_src)",
    re.IGNORECASE,
)
# Few files need these, so they are compiled where they are used.
_SP3 = r"(?m)^[ \t]*(?:shader[ \t]+\w+|var[ \t]+\w+[ \t]*=)"
_LABELS = r"(?m)^(?:[ \t]*[\w.$@]+:)+"
_MNEMONIC = r"(?m)^[ \t]*([A-Za-z]+_\w+)"
_STATEMENT = r"(?m)^[ \t]*([A-Za-z][\w.]*)(?:[ \t]+[^=: \t\n].*|[ \t]*$)"
_DEFINED = r"(?i)(?:\.macro|#[ \t]*define)[ \t]+([\w.]+)"
_MACRO_BODY = r"(?is)\.macro\b.*?(?:\.endm|\Z)"
_THEIR_DIRECTIVE = r"(?m)^[ \t]*\.(?:intel_syntax|target[ \t]+sm_\d)"
_SIGNS = r"(?i)%[re][a-d]x|%[re][sb]p|\b[re][a-d]x\b|^\s*(?:ret[ql]?|blr|bx\s+lr)\b"


def needs_compiling(path: str) -> str | None:
    """If a file's name says that it is a compiler's input, say so, and what to check instead."""
    for suffixes, (language, way) in _SOURCE_LANGUAGES.items():
        if path.lower().endswith(suffixes):
            return f"it is {language}, not assembly; {way}"
    return None


def other_language(source: Source) -> str | None:
    """Return what a file seems to be written in, unless that is AMDGPU assembly."""
    ours = _OURS.search(source.text)
    if ours and "var" not in source.text and "shader" not in source.text:
        return None
    code = "\n".join(source.code)
    if len(re.findall(_SP3, code)) > 1 or re.search(r"(?m)^[ \t]*shader[ \t]+\w+[ \t]*\r?$", code):
        return SP3
    return None if ours or not _is_foreign(source) else "assembly for another architecture"


def _is_foreign(source: Source) -> bool:
    code = re.sub(_LABELS, "", "\n".join(map(strip_comment, source.code)))
    if any(instructions.subtargets_with(word.lower()) for word in set(re.findall(_MNEMONIC, code))):
        return False
    macros = set(re.findall(_DEFINED, source.text))
    if re.search(_THEIR_DIRECTIVE, code) or any(
        found[1] not in macros and re.search(_SIGNS, found[0])
        for found in re.finditer(_STATEMENT, code)
    ):
        return True
    # Mnemonics elsewhere have no underscore. Neither need the macros of an included file.
    words = re.findall(_STATEMENT, re.sub(_MACRO_BODY, "", code))
    return ".include" not in code and sum("_" not in w and w not in macros for w in words) > 2
