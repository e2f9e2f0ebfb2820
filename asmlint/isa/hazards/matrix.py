"""Wait states around matrix instructions.

DGEMM is f64. From gfx942 on, SGEMM has f32 inputs and XDL is the rest; before it, all but
DGEMM is XDL. An SMFMAC's destination is also its SrcC (`src2`).
"""

from dataclasses import replace

from asmlint.isa.hazards.rows import AGREED, LLVM_ONLY, Grade, Hazard, Instr, Mitigation
from asmlint.isa.registers import AGPRS, EXEC, VECTOR, VGPRS
from asmlint.isa.subtargets import ALL_CDNA, CDNA1, CDNA2, CDNA3, CDNA4, FROM_CDNA2, FROM_CDNA3

ERROR, WARNING, PEDANTIC = Grade.ERROR, Grade.WARNING, Grade.PEDANTIC


def _passes_plus(extra: int) -> dict[int, int]:
    return {passes: passes + extra for passes in (2, 4, 8, 16)}


def _result(selector: str) -> Instr:
    return Instr(selector, "writes", VECTOR)


def _accumulator(selector: str) -> Instr:
    return Instr(selector, "src2", VECTOR)


FACTORS = Instr("mfma", "src0 src1 idx scale_src0 scale_src1", VECTOR)
VALU_READS = Instr("valu !mfma", "reads", VECTOR)
VALU_WRITES = Instr("valu !mfma", "writes", VECTOR)
MEMORY_READS = Instr("vmem|ds|exp", "reads", VECTOR)
LOAD_WRITES = Instr("vmem|ds", "writes", VECTOR)
ACC_READ, ACC_WRITE = "v_accvgpr_read_b32", "v_accvgpr_write_b32"

_LOAD_EVIDENCE = "LLVM 22 pads it; the ISA guide names only VALU writes, yet no kernel breaks it"
_XDL_950 = {2: 5, 4: 8, 8: 12, 16: 20}  # LLVM 22 accepts 19 for 20; llvm-project#222040 mends it

# fmt: off
# What must pass before a result is used by anything but an accumulation.
_RESULTS = (
    # targets       first    ALU reads        memory reads     overwrite
    (CDNA2 + CDNA3, "xdl",   _passes_plus(3), _passes_plus(3), _passes_plus(3)),
    (CDNA4,         "xdl",   _XDL_950,        _XDL_950,        _XDL_950),
    (FROM_CDNA3,    "sgemm", _passes_plus(2), _passes_plus(2), _passes_plus(2)),
    (CDNA2 + CDNA3, "dgemm", {4: 6, 8: 11},   {4: 9, 8: 18},   {4: 6, 8: 11}),
    (CDNA4,         "dgemm", {4: 6, 16: 19},  {4: 9, 16: 18},  {4: 6, 16: 11}),
)

# What must pass before a result is part, but not exactly the whole, of another's SrcC.
_OVERLAPS = tuple(
    Hazard("mfma-accumulator", targets, _result(first), _accumulator(second), waits, grade,
           evidence, overlap="partial")
    for targets, first, second, waits, grade, evidence in (
        (CDNA2,      "xdl",   "xdl",         _passes_plus(0),             ERROR, AGREED),
        (CDNA2,      "xdl",   "dgemm",       _passes_plus(1),             ERROR, AGREED),
        (CDNA3,      "xdl",   "mfma",        _passes_plus(1),             ERROR, AGREED),
        (CDNA4,      "xdl",   "xdl",         _passes_plus(2),             ERROR, AGREED),
        (CDNA4,      "xdl",   "sgemm|dgemm", {**_passes_plus(2), 2: 3},   ERROR, AGREED),
        (FROM_CDNA3, "sgemm", "sgemm|dgemm", _passes_plus(0),             ERROR, AGREED),
        (CDNA3,      "sgemm", "xdl",         _passes_plus(0),             WARNING,
         "the MI300 guide asks for it; LLVM 22 does not pad it"),
        (FROM_CDNA2, "dgemm", "sgemm|dgemm", {4: 4, 8: 9, 16: 17},        ERROR, AGREED),
    )
)

_FROM_CDNA2 = (
    *(
        row
        for targets, first, alu, memory, overwrite in _RESULTS
        for row in (
            Hazard("mfma-result-read", targets, _result(first), FACTORS, alu, ERROR, AGREED),
            Hazard("mfma-result-read", targets, _result(first), VALU_READS, alu, ERROR, AGREED,
                   mitigation=Mitigation.MATRIX_TIMING),
            Hazard("mfma-result-read", targets, _result(first), MEMORY_READS, memory, ERROR,
                   AGREED),
            Hazard("mfma-result-overwrite", targets, _result(first), VALU_WRITES, overwrite,
                   ERROR, AGREED, mitigation=Mitigation.MATRIX_TIMING),
            Hazard("mfma-result-overwrite", targets, _result(first), LOAD_WRITES, overwrite,
                   WARNING, _LOAD_EVIDENCE),
        )
    ),
    Hazard("mfma-result-overwrite", CDNA4, _result("dgemm"), VALU_WRITES, {16: 19}, WARNING,
           "the CDNA4 guide asks for 19; LLVM 22 pads to 11"),
    *_OVERLAPS,
    *(
        replace(row, overlap="exact", same_opcode=False, grade=WARNING,
                evidence="the ISA guide forwards a result only between like instructions, and "
                         "llvm-project#218363 treats it as an overlap; LLVM 22 does not pad it")
        for row in _OVERLAPS
    ),
    Hazard("mfma-accumulator", FROM_CDNA3, _result("xdl"), _accumulator("mfma"), {2: 2}, ERROR,
           AGREED, overlap="exact"),
    Hazard("mfma-accumulator", CDNA4, _result("sgemm"), _accumulator("mfma"), {2: 2}, ERROR,
           AGREED, overlap="exact"),
    Hazard("mfma-accumulator", CDNA3, _result("sgemm"), _accumulator("mfma"), {2: 2}, WARNING,
           "LLVM 22 pads it; the MI300 guide asks for none", overlap="exact"),
    Hazard("mfma-accumulator", FROM_CDNA2, _result("dgemm"), _accumulator("dgemm"), {4: 4}, ERROR,
           AGREED, overlap="exact", same_opcode=True),
    Hazard("mfma-input-overwrite", FROM_CDNA2, _accumulator("xdl"), VALU_WRITES,
           _passes_plus(-1), ERROR, AGREED),
    Hazard("mfma-input-overwrite", FROM_CDNA2, _accumulator("xdl"), LOAD_WRITES,
           _passes_plus(-1), WARNING, _LOAD_EVIDENCE),
    Hazard("mfma-input", FROM_CDNA2, _result("valu !mfma|dot"), Instr("mfma", "reads"), 2, ERROR,
           AGREED),
    Hazard("dgemm-neighbour", FROM_CDNA2, Instr("dgemm"), Instr("v_fma_f64|v_fmac_f64"), 2, WARNING,
           LLVM_ONLY),
    Hazard("dgemm-neighbour", CDNA2, _result("valu"), Instr("vmem|ds", "reads"), 2, WARNING,
           LLVM_ONLY, via="dgemm"),
)

# On gfx908 results are always AGPRs, which only matrix and accvgpr instructions can touch.
_READ_BACK = Instr(ACC_READ, "reads", AGPRS)
_REWRITE = Instr(ACC_WRITE, "writes", AGPRS)
_TWO_TOOLS = "LLVM 22 and rocRoller agree"
_LONGER = "LLVM 22 takes the passes of a longer, unrelated MFMA in between"

_CDNA1 = (
    Hazard("mfma-accumulator", CDNA1, _result("mfma"), _accumulator("mfma"), 2, ERROR, _TWO_TOOLS,
           overlap="partial"),
    Hazard("mfma-result-read", CDNA1, _result("mfma"), FACTORS, 4, ERROR, _TWO_TOOLS),
    Hazard("mfma-result-read", CDNA1, _result("mfma"), _READ_BACK, _passes_plus(2), ERROR,
           _TWO_TOOLS, mitigation=Mitigation.MATRIX_TIMING),
    Hazard("mfma-result-overwrite", CDNA1, _result("mfma"), _REWRITE, _passes_plus(-1), ERROR,
           _TWO_TOOLS, mitigation=Mitigation.MATRIX_TIMING),
    Hazard("mfma-input-overwrite", CDNA1, _accumulator("mfma"), _REWRITE, {8: 5, 16: 13}, ERROR,
           _TWO_TOOLS),
    *(
        Hazard(code, CDNA1, first, second, passes + extra, PEDANTIC, _LONGER,
               via=f"passes_{passes}")
        for passes in (8, 16)
        for code, first, second, extra in (
            ("mfma-result-read", _result("mfma"), _READ_BACK, 2),
            ("mfma-result-overwrite", _result("mfma"), _REWRITE, -1),
            ("mfma-input-overwrite", _accumulator("mfma"), _REWRITE, -3),
        )
    ),
    Hazard("mfma-input", CDNA1, Instr("valu", "writes", VGPRS), Instr("mfma", "reads"), 2, ERROR,
           _TWO_TOOLS),
    Hazard("mfma-input", CDNA1, _result(ACC_WRITE), _accumulator("mfma"), 1, ERROR, _TWO_TOOLS),
    Hazard("mfma-input", CDNA1, _result(ACC_WRITE), FACTORS, 3, ERROR, _TWO_TOOLS),
    Hazard("accvgpr-move", CDNA1, _result(ACC_WRITE), _READ_BACK, 3, ERROR, _TWO_TOOLS),
    Hazard("accvgpr-move", CDNA1, _result(ACC_WRITE), _REWRITE, 3, PEDANTIC, LLVM_ONLY),
    Hazard("accvgpr-move", CDNA1, Instr("valu", "writes", VGPRS), Instr(ACC_WRITE, "reads"), 2,
           ERROR, _TWO_TOOLS),
    Hazard("accvgpr-move", CDNA1, _result(ACC_READ), Instr("vmem|ds", "reads"), 2, WARNING,
           "LLVM 22 and rocRoller pad it; the MI100 guide has no such row, and MIOpen's and "
           "Tensile's kernels often ignore it"),
    Hazard("accvgpr-move", CDNA1, _result("valu !mai"), Instr("vmem|ds", "reads"), 2, WARNING,
           LLVM_ONLY, via=f"{ACC_READ}|{ACC_WRITE}"),
    Hazard("exec-write", CDNA1, Instr("valu", "writes", EXEC), Instr(ACC_WRITE), 4, ERROR,
           _TWO_TOOLS),
)

ROWS: tuple[Hazard, ...] = (
    *_FROM_CDNA2,
    *_CDNA1,
    Hazard("exec-write", ALL_CDNA, Instr("valu", "writes", EXEC), Instr("mfma"), 4, ERROR, AGREED),
)
# fmt: on
