"""What LLVM's descriptors say about one opcode: operand roles, implicit registers, traits."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from . import overrides
from .archives import pseudo_opcodes
from .bridge import Assembler, Operand, RegisterClass

# LLVM's libraries number operand names and types but do not hold their spellings. Each entry
# here points to one operand, as OPCODE:index, and names all operands with the same number.
_NAMED_BY_EXAMPLE = {
    "vdst": "V_SAD_U8_vi:0 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:0"
    " V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:1",
    "sdst": "S_OR_B32_vi:0",
    "src0": "EXP_vi:1 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:2 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:5",
    "src1": "EXP_vi:2 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:3 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:6",
    "src2": "EXP_vi:3 V_DUAL_ADD_F32_e32_X_FMA_F32_e64_e96_gfx1250:11"
    " V_DUAL_FMAAK_F32_X_FMAC_F32_e32_gfx11:7 V_DUAL_FMA_F32_e64_X_ADD_F32_e32_e96_gfx1250:7"
    " V_DUAL_FMAC_F32_e32_X_FMAAK_F32_gfx11:4",
    "src3": "EXP_vi:4",
    "scale_src0": "V_WMMA_SCALE_F32_32X16X128_F4_w32_gfx1250:5",
    "scale_src1": "V_WMMA_SCALE_F32_32X16X128_F4_w32_gfx1250:6",
    "idx": "V_SMFMAC_I32_16X16X64_I8_gfx940:3",
    "old": "V_OR_B32_dpp_vi:1",
    "vdst_in": "DS_READ_I8_D16_vi:4",
    "vdata_in": "BUFFER_ATOMIC_OR_IDXEN_RTN_vi:1",
    "vdata": "IMAGE_LOAD_V1_V1:0",
    "vaddr": "IMAGE_LOAD_V1_V1:1",
    "vaddr0": "IMAGE_LOAD_V1_V1_gfx10:1",
    "vaddr1": "IMAGE_LOAD_V1_V2_gfx12:2",
    "vaddr2": "IMAGE_LOAD_V1_V3_gfx12:3",
    "vaddr3": "IMAGE_LOAD_V1_V4_gfx12:4",
    "srsrc": "IMAGE_LOAD_V1_V1:2 IMAGE_LOAD_V1_V1_gfx12:2",
    "ssamp": "IMAGE_SAMPLE_V1_V1:3 IMAGE_SAMPLE_V1_V1_gfx12:3",
    "saddr": "TENSOR_SAVE_gfx1250:0",
    "soffset": "S_ATC_PROBE_SGPR_vi:2",
    "sbase": "S_ATC_PROBE_IMM_vi:1",
    "sdata": "S_ATC_PROBE_IMM_vi:0",
    "offset": "DS_APPEND_vi:1",
    "addr": "DS_OR_B32_vi:0",
    "data0": "DS_OR_B32_vi:1",
    "data1": "DS_CMPST_B32_vi:2",
    "simm16": "S_NOP_vi:0",
    "imm": "V_MADAK_F16_vi:3 V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11:4",
    "dpp8": "V_NOP_dpp8_gfx10:0",
}
_BITS_BY_EXAMPLE = {
    16: "V_ADD_I16_vi:2 V_CVT_F32_BF16_e32_vi:1 V_MAX3_F16_vi:2 V_DOT2_F32_BF16_vi:2"
    " V_PK_ADD_F16_vi:2 V_PK_FMAC_F16_e32_vi:1 V_PK_ADD_I16_vi:2 V_ADD_U16_sdwa_gfx9:2"
    " V_CVT_PK_BF8_F16_gfx1250_fake16_e64_gfx1250:2 V_FMA_MIXHI_BF16_gfx1250:2"
    " V_FMA_MIX_F32_vi:2 V_DOT2_F32_BF16_dpp_gfx11:5 V_DOT2_F32_F16_dpp_gfx11:5 V_MADAK_F16_vi:3",
    64: "S_OR_B64_vi:1 V_ADD_F64_vi:2 S_CBRANCH_G_FORK_vi:0 V_ADD_F64_e64_dpp_gfx12:5"
    " V_FMAAK_F64_gfx1250:3 V_MFMA_F64_4X4X4F64_gfx90a_acd:3",
}
_PRESERVED = ("old", "vdst_in", "vdata_in")
_BRANCH_TARGET_TYPE = 4  # MCOI::OPERAND_PCREL

# Bit numbers in TSFlags (SIInstrFlags) and in MCInstrDesc's flags (MCID::Flag).
_TARGET_FLAGS = {
    "salu": (0,), "valu": (1,), "vopc": (9,), "vop3": (10,), "vop3p": (12,), "vintrp": (13, 29),
    "sdwa": (14,), "dpp": (15,), "trans": (16,), "mubuf": (17,), "mtbuf": (18,), "smem": (19,),
    "mimg": (20, 21, 22), "exp": (23,), "flat": (24,), "ds": (25,), "ldsdir": (28,),
    "vopd3": (30,), "vm_cnt": (32,), "exp_cnt": (33,), "lgkm_cnt": (34,), "tensor_cnt": (38,),
    "async_cnt": (41,), "global": (51,), "fp_atomic": (53,), "mai": (54,), "dot": (55,),
    "scratch": (56,), "atomic": (57, 58), "returns": (58,), "wmma": (59,), "gws": (62,),
    "swmmac": (63,),
}  # fmt: skip
_CALL, _BARRIER, _COMPARE, _MAY_LOAD, _MAY_STORE = 7, 8, 12, 19, 20
MEMORY = frozenset({"mubuf", "mtbuf", "mimg", "smem", "flat", "global", "scratch", "ds"})
_IMPLICIT = {
    "VCC": "vcc", "VCC_LO": "vcc", "EXEC": "exec", "EXEC_LO": "exec", "M0": "m0", "SCC": "scc",
    "MODE": "mode", "FLAT_SCR": "flat_scratch",
}  # fmt: skip


class Catalog:
    """The facts about opcodes that hold for every processor."""

    def __init__(self, library: Path) -> None:
        self._waves = [Assembler(library, "gfx1100", f"+wavefrontsize{n}") for n in (32, 64)]
        self.names = self._waves[0].opcode_names()
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.operand_names = {
            operand.name_id: name
            for name, examples in _NAMED_BY_EXAMPLE.items()
            for operand in self._examples(examples)
        }
        self.type_bits = {
            operand.type_id: bits
            for bits, examples in _BITS_BY_EXAMPLE.items()
            for operand in self._examples(examples)
        }

    def _examples(self, examples: str) -> list[Operand]:
        pairs = (example.split(":") for example in examples.split())
        return [self._waves[0].describe(self._numbers[n]).operands[int(i)] for n, i in pairs]

    def pseudo(self, opcode: int) -> int:
        """Return the code generator's twin of an encoded opcode, whose descriptor says more."""
        name = self.names[opcode]
        twins = [self.names[number] for number in pseudo_opcodes().get(opcode, [])]
        if not twins:  # LLVM's mapping has holes, and no DPP8 opcodes
            stem = re.sub(r"(_vi|_gfx\d+[a-z]?|_w32|_w64)+$", "", name).replace("_dpp8", "_dpp")
            stems = (stem, stem + "_e64", stem.replace("_e32_dpp", "_dpp"))
            twins = [twin for twin in stems if twin in self._numbers]
        twin = min(twins, key=len, default=name)
        # From gfx9 on, LDS instructions have twins that do not read m0.
        return self._numbers.get(twin + "_gfx9" if twin[:3] == "DS_" else "", self._numbers[twin])

    def is_lane_mask(self, opcode: int, index: int) -> bool:
        """Tell whether an operand's width follows the wave size."""
        classes = ((w, w.describe(opcode).operands[index].register_class) for w in self._waves)
        return len({wave.register_class(n).bits for wave, n in classes if n >= 0}) > 1


class Opcode:
    """One encoded opcode on one processor."""

    def __init__(self, catalog: Catalog, assembler: Assembler, number: int) -> None:
        self.catalog = catalog
        self.assembler = assembler
        self.number = number
        self.name = catalog.names[number]
        self.descriptor = assembler.describe(number)
        self.pseudo = assembler.describe(catalog.pseudo(number))
        self.operands = self.descriptor.operands

    def _twins(self, index: int) -> list[Operand]:
        """Return an operand as the encoded opcode and, if they line up, the pseudo describe it."""
        if len(self.pseudo.operands) == len(self.operands):
            return [self.operands[index], self.pseudo.operands[index]]
        return [self.operands[index]]

    def operand_name(self, index: int) -> str:
        """Return LLVM's name for an operand, or an empty string if it is of no interest."""
        names = self.catalog.operand_names
        return next((names[o.name_id] for o in self._twins(index) if o.name_id in names), "")

    def register_class(self, index: int) -> RegisterClass | None:
        """Return the class of an operand that may be a register."""
        number = self.operands[index].register_class
        return self.assembler.register_class(number) if number >= 0 else None

    def width(self, index: int) -> int:
        """Return an operand's width in dwords, 0 if it cannot be a register."""
        members = self.register_class(index)
        return (members.bits + 31) // 32 if members else 0

    def bits(self, index: int) -> int:
        """Return the size of an operand's value type."""
        known = self.catalog.type_bits.get(self.operands[index].type_id)
        members = self.register_class(index)
        return known or (16 if members and members.bits == 16 else 32)

    def tied_to(self, index: int) -> int:
        """Return the result that must be the same register as this operand, or -1."""
        return self.operands[index].tied_to

    def is_branch_target(self, index: int) -> bool:
        """Tell whether an operand is an offset from the program counter."""
        return self.operands[index].type_id == _BRANCH_TARGET_TYPE

    def only_preserves(self, index: int) -> bool:
        """Tell whether a tied input just carries over what the instruction leaves unwritten."""
        if self.tied_to(index) < 0 or "atomic" in self.flags:
            return False
        return self.operand_name(index) in _PRESERVED

    @functools.cached_property
    def flags(self) -> frozenset[str]:
        """The names of the TSFlags that are set."""
        bits = self.descriptor.target_flags | self.pseudo.target_flags
        return frozenset(n for n, at in _TARGET_FLAGS.items() if any(bits >> b & 1 for b in at))

    def _has(self, flag: int) -> bool:
        return bool(self.pseudo.flags >> flag & 1)

    @functools.cached_property
    def encoding(self) -> str:
        """The encoding, or an empty string outside the vector ALU."""
        if "valu" not in self.flags or self.flags & (MEMORY | {"ldsdir", "tensor_cnt"}):
            return ""
        if "sdwa" in self.flags:
            return "sdwa"
        names = {self.operand_name(index) for index in range(len(self.operands))}
        dpp = "dpp8" if "dpp8" in names else "dpp" if "dpp" in self.flags else ""
        if self.descriptor.size > (8 if dpp else 4) and self.flags & {"vop3", "vop3p"}:
            return "e64_" + dpp if dpp else "e64"
        return dpp or "e32"

    def traits(self) -> set[str]:
        """Return the traits that follow from the descriptors."""
        traits = set(self.flags)
        indices = range(len(self.operands))
        if traits & {"global", "scratch"}:
            traits.discard("flat")
        if traits & MEMORY:
            traits |= {"load"} if self._has(_MAY_LOAD) else set()
            traits |= {"store"} if self._has(_MAY_STORE) else set()
            if "valu" in traits:  # this is how LLVM marks a transfer between memory and LDS
                traits ^= {"valu", "lds_dma"}
        if "tensor_cnt" in traits:
            traits = traits - {"valu"} | {"lds_dma"}
        traits -= overrides.false_counters(traits)
        if "dpp" in self.encoding:
            traits.add("dpp")
        if "valu" in traits and self._has(_COMPARE):
            traits.add("vopc")
        if self._has(_CALL):
            traits.add("call")
        elif any(map(self.is_branch_target, indices)):
            traits |= {"branch"} if self._has(_BARRIER) else {"branch", "conditional"}
        ties = (o for o in (*self.operands, *self.pseudo.operands) if o.tied_to >= 0)
        preserves = any(self.catalog.operand_names.get(o.name_id) in _PRESERVED for o in ties)
        if preserves and not traits & {"dpp", "sdwa", "atomic"}:
            traits.add("keeps_dst")
        return traits | self._matrix_traits()

    def _matrix_traits(self) -> set[str]:
        names = {self.operand_name(index) for index in range(len(self.operands))}
        if "mai" not in self.flags or not {"vdst", "src1"} <= names:
            return {"xdl"} if self.pseudo.xdl and self.flags & {"wmma", "swmmac"} else set()
        if self.pseudo.dgemm:
            return {"mfma", "dgemm"}
        if self.pseudo.xdl or self.assembler.processor in overrides.WITHOUT_SGEMM:
            return {"mfma", "xdl", "smfmac"} if "idx" in names else {"mfma", "xdl"}
        return {"mfma", "sgemm"}

    def implicit(self) -> tuple[frozenset[str], frozenset[str]]:
        """Return the special registers that are read and written without being operands."""

        def spell(names: Iterable[str]) -> frozenset[str]:
            return frozenset(_IMPLICIT[name] for name in names if name in _IMPLICIT)

        return spell(self.pseudo.uses), spell(self.pseudo.defs)
