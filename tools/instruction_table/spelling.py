"""Assembly text: lines taken apart, register names, and sample spellings of every modifier."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

SUFFIXES = ("_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa")
VCC = ("vcc", "vcc_lo")


def modifier_name(word: str) -> str:
    """Return `offset` for `offset:4`."""
    return word.partition(":")[0]


def _words(text: str) -> list[str]:
    return text.split()


DPP_CONTROLS = _words("""
    quad_perm:[0,1,2,3] row_shl:1 row_shr:1 row_ror:1 wave_shl:1 wave_shr:1 wave_rol:1 wave_ror:1
    row_mirror row_half_mirror row_bcast:15 row_newbcast:1 row_share:1 row_xmask:1
    dpp8:[0,1,2,3,4,5,6,7]
""")
VECTOR_MODIFIERS = _words("""
    clamp mul:2 div:2 op_sel:[0,0] op_sel_hi:[0,0] op_sel_hi:[1,1,1] neg_lo:[0,0] neg_hi:[0,0]
    neg:[0,0,0] cbsz:0 abid:0 blgp:0 byte_sel:0 bitop3:1 scale_sel:0 index_key:0 high wait_exp:0
    matrix_a_fmt:MATRIX_FMT_FP8 matrix_b_fmt:MATRIX_FMT_FP8 matrix_a_reuse matrix_b_reuse
    matrix_a_scale:0 matrix_b_scale:0 matrix_a_scale_fmt:0 matrix_b_scale_fmt:0
    row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1
    dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD
""")
RETURN_MODIFIERS = ["glc", "sc0", "th:TH_ATOMIC_RETURN"]
MEMORY_MODIFIERS = RETURN_MODIFIERS + _words("""
    offset:4 offset0:1 offset1:1 gds offen idxen lds tfe format:1 slc dlc scc sc1 nt nv
    th:TH_LOAD_NT th:TH_STORE_NT th:TH_ATOMIC_NT scope:SCOPE_SE scale_offset
    dmask:0x1 dim:SQ_RSRC_IMG_1D unorm da r128 a16 lwe d16
    done compr vm row_en wait_vdst:0 wait_va_vdst:0 wait_vm_vsrc:0
""")
_MODIFIER_NAMES = {modifier_name(w) for w in DPP_CONTROLS + VECTOR_MODIFIERS + MEMORY_MODIFIERS}
_WORD = re.compile(r"(?:\[[^\[\]]*(?:\[[^\]]*\][^\[\]]*)*\]|\([^)]*\)|[^\s,])+|,")
_REGISTER = re.compile(r"([VAS])GPR(\d+)(_LO16|_HI16)?")


@dataclass(frozen=True)
class Line:
    """An instruction. Half of a dual instruction has the other half in `before` or `after`."""

    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]
    before: str = ""
    after: str = ""

    @classmethod
    def parse(cls, text: str) -> Line:
        """Take apart what LLVM's printer wrote."""
        mnemonic, *words = _WORD.findall(re.sub(r"/\*.*?\*/", "", text))
        operands: list[str] = []
        modifiers = []
        for previous, word in zip([",", *words], words, strict=False):
            register = word == "a16" and previous == ","  # also the name of a modifier
            if modifier_name(word) in _MODIFIER_NAMES and not register:
                modifiers.append(word)
            elif previous.endswith(")") and word != ",":  # vmcnt(0) expcnt(0) is one operand
                operands[-1] += " " + word
            elif word != ",":
                operands.append(word)
        return cls(mnemonic, tuple(operands), tuple(modifiers))

    def __str__(self) -> str:
        operands, modifiers = ", ".join(self.operands), " ".join(self.modifiers)
        return f"{self.before}{self.mnemonic} {operands} {modifiers}{self.after}"

    def with_operand(self, position: int, text: str) -> Line:
        """Return the line with one operand changed."""
        operands = (*self.operands[:position], text, *self.operands[position + 1 :])
        return Line(self.mnemonic, operands, self.modifiers, self.before, self.after)

    def without(self, name: str) -> Line:
        """Return the line without the named modifier."""
        kept = tuple(word for word in self.modifiers if modifier_name(word) != name)
        return replace(self, modifiers=kept)

    def insertions(self, word: str) -> list[Line]:
        """Return the line with a modifier at each position, since their order matters."""
        old = self.modifiers
        return [
            Line(
                self.mnemonic, self.operands, (*old[:at], word, *old[at:]), self.before, self.after
            )
            for at in range(len(old), -1, -1)
        ]


def strip_suffix(mnemonic: str) -> str:
    """Return a mnemonic without its encoding suffix."""
    return mnemonic.removesuffix(next((s for s in SUFFIXES if mnemonic.endswith(s)), ""))


def register_name(file: str, first: int, width: int) -> str:
    """Return LLVM's name for a register of the file v, a or s, such as VGPR0_VGPR1."""
    return "_".join(f"{file.upper()}GPR{number}" for number in range(first, first + width))


def register_text(name: str) -> str:
    """Return the assembly spelling of a register that LLVM calls `name`."""
    parts = _REGISTER.findall(name)
    if not parts:
        return name.lower().removeprefix("sgpr_").partition("_gfx")[0]
    file, first, half = parts[0]
    if len(parts) > 1:
        return f"{file.lower()}[{first}:{parts[-1][1]}]"
    return f"{file.lower()}{first}" + {"": "", "_LO16": ".l", "_HI16": ".h"}[half]
