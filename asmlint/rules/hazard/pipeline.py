"""The other rules that gfx9 has. Later generations have rows for some of them too."""

from __future__ import annotations

from asmlint.rules.rule import Rule

DOT_RESULT = Rule(
    "hazard/dot-result",
    "A dot product's result is used before it is ready",
    "Only the same opcode, accumulating on it, may use the result at once.",
    """
      v_dot2_f32_f16 v3, v0, v1, v2
    + s_nop 2
      v_mul_f32 v4, v3, v3
    """,
    when_to_ignore="If the path cannot run. The warning for an MFMA that reads the result "
    "rests on the manuals alone, and compiled code does not keep to it.",
)
TRANS_RESULT = Rule(
    "hazard/trans-result",
    "A transcendental result is read too soon",
    "From gfx942 on, exp, log, rcp, rsq, sqrt, sin and cos forward their result only to "
    "another transcendental instruction. gfx1250 needs one VALU instruction or v_nop in "
    "between. gfx1100 to gfx1103 need six, or two transcendental ones, or a wait on va_vdst.",
    """
      v_rcp_f32 v1, v0
    + s_nop 0
      v_mul_f32 v2, v1, v0
    """,
    when_to_ignore="Only if the two instructions never run one after the other, as across a "
    "branch that is never taken. This has given wrong results on gfx950. The warning on gfx11 "
    "and gfx1250, once tested on hardware: some tuned kernels leave that wait out.",
)
PARTIAL_WRITE = Rule(
    "hazard/partial-write",
    "A register is used right after a write to a part of it",
    "From gfx942 on, a result that SDWA, op_sel or a conversion moves into an upper part of "
    "its register is not forwarded. With --pedantic, packed math and SDWA into BYTE_0 or "
    "WORD_0 count too, as in LLVM.",
    """
      v_add_f16_sdwa v2, v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE
    + s_nop 0
      v_mov_b32 v3, v2
    """,
    when_to_ignore="A warning about overwriting the whole register, or a pedantic one, "
    "since only LLVM pads those. An error only if the path cannot run.",
)
DPP_SOURCE = Rule(
    "hazard/dpp-source",
    "DPP reads a register that a VALU instruction has only just written",
    "DPP fetches other lanes' values before the forwarding stage, so it gets the old ones. "
    "On gfx942 and gfx950 the finding is a warning where a stall, such as a barrier's, fills "
    "the gap.",
    """
      v_add_f32 v1, v0, v0
    + s_nop 1
      v_mov_b32_dpp v2, v1 row_shr:1
    """,
    when_to_ignore="If the write changes no lane that DPP fetches. Do not count on timing for "
    "an error: a gap of one has failed on gfx950.",
)
LANE_ACCESS = Rule(
    "hazard/lane-access",
    "A lane instruction reads a register that a VALU instruction has only just written",
    "This covers the lane select of v_readlane and v_writelane, the VGPR that v_readlane and "
    "v_readfirstlane read, and both operands of the permlane swaps.",
    """
      v_readfirstlane_b32 s0, v0
    + s_nop 3
      v_readlane_b32 s1, v1, s0
    """,
    when_to_ignore="A warning, once tested on hardware: only LLVM pads v_readfirstlane, and "
    "tuned kernels leave one state before a permlane swap. An error only if the write leaves "
    "the value as it was.",
)
EXEC_WRITE = Rule(
    "hazard/exec-write",
    "An instruction that needs EXEC early follows a VALU write of it",
    "DPP, MFMA and lane instructions would still run under the old mask. A scalar write of "
    "EXEC needs no wait. From gfx10 on, but for gfx103x, only v_cmpx before v_permlane is "
    "left, and it takes a VALU instruction in between.",
    """
      v_cmpx_gt_u32 vcc, 32, v0
    + s_nop 4
      v_mov_b32_dpp v2, v1 row_shr:1
    """,
    when_to_ignore="If the write cannot change the mask, as with a compare that is true in "
    "every active lane.",
)
SGPR_TO_MEMORY = Rule(
    "hazard/sgpr-to-memory",
    "A vector memory instruction reads an SGPR that a VALU instruction has only just written",
    "The hardware takes such a register to be ready, so the access uses the old address or "
    "descriptor.",
    """
      v_readfirstlane_b32 s4, v1
    + s_nop 4
      global_load_dword v2, v0, s[4:5]
    """,
    when_to_ignore="A warning, where a scalar instruction in between reads the result and "
    "probably stalls for it, once tested on hardware. An error only if the register keeps its "
    "value.",
)
SGPR_TO_VALU = Rule(
    "hazard/sgpr-to-valu",
    "A VALU instruction reads an SGPR or VCC that another has only just written",
    "This applies to the register as data, to v_div_fmas and to vccz. A v_cndmask mask and a "
    "carry-in need no wait by the manuals, and are reported only with --pedantic.",
    """
      v_readfirstlane_b32 s4, v1
    + s_nop 1
      v_add_u32 v2, s4, v0
    """,
    when_to_ignore="A warning, in a kernel that has been tested on hardware: several tuned "
    "kernels read such a register at once. The error before v_div_fmas should be fixed.",
)
STORE_DATA = Rule(
    "hazard/store-data",
    "A wide store's data is overwritten before it has been read",
    "A store of more than 8 bytes reads the rest of its data after it has issued.",
    """
      global_store_dwordx4 v0, v[4:7], s[0:1]
    + s_nop 1
      v_mov_b32 v7, 0
    """,
    when_to_ignore="If the overwritten part is padding that nothing reads back, or the write "
    "leaves it as it was.",
)
M0_WRITE = Rule(
    "hazard/m0-write",
    "M0 is used right after a scalar instruction writes it",
    "LDS DMA, messages, GDS and indexed moves would use the old value. On gfx942 and gfx950 "
    "`global_load_lds_*` gets a warning: vector memory seems to wait that long after any scalar "
    "instruction, and tuned kernels leave the gap out. LLVM also pads "
    "`buffer_load ... lds`, which the manuals do not list; that needs --pedantic.",
    """
      s_mov_b32 m0, 0x100
    + s_nop 0
      global_load_lds_dword v0, s[0:1]
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If M0 already held that value. A warning, once tested on hardware. The "
    "pedantic finding for `buffer_load ... lds` can be ignored if you go by the manuals.",
)
HARDWARE_REGISTER = Rule(
    "hazard/hardware-register",
    "A hardware register is read or written too soon",
    "On gfx9, a write of any of its bits takes two wait states to settle. On gfx10, "
    "s_denorm_mode must keep three from a floating-point atomic. On gfx1250, LLVM puts two "
    "v_nop before a write of MODE's lowest bit. The ALUs must be idle before a read of STATUS, "
    "STATE_PRIV, the scratch base or the exception flags, and the whole wave before any use of "
    "the XNACK registers. An s_set_vgpr_msb just after a write of MODE is lost.",
    """
      s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 0
    + s_nop 1
      s_getreg_b32 s0, hwreg(HW_REG_MODE)
    """,
    when_to_ignore="If the second instruction's outcome does not depend on the bits that were "
    "written, and you have tested that. Bit fields are not told apart.",
)
