"""Wait states on gfx9 between instructions other than matrix ones."""

from asmlint.isa.hazards.rows import (
    AGREED,
    LLVM_ONLY,
    MANUAL_ONLY,
    Grade,
    Hazard,
    Instr,
    Mitigation,
)
from asmlint.isa.registers import EXEC, HWREGS, M0, SCALAR, VCC, VECTOR, VGPRS
from asmlint.isa.subtargets import (
    ALL_CDNA,
    CDNA1,
    CDNA2,
    CDNA3,
    CDNA4,
    FROM_CDNA2,
    FROM_CDNA3,
    RDNA1,
    VEGA,
)

ERROR, WARNING, PEDANTIC = Grade.ERROR, Grade.WARNING, Grade.PEDANTIC
GFX9, BEFORE_CDNA3 = VEGA + ALL_CDNA, VEGA + CDNA1 + CDNA2

WRITES_VGPR = Instr("valu", "writes", VGPRS)
WRITES_SCALAR = Instr("valu", "writes", SCALAR)
WRITES_VCC = Instr("valu", "writes", VCC)
IMPLIES_VCC = Instr("valu !vop3|v_readlane_b32|v_readfirstlane_b32", "writes", VCC)
WRITES_EXEC = Instr("valu", "writes", EXEC)
WRITES_M0 = Instr("salu", "writes", M0)
DOT = Instr("dot", "writes", VECTOR)
TRANS = Instr("trans", "writes", VECTOR)
PARTIAL = Instr("partial_write", "writes", VECTOR)
# The guides ask for a wait state only where the result's bits are moved. LLVM pads these too.
UNMOVED = Instr("packed_result|lowest_part", "writes", VECTOR)
WIDE_STORE = Instr("wide_store !sgpr_offset", "vdata")
WIDE_STORE_WITH_OFFSET = Instr("wide_store sgpr_offset", "vdata")
SETREG = Instr("salu", "writes", HWREGS)

CARRY_IN = "v_addc_co_u32|v_subb_co_u32|v_subbrev_co_u32"
TAKES_MASK = f"v_cndmask_b32|{CARRY_IN}"
KEEPS = "keeps_dst|keeps_half"
LANE_SELECT = "v_readlane_b32|v_writelane_b32"
SWAP = "v_permlane16_swap_b32|v_permlane32_swap_b32"

_AS_DATA = "the ISA guide, LLVM 22 and rocRoller agree; several tuned kernels ignore it"
_OTHER_NAME = (
    "the ISA guide asks for it where VCC is implied, then named; LLVM does not, and leaves no gap "
    "after a ballot"
)
_DMA_AS_VALU = "LLVM 22 takes LDS DMA for a VALU instruction"
_STORE_FIX = "llvm-project#197267, after a failure measured on gfx950"

# fmt: off
ROWS: tuple[Hazard, ...] = (
    Hazard("dot-result", FROM_CDNA2, DOT, Instr("dot", "src0 src1"), 3, ERROR, AGREED,
           same_opcode=True),
    Hazard("dot-result", FROM_CDNA2, DOT, Instr("valu|vmem|ds !mfma", "reads"), 3, ERROR, AGREED,
           same_opcode=False),
    Hazard("dot-result", FROM_CDNA2, DOT, Instr("valu|vmem|ds !mfma", "writes"), 3, ERROR, AGREED,
           same_opcode=False),
    Hazard("dot-result", FROM_CDNA2, DOT, Instr("mfma", "reads"), 3, WARNING, MANUAL_ONLY),

    Hazard("dpp-source", GFX9, WRITES_VGPR, Instr("dpp", "src0"), 2, ERROR,
           "all sources agree, and a gap of 1 failed on gfx950 (ROCm/aiter#4806)"),
    Hazard("dpp-source", GFX9, Instr("valu|vmem|ds", "writes", VGPRS), Instr("dpp", "reads"), 2,
           PEDANTIC, "LLVM 22 counts every source and every writer; Mesa checks only src0"),
    Hazard("dpp-source", GFX9, Instr("valu|vmem|ds", "writes", VGPRS), Instr("dpp", "vdst"), 2,
           PEDANTIC, "LLVM 22 counts the destination as a source; Mesa does not"),

    Hazard("exec-write", GFX9, WRITES_EXEC, Instr("dpp"), 5, ERROR, AGREED),
    Hazard("exec-write", FROM_CDNA3, WRITES_EXEC, Instr(f"{LANE_SELECT}|v_readfirstlane_b32"), 4,
           ERROR, AGREED),
    Hazard("exec-write", CDNA4, Instr("vector_compare", "writes", EXEC), Instr(SWAP), 4, ERROR,
           AGREED),
    Hazard("exec-write", GFX9, WRITES_EXEC, Instr("valu reads_execz"), 5, WARNING, MANUAL_ONLY),
    Hazard("exec-write", GFX9, WRITES_EXEC, Instr("vmem", "reads"), 5, PEDANTIC,
           "LLVM 22 takes the implicit EXEC for an SGPR operand"),

    Hazard("sgpr-to-memory", GFX9, WRITES_SCALAR, Instr("vmem", "reads", ~EXEC), 5, ERROR,
           AGREED, mitigation=Mitigation.SCALAR_STALL),
    Hazard("sgpr-to-memory", GFX9, WRITES_EXEC, Instr("vmem", "saddr soffset"), 5, ERROR,
           AGREED, mitigation=Mitigation.SCALAR_STALL),

    Hazard("lane-access", GFX9, WRITES_SCALAR, Instr(LANE_SELECT, "src1"), 4, ERROR, AGREED),
    Hazard("lane-access", FROM_CDNA3, WRITES_VGPR, Instr("v_readlane_b32", "src0"), 1, ERROR,
           AGREED),
    Hazard("lane-access", FROM_CDNA3, WRITES_VGPR, Instr("v_readfirstlane_b32", "src0"), 1, WARNING,
           LLVM_ONLY),
    Hazard("lane-access", CDNA4, WRITES_VGPR, Instr(SWAP, "reads"), 2, WARNING,
           "the ISA guide and LLVM 22 agree; several tuned kernels leave a gap of 1"),

    Hazard("sgpr-to-valu", GFX9, WRITES_VCC, Instr("v_div_fmas_f32|v_div_fmas_f64", "reads"), 4,
           ERROR, AGREED),
    Hazard("sgpr-to-valu", FROM_CDNA3, WRITES_SCALAR,
           Instr(f"valu !{TAKES_MASK}", "src0 src1 src2"), 2, WARNING, _AS_DATA),
    Hazard("sgpr-to-valu", FROM_CDNA3, WRITES_SCALAR, Instr(TAKES_MASK, "src0 src1"), 2, WARNING,
           _AS_DATA),
    Hazard("sgpr-to-valu", BEFORE_CDNA3, IMPLIES_VCC,
           Instr(f"valu !{TAKES_MASK}", "src0 src1 src2"), 1, WARNING, _OTHER_NAME),
    Hazard("sgpr-to-valu", BEFORE_CDNA3, IMPLIES_VCC, Instr(TAKES_MASK, "src0 src1"), 1, WARNING,
           _OTHER_NAME),
    Hazard("sgpr-to-valu", GFX9, WRITES_VCC, Instr("valu reads_vccz"), 5, WARNING, MANUAL_ONLY),
    Hazard("sgpr-to-valu", FROM_CDNA3, WRITES_SCALAR, Instr("v_cndmask_b32", "src2"), 2, PEDANTIC,
           "LLVM 22 pads a mask; the ISA guide names only constants"),
    Hazard("sgpr-to-valu", FROM_CDNA3, WRITES_SCALAR, Instr(CARRY_IN, "src2"), 2, PEDANTIC,
           "LLVM 22 pads a carry-in; the ISA guide asks for none"),

    Hazard("trans-result", FROM_CDNA3, TRANS, Instr("valu !trans", "reads"), 1, ERROR,
           "the ISA guide and LLVM 22 agree, and it failed on gfx950 (iree-org/wave#1112)"),
    Hazard("trans-result", FROM_CDNA3, TRANS, Instr("valu keeps_dst !trans", "writes"), 1, ERROR,
           AGREED),
    Hazard("trans-result", FROM_CDNA3, TRANS, Instr("lds_dma", "reads"), 1, PEDANTIC, _DMA_AS_VALU),

    Hazard("partial-write", FROM_CDNA3, PARTIAL, Instr("valu", "reads"), 1, ERROR, AGREED),
    Hazard("partial-write", FROM_CDNA3, PARTIAL, Instr(f"valu {KEEPS}", "writes"), 1, ERROR,
           AGREED),
    Hazard("partial-write", FROM_CDNA3, PARTIAL, Instr(f"valu !{KEEPS}", "writes"), 1, WARNING,
           LLVM_ONLY),
    Hazard("partial-write", FROM_CDNA3, PARTIAL, Instr("lds_dma", "reads"), 1, PEDANTIC,
           _DMA_AS_VALU),
    Hazard("partial-write", FROM_CDNA3, UNMOVED, Instr("valu|lds_dma", "reads"), 1, PEDANTIC,
           LLVM_ONLY),
    Hazard("partial-write", FROM_CDNA3, UNMOVED, Instr("valu", "writes"), 1, PEDANTIC, LLVM_ONLY),

    Hazard("store-data", BEFORE_CDNA3, WIDE_STORE, Instr("valu", "writes"), 1, ERROR, AGREED),
    Hazard("store-data", FROM_CDNA3, WIDE_STORE, Instr("valu", "writes"), 2, ERROR, AGREED),
    Hazard("store-data", CDNA3, WIDE_STORE_WITH_OFFSET, Instr("valu", "writes"), 1, WARNING,
           _STORE_FIX),
    Hazard("store-data", CDNA4, WIDE_STORE_WITH_OFFSET, Instr("valu", "writes"), 1, ERROR,
           _STORE_FIX),
    Hazard("store-data", GFX9, WIDE_STORE, Instr("vmem|ds", "writes"), 1, PEDANTIC,
           "the ISA guide asks for it, but no load returns that soon"),

    Hazard("m0-write", GFX9, WRITES_M0, Instr("lds_dma !buffer_to_lds|global"), 1, ERROR, AGREED),
    Hazard("m0-write", BEFORE_CDNA3, WRITES_M0, Instr("lds_dma global"), 1, ERROR, AGREED),
    Hazard("m0-write", FROM_CDNA3, WRITES_M0, Instr("lds_dma global"), 1, WARNING,
           "the ISA guide and LLVM 22 agree, but AITER's kernels ignore it, and in AMD's thread "
           "traces vector memory idles for 4 cycles after a scalar instruction"),
    Hazard("m0-write", GFX9, WRITES_M0, Instr("buffer_to_lds"), 1, PEDANTIC,
           "LLVM 22 pads it; the ISA guide and Mesa name only the other forms of LDS DMA"),
    Hazard("m0-write", GFX9, WRITES_M0,
           Instr("ds_read_addtid_b32|ds_write_addtid_b32|gds|gws|s_sendmsg|s_sendmsghalt|"
                "s_ttracedata|s_movrels_b32|s_movrels_b64|s_movreld_b32|s_movreld_b64"),
           1, ERROR, AGREED),
    Hazard("m0-write", VEGA + CDNA1, WRITES_M0, Instr("vintrp|reads_lds_direct"), 1, ERROR, AGREED),

    Hazard("hardware-register", GFX9, SETREG, Instr("s_getreg_b32", "reads"), 2, ERROR, AGREED),
    Hazard("hardware-register", GFX9, SETREG, SETREG, 2, ERROR, AGREED),
    Hazard("hardware-register", GFX9, Instr("sets_trapsts"), Instr("s_rfe_b64|s_rfe_restore_b64"),
           1, ERROR, AGREED),
    Hazard("hardware-register", GFX9, Instr("s_setvskip"), Instr("gets_mode"), 2, WARNING,
           MANUAL_ONLY),
    Hazard("hardware-register", GFX9, Instr("sets_vskip"), Instr("valu|vmem|ds|exp"), 2, WARNING,
           MANUAL_ONLY),
)
# fmt: on

# With XNACK, a run of adjacent memory instructions of one kind may be replayed whole after a
# page fault. One wait state ends the run. The grade goes by the target's XNACK setting.
CLAUSES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(GFX9, ("smem", "vmem")),
    **dict.fromkeys(RDNA1, ("smem",)),
}
CLAUSE_GRADES = {True: WARNING, None: PEDANTIC}
CLAUSE_EVIDENCE = "LLVM 22 pads it unless XNACK is off"
