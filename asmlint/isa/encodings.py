"""What is needed of the binary encodings to get past a word that LLVM cannot decode."""

from __future__ import annotations

from typing import NamedTuple

from asmlint.isa.subtargets import GFX125, Subtarget

LONGEST_INSTRUCTION = 20  # bytes: an image instruction with its addresses apart, on gfx10
S_NOP = bytes.fromhex("000080bf")
S_CODE_END = bytes.fromhex("00009fbf")

_LITERAL = frozenset((255,))
_EXTRA_WORD = _LITERAL | {233, 234, 249, 250}  # DPP8, DPP8 with `fi`, SDWA and DPP16


class EncodingFormat(NamedTuple):
    """Instructions whose first word starts with some bits."""

    name: str
    generations: range
    prefix: str
    size: int
    # The source fields, as (first bit, width), and the values in one that add a word.
    sources: tuple[tuple[int, int], ...] = ()
    extending: frozenset[int] = _LITERAL


_ALL, _GFX9, _FROM_GFX10 = range(9, 99), range(9, 10), range(10, 99)
_BEFORE_GFX12, _FROM_GFX11, _FROM_GFX12 = range(9, 12), range(11, 99), range(12, 99)
_THREE_SOURCES = (32, 9), (41, 9), (50, 9)

# From the chapter "Microcode Formats" of each ISA guide. The first row that fits counts.
FORMATS = (
    EncodingFormat("VOP1, VOP2, VOPC", _ALL, "0", 4, ((0, 9),), _EXTRA_WORD),
    EncodingFormat("SOP1", _ALL, "101111101", 4, ((0, 8),)),
    EncodingFormat("SOPC", _ALL, "101111110", 4, ((0, 8), (8, 8))),
    EncodingFormat("SOPK, SOPP", _ALL, "1011", 4),
    EncodingFormat("SOP2", _ALL, "10", 4, ((0, 8), (8, 8))),
    EncodingFormat("SMEM, EXP", _GFX9, "11000", 8),
    EncodingFormat("VOP3, VOP3P", _GFX9, "110100", 8),
    EncodingFormat("VOP3P", _FROM_GFX10, "11001100", 8, _THREE_SOURCES, _EXTRA_WORD),
    EncodingFormat("VOP3", _FROM_GFX10, "110101", 8, _THREE_SOURCES, _EXTRA_WORD),
    EncodingFormat("SMEM", _FROM_GFX10, "111101", 8),
    EncodingFormat("EXP", _FROM_GFX10, "111110", 8),
    EncodingFormat("VOPD", _FROM_GFX11, "110010", 8, ((0, 9), (32, 9))),
    EncodingFormat("VINTERP", _FROM_GFX11, "11001101", 8),
    EncodingFormat("DS", _ALL, "110110", 8),
    EncodingFormat("FLAT", _BEFORE_GFX12, "110111", 8),
    EncodingFormat("MUBUF", _BEFORE_GFX12, "111000", 8),
    EncodingFormat("MTBUF", _BEFORE_GFX12, "111010", 8),
    EncodingFormat("MIMG", _BEFORE_GFX12, "111100", 8),
    EncodingFormat("VBUFFER", _FROM_GFX12, "110001", 12),
    EncodingFormat("VIMAGE", _FROM_GFX12, "110100", 12),
    EncodingFormat("VSAMPLE", _FROM_GFX12, "111001", 12),
    EncodingFormat("VFLAT, VGLOBAL, VSCRATCH", _FROM_GFX12, "111011", 12),
    EncodingFormat("VOPD3", _FROM_GFX12, "11001111", 12),
)


def instruction_size(subtarget: Subtarget, code: bytes) -> int:
    """Return the bytes of the instruction that some code starts with, by its format alone."""
    bits = int.from_bytes(code[:8], "little")
    first_word = f"{bits & 0xFFFFFFFF:032b}"
    for row in FORMATS:
        if subtarget.generation in row.generations and first_word.startswith(row.prefix):
            values = {bits >> first & (1 << width) - 1 for first, width in row.sources}
            return row.size + (4 if values & row.extending else 0)
    return 4


class Respelling(NamedTuple):
    """Bits that the hardware ignores, which AMD's assembler leaves zero and LLVM insists on.

    Each field is (first bit, width, value), counted from the start of the instruction.
    """

    name: str
    targets: tuple[str, ...]
    size: int
    when: tuple[tuple[int, int, int], ...]
    fields: tuple[tuple[int, int, int], ...]


_UNUSED_SCALE_SOURCE = 50, 9, 0x100
# The evidence for each: AITER's gfx1250 code objects have the one spelling, and llvm-mc 22 gives
# the other for the same operands. The CDNA5 guide gives these fields no meaning here.
RESPELLINGS = (
    Respelling(
        "tensor_load_to_lds and tensor_store_from_lds",
        GFX125,
        12,
        when=((26, 6, 0b110100), (15, 7, 0xC4 >> 1)),
        fields=((0, 3, 1), (22, 4, 1), (56, 8, 0x7C)),
    ),
    Respelling("v_wmma_scale", GFX125, 16, ((16, 16, 0xCC35),), (_UNUSED_SCALE_SOURCE,)),
    Respelling("v_wmma_scale16", GFX125, 16, ((16, 16, 0xCC3A),), (_UNUSED_SCALE_SOURCE,)),
    Respelling(
        "the op_sel_hi bits of a scaled v_wmma_f32_32x16x128_f4",
        GFX125,
        16,
        when=((24, 8, 0xCC), (20, 4, 3), (80, 16, 0xCC88)),
        fields=((78, 1, 1), (123, 2, 3)),
    ),
    Respelling(
        "the op_sel_hi bits of v_wmma_f32_32x16x128_f4",
        GFX125,
        8,
        when=((16, 16, 0xCC88),),
        fields=((14, 1, 1), (59, 2, 3)),
    ),
)


def respelt(subtarget: Subtarget, code: bytes) -> bytes:
    """Return some code with its first instruction as LLVM encodes it."""
    for row in RESPELLINGS:
        if subtarget.name in row.targets and len(code) >= row.size:
            bits = int.from_bytes(code[: row.size], "little")
            if all(bits >> first & (1 << width) - 1 == value for first, width, value in row.when):
                for first, width, value in row.fields:
                    bits = bits & ~((1 << width) - 1 << first) | value << first
                code = bits.to_bytes(row.size, "little") + code[row.size :]
    return code
