"""The rules that only gfx10 and later have."""

from __future__ import annotations

from asmlint.rules.rule import Rule

WMMA_RESULT = Rule(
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
)
SOURCE_OVERWRITE = Rule(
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
)
SGPR_REWRITE = Rule(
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
)
PARTIAL_FORWARDING = Rule(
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
)
LDS_DIRECT = Rule(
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
)
SCALAR_OVERWRITE = Rule(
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
)
LDS_BRANCH = Rule(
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
)
IMAGE_ADDRESS = Rule(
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
)
SCRATCH_BASE = Rule(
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
)
ASYNC_BARRIER = Rule(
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
    when_to_ignore="Once tested on your revision of the processor, since only LLVM vouches for it.",
)
DEALLOC_MESSAGE = Rule(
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
)
