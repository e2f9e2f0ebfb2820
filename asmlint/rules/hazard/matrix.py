"""The rules about matrix instructions on CDNA."""

from __future__ import annotations

from asmlint.rules.rule import Rule

MFMA_RESULT_READ = Rule(
    "hazard/mfma-result-read",
    "An MFMA's result is read before it is ready",
    "The hardware does not stall for a matrix result. An instruction that comes too soon "
    "reads the old contents. The finding is a warning where stalls fill the gap: those of "
    "another MFMA, of packed f32, of a barrier or of a taken branch. It is one too where the "
    "order in which result registers arrive may make up the rest. The manuals give no credit "
    "for these, but tuned kernels rely on them.",
    """
      v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
    + s_nop 6
      v_mov_b32 v8, v4
    """,
    when_to_ignore="A warning, in a schedule that has been tested on the processor that it "
    "ships for. An error only if the path cannot run or the value read is thrown away.",
)
MFMA_RESULT_OVERWRITE = Rule(
    "hazard/mfma-result-overwrite",
    "An MFMA's destination is overwritten before the MFMA has written it",
    "The matrix result lands later and replaces the newer value.",
    """
      v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
    + s_nop 6
      v_mov_b32 v4, 0
    """,
    when_to_ignore="If neither value is used again. A warning, where a load or other MFMAs "
    "probably take up the gap, can be ignored in a schedule that has been tested on hardware.",
)
MFMA_ACCUMULATOR = Rule(
    "hazard/mfma-accumulator",
    "An MFMA accumulates on a result that is not ready",
    "A result is forwarded to the next MFMA's SrcC only when the two name exactly the same "
    "registers and are of the same kind. Any other overlap needs wait states.",
    """
      v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
    + s_nop 4
      v_mfma_f32_16x16x16_f16 v[6:9], v[0:1], v[2:3], v[6:9]
    """,
    when_to_ignore="A warning, once tested on hardware: there the manuals and LLVM 22 "
    "disagree. An error only if the sum is thrown away or the path cannot run.",
)
MFMA_INPUT = Rule(
    "hazard/mfma-input",
    "An MFMA reads a register that a VALU instruction has only just written",
    "The matrix unit reads its operands without the forwarding that other VALU instructions "
    "have, so it gets the old value. The finding is a warning where a stall fills the gap, as "
    "when the MFMA must wait for another one in between.",
    """
      v_mov_b32 v0, 0
    + s_nop 1
      v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
    """,
    when_to_ignore="If the write leaves the register as it was, such as zeroing what is "
    "already zero, so that the old value serves as well. A warning, once tested on hardware.",
)
MFMA_INPUT_OVERWRITE = Rule(
    "hazard/mfma-input-overwrite",
    "An MFMA's SrcC is overwritten while it is still being read",
    "An MFMA reads its accumulator pass by pass. A and B are read at once and need no wait.",
    """
      v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]
    + s_nop 2
      v_mov_b32 v8, 0
    """,
    when_to_ignore="A warning about a load, which is unlikely to return that soon. An error "
    "only if the MFMA's result is thrown away.",
)
DGEMM_NEIGHBOUR = Rule(
    "hazard/dgemm-neighbour",
    "An instruction is too near an f64 MFMA",
    "LLVM keeps f64 FMAs two wait states from an f64 MFMA whatever their registers. On gfx90a "
    "it also separates a VALU write from a memory read of it when such an MFMA lies between. "
    "The manuals have neither row, so these are warnings.",
    """
      v_mfma_f64_16x16x4_f64 v[8:15], v[0:1], v[2:3], 0
    + s_nop 1
      v_fma_f64 v[4:5], v[0:1], v[2:3], v[4:5]
    """,
    when_to_ignore="If you go by the manuals and have tested the sequence on your processor. "
    "Only LLVM vouches for this hazard.",
)
ACCVGPR_MOVE = Rule(
    "hazard/accvgpr-move",
    "A move to or from an AGPR is too near its source or its use",
    "On gfx908 these moves go through the matrix unit, and have no forwarding.",
    """
      v_accvgpr_write_b32 a0, v0
    + s_nop 2
      v_accvgpr_read_b32 v1, a0
    """,
    "target=gfx908",
    when_to_ignore="A warning about a memory instruction after the move, once tested: LLVM "
    "pads it, but the MI100 guide does not ask, and MIOpen's and Tensile's kernels often leave "
    "that gap out. An error only if the path cannot run.",
)
