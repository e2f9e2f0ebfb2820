"""The documentation of the `hazard/` rules. Their figures are rows in `isa/`."""

from asmlint.rules.rule import Rule

RULES: tuple[Rule, ...] = (
    Rule(
        "hazard/mfma-result-read",
        "An MFMA's result is read before it is ready",
        "The hardware does not stall for a matrix result. An instruction that comes too soon "
        "reads the old contents. The finding is a warning when other MFMAs in between, the order "
        "in which result registers arrive, or a barrier may make up the gap: the manuals give no "
        "credit for these, but tuned kernels rely on them.",
        """
          v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
        + s_nop 6
          v_mov_b32 v8, v4
        """,
        when_to_ignore="A warning, in a schedule that has been tested on the processor that it "
        "ships for. An error only if the path cannot run or the value read is thrown away.",
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
        "hazard/mfma-input",
        "An MFMA reads a register that a VALU instruction has only just written",
        "The matrix unit reads its operands without the forwarding that other VALU instructions "
        "have, so it gets the old value.",
        """
          v_mov_b32 v0, 0
        + s_nop 1
          v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
        """,
        when_to_ignore="If the write leaves the register as it was, such as zeroing what is "
        "already zero, so that the old value serves as well.",
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
        "hazard/accvgpr-move",
        "A move to or from an AGPR is too near its source or its use",
        "On gfx908 these moves go through the matrix unit, and have no forwarding.",
        """
          v_accvgpr_write_b32 a0, v0
        + s_nop 2
          v_accvgpr_read_b32 v1, a0
        """,
        "target=gfx908",
        when_to_ignore="A warning about a memory instruction after the move, once tested: "
        "MIOpen's and Tensile's kernels often leave that gap out. An error only if the path "
        "cannot run.",
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
        "hazard/dpp-source",
        "DPP reads a register that a VALU instruction has only just written",
        "DPP fetches other lanes' values before the forwarding stage, so it gets the old ones.",
        """
          v_add_f32 v1, v0, v0
        + s_nop 1
          v_mov_b32_dpp v2, v1 row_shr:1
        """,
        when_to_ignore="If the write changes no lane that DPP fetches. Do not count on timing: a "
        "gap of one has failed on gfx950.",
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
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
    ),
    Rule(
        "hazard/m0-write",
        "M0 is used right after a scalar instruction writes it",
        "LDS DMA, messages, GDS and indexed moves would use the old value. LLVM also pads "
        "`buffer_load ... lds`, which the manuals do not list; that needs --pedantic.",
        """
          s_mov_b32 m0, 0x100
        + s_nop 0
          global_load_lds_dword v0, s[0:1]
        """,
        "target=gfx942 workgroup-size=64",
        when_to_ignore="If M0 already held that value. The pedantic finding for `buffer_load ... "
        "lds` can be ignored if you go by the manuals.",
    ),
    Rule(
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
    ),
    Rule(
        "hazard/xnack-clause",
        "A run of memory instructions could not be replayed after a page fault",
        "With XNACK, adjacent scalar or vector memory instructions may be run again together. "
        "That goes wrong if one overwrites what one of them reads, or if a store follows a load. "
        "This is checked for xnack+ targets, and with --pedantic unless the target is xnack-.",
        """
          global_load_dword v2, v0, s[0:1]
        + s_nop 0
          global_load_dword v0, v1, s[0:1]
        """,
        "target=gfx942:xnack+",
        when_to_ignore="If the kernel never runs with XNACK on. Naming the target with `:xnack-` "
        "says so, and is better than a suppression.",
    ),
    Rule(
        "hazard/wmma-result",
        "A WMMA's result is used before it is ready",
        "A WMMA does not stall for the one before it when that one's result is its A, B or index. "
        "On gfx1250 other VALU instructions do not stall for it either, so 1 to 9 unrelated ones "
        "or v_nop must lie between. s_nop does not count. Accumulating on a result needs nothing. "
        "gfx1251 needs 8 to 17.",
        """
          v_wmma_f16_16x16x16_f16 v[16:23], v[0:7], v[8:15], 0
        + v_nop
          v_wmma_f32_16x16x16_f16 v[24:31], v[16:23], v[8:15], 0
        """,
        "target=gfx1100",
        when_to_ignore="The pedantic finding for a VALU instruction on gfx120x, which only "
        "rocRoller pads, and the longer distances of gfx1250's stepping A0 if you have a later "
        "one. An error only if the path cannot run.",
    ),
    Rule(
        "hazard/source-overwrite",
        "A WMMA's or a transcendental instruction's source is overwritten while it is being read",
        "gfx1250 runs other VALU instructions beside these, and does not hold back one that "
        "overwrites their sources. Only VALU instructions and v_nop count as distance.",
        """
          v_rcp_f32 v1, v0
        + v_nop
          v_mov_b32 v0, 0
        """,
        "target=gfx1250",
        when_to_ignore="If the write leaves the source as it was. The pedantic finding for a "
        "WMMA's C rests on rocRoller alone, and tuned kernels ignore the warning for a "
        "transcendental instruction.",
    ),
    Rule(
        "hazard/sgpr-rewrite",
        "An SGPR that a VALU instruction has read is rewritten, and read again with no wait",
        "The second read may get the old value. On gfx120x this follows any VALU read of the "
        "register's aligned pair, however long ago. On gfx11 it follows a read as a lane mask, in "
        "wave64. A memory instruction in between waits by itself. A function that others can call "
        "must take every SGPR to have been read, and leave no write pending; those are warnings.",
        """
          v_add_nc_u32 v1, s4, v0
          s_add_co_u32 s4, s4, 64
        + s_wait_alu depctr_sa_sdst(0)
          v_add_nc_u32 v2, s4, v0
        """,
        "target=gfx1200",
        when_to_ignore="A warning about code that cannot be seen, if you know every caller and "
        "callee. One for a VALU write on gfx11, once tested, as tuned kernels leave that wait out. "
        "Otherwise only if the old value would serve as well.",
    ),
    Rule(
        "hazard/partial-forwarding",
        "A VALU instruction reads two results from either side of a scalar write of EXEC",
        "On gfx11 in wave64, forwarding goes wrong when at most two VALU instructions lie between "
        "the two writes, and at most four between the second and the read.",
        """
          wide: v_mov_b32 v1, 0
          s_mov_b64 exec, -1
          v_mov_b32 v2, 0
        + s_waitcnt_depctr depctr_va_vdst(0)
          v_add_f32 v3, v1, v2
          s_endpgm
          .amdhsa_kernel wide
          .amdhsa_wavefront_size32 0
          .amdhsa_next_free_vgpr 4
          .amdhsa_next_free_sgpr 2
          .end_amdhsa_kernel
        """,
        "target=gfx1100",
        when_to_ignore="Once tested on hardware, since tuned kernels leave this wait out. If the "
        "kernel runs only in wave32, say so instead.",
    ),
    Rule(
        "hazard/lds-direct",
        "An LDS direct or parameter load overwrites a VGPR that is still in use",
        "These loads do not wait for earlier instructions that read or write their destination. "
        "Their own modifier says how many VALU instructions may be unfinished, and must be 0 if "
        "one is transcendental. After a memory instruction they need a wait on vm_vsrc.",
        """
          v_add_f32 v2, v1, v0
          v_add_f32 v3, v0, v0
        - lds_direct_load v1 wait_vdst:15
        + lds_direct_load v1 wait_vdst:1
        """,
        "target=gfx1100",
        when_to_ignore="If the earlier instruction's result is thrown away.",
    ),
    Rule(
        "hazard/scalar-overwrite",
        "A scalar register is overwritten while another unit has yet to read it",
        "gfx101x lacks three interlocks: a scalar write after a read by vector memory or LDS, a "
        "VALU write after a read by scalar memory, and a VALU write of EXEC after a read by "
        "anything else. Each has a remedy of its own, and s_nop is none of them.",
        """
          global_load_dword v1, v0, s[0:1]
        + s_waitcnt_depctr depctr_vm_vsrc(0)
          s_mov_b32 s0, 0
        """,
        "target=gfx1010",
        when_to_ignore="If the kernel never runs on gfx101x. gfx103x has none of these.",
    ),
    Rule(
        "hazard/lds-branch",
        "Only a branch parts an LDS access from a vector memory access",
        "On gfx101x the two, in either order, need `s_waitcnt_vscnt null, 0` between them. It is "
        "needed after a load too, and whatever their registers. LLVM counts a load into LDS as "
        "LDS, and a flat access as vector memory; those are warnings.",
        """
          global_store_dword v0, v1, s[0:1]
          s_cbranch_scc1 done
        + s_waitcnt_vscnt null, 0
          ds_write_b32 v2, v3
          done: s_endpgm
        """,
        "target=gfx1010 workgroup-size=32",
        when_to_ignore="If no path that can run has both accesses.",
    ),
    Rule(
        "hazard/image-address",
        "A buffer access directly follows an image instruction with many scattered addresses",
        "On gfx101x, a buffer instruction with bit 1 or 2 set in its offset goes wrong right after "
        "an image instruction of 16 bytes or more.",
        """
          image_sample_d v0, [v1, v3, v5, v7, v9, v11], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D
        + s_nop 0
          buffer_load_dword v12, off, s[12:15], 0 offset:4
        """,
        "target=gfx1010",
        when_to_ignore="If the kernel is built only for gfx103x and later, which lack this fault.",
    ),
    Rule(
        "hazard/scratch-base",
        "The scratch base is read soon after a write of s102 or s103",
        "gfx1250 may forward s102 as the low half of the base and s103 as the high half, until "
        "ten more SGPR writes have passed.",
        """
          s_mov_b32 s102, 0
        + s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0)
          s_mov_b32 s0, src_flat_scratch_base_lo
        """,
        "target=gfx1250",
        when_to_ignore="If the value that is read goes unused. Keeping data out of these two "
        "registers avoids the wait.",
    ),
    Rule(
        "hazard/async-barrier",
        "ds_atomic_async_barrier_arrive_b64 lacks its waits",
        "On gfx1250, LLVM puts a wait on vm_vsrc on both sides of it.",
        """
        + s_wait_alu depctr_vm_vsrc(0)
          ds_atomic_async_barrier_arrive_b64 v0
        + s_wait_alu depctr_vm_vsrc(0)
          s_endpgm
        """,
        "target=gfx1250 workgroup-size=32",
        when_to_ignore="Once tested on your revision of the processor, since only LLVM vouches "
        "for it.",
    ),
    Rule(
        "hazard/dealloc-message",
        "The message that frees a wave's VGPRs has no s_nop before it",
        "On gfx11 and gfx120x, LLVM and Mesa both put one there to avoid a hardware fault.",
        """
          global_store_b32 v0, v1, s[0:1]
        + s_nop 0
          s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
          s_endpgm
        """,
        "target=gfx1100",
        when_to_ignore="Hardly ever, since the nop costs one cycle for each wave.",
    ),
)
