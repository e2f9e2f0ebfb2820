"""The documentation of the `kernel/` rules."""

from asmlint.rules.rule import Rule

SHIFT_AMOUNT = Rule(
    "kernel/shift-amount",
    "A 64-bit shift takes its amount from the last VGPR that the kernel has",
    "On gfx90a the result is wrong if the amount is in v7, v15, v23 and so on, and the VGPR after "
    "it is not allocated. Keep the amount in another register, or allocate one more.",
    """
    - v_lshlrev_b64 v[0:1], v7, v[2:3]
    + v_lshlrev_b64 v[0:1], v6, v[2:3]
    """,
    "target=gfx90a",
    when_to_ignore="If the kernel's real allocation is larger than this file shows, as with a "
    "fragment whose descriptor is elsewhere.",
)
ERRATUM = Rule(
    "kernel/erratum",
    "An instruction is written in a way that this processor gets wrong",
    "The assembler takes it, but LLVM's code generator avoids it because of a known hardware bug: "
    "a 64-bit multiply-add whose result overlaps a source on gfx110x, negative scratch offsets on "
    "gfx9 and gfx101x, a flat offset or `s_inst_prefetch` on gfx101x, and on gfx125x a clause "
    "that starts with the kernel's first vector memory instruction.",
    """
    - v_mad_u64_u32 v[0:1], null, v0, v2, v[4:5]
    + v_mad_u64_u32 v[6:7], null, v0, v2, v[4:5]
    """,
    "target=gfx1100",
    when_to_ignore="If the condition in the message cannot arise, such as a flat address that is "
    "never global.",
)
_KERNEL = """
      .amdhsa_kernel k
      .amdhsa_group_segment_fixed_size 256
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """
_ONE_WAVE = "target=gfx942 workgroup-size=64"
BARRIER = Rule(
    "kernel/divergent-barrier",
    "Only some waves reach a barrier",
    "The others pair their next barrier with it, or go on unordered. Waves that make up the count "
    "later, as in ping-pong code, and waves that leave by an exit of their own are not reported. "
    "Waves that leave a loop on different trips and then end get a hint: a barrier counts only "
    "live waves, and shipping convolutions rely on that.",
    """
      v_readfirstlane_b32 s4, v0
      s_cmp_eq_u32 s4, 0
    + s_barrier
      s_cbranch_scc0 done
    - s_barrier
      done: s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the waves that skip the barrier touch no shared data afterwards and end "
    "without meeting another, or if the kernel is never launched with enough waves to differ. In "
    "that case, give the real workgroup size.",
)
UNPAIRED = Rule(
    "kernel/unpaired-barrier",
    "A wave runs one half of a split barrier without the other",
    "From gfx12 on, a barrier is an s_barrier_signal and then an s_barrier_wait. A wait with no "
    "signal before it never ends. A second signal with no wait between counts the wave twice, and "
    "can let the others go early. A last signal that no wave waits for is a hint.",
    """
    + s_barrier_signal -1
      s_barrier_wait -1
      s_endpgm
    """,
    "target=gfx1201 workgroup-size=64",
    when_to_ignore="In a fragment whose other half is in the code around it, or if the kernel is "
    "never launched with the arguments that take that path.",
)
REGISTERS = Rule(
    "kernel/register-allocation",
    "A register lies beyond what the kernel descriptor allocates",
    "Such a write is lost and such a read gives another register's value. From gfx90a on, VGPRs "
    "end at accum_offset and AGPRs take the rest. A VGPR that only lands on an unused AGPR is a "
    "hint, since shipping kernels rely on that. The hardware rounds allocations up, and what fits "
    "in that is not reported.",
    """
    - k: v_mov_b32 v8, 0
    + k: v_mov_b32 v7, 0
      s_endpgm"""
    + _KERNEL,
    when_to_ignore="The hint, if VGPR names are used for AGPRs on purpose. An error only if a "
    "later build step rewrites the descriptor.",
)
LDS_BOUNDS = Rule(
    "kernel/lds-out-of-bounds",
    "An LDS access goes past the declared size",
    "The hardware drops such a write, and such a read gives 0. A declared size of 0 is taken to "
    "mean that LDS is given at launch, and the processor's own size is then the limit. So "
    "it is for what a compiled kernel keeps wholly above its declared size, which is how "
    "`extern __shared__` is laid out.",
    """
      k: v_lshlrev_b32 v1, 2, v0
    - ds_write_b32 v1, v0 offset:4
    + ds_write_b32 v1, v0
      s_endpgm"""
    + _KERNEL,
    _ONE_WAVE,
    when_to_ignore="If the kernel discards lanes that way on purpose, or is given more LDS at "
    "launch and its metadata does not say so.",
)
UNWRITTEN = Rule(
    "kernel/unwritten-register",
    "A register is read that no path has written",
    "It holds whatever an earlier wave left there. The descriptor says which registers the launch "
    "fills. A copy, and an operand of which any part has been written, are not reported.",
    """
    - k: s_load_dword s4, s[4:5], 0
    + k: s_load_dword s4, s[0:1], 0
      s_endpgm"""
    + _KERNEL,
    when_to_ignore="If any value will do, as when the result is masked off later, or if the "
    "register is written through M0 or by code that could not be followed.",
)
NO_END = Rule(
    "kernel/missing-endpgm",
    "A kernel can run off its end",
    "The wave goes on into whatever follows. A snippet with no descriptor is not reported.",
    """
      k: s_nop 0
    + s_endpgm"""
    + _KERNEL,
    when_to_ignore="If the kernel is a prologue that is meant to fall into the code placed after "
    "it, or its last conditional branch is always taken.",
)
RULES = (BARRIER, UNPAIRED, REGISTERS, LDS_BOUNDS, UNWRITTEN, NO_END, SHIFT_AMOUNT, ERRATUM)
