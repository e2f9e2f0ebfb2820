"""The documentation of the `perf/` rules."""

from asmlint.rules.rule import Rule

NOP = Rule(
    "perf/needless-nop",
    "An s_nop has wait states that no hazard needs",
    "Every path through the nop is held against every hazard, selected or not, and with "
    "--pedantic against LLVM's own rows too. The findings hold together, so all can be fixed at "
    "once. Nothing is said of a nop near a function's entry or return, an unknown call or jump, "
    "or data. One that an s_clause or s_delay_alu counts is reported without a fix.",
    """
      v_add_f32 v1, v0, v0
    - s_nop 4
    + s_nop 1
      v_mov_b32_dpp v2, v1 row_shr:1
      s_endpgm
    """,
    when_to_ignore="If the nop is there for pacing, for alignment, or for a hazard that asmlint "
    "does not know, or if the same text is built for another target. Measure before and after.",
    setups=("with --select perf", ""),
)
WAIT = Rule(
    "perf/strict-wait",
    "An s_waitcnt waits for more than any use needs",
    "With the weaker count, no register is used early and no LDS access loses its order. Where "
    "LDS addresses or the workgroup size are unknown, LDS accesses keep the order that they have. "
    "Global addresses are not followed, so the fix is unsafe if the wait covers a store or atomic, "
    "keeps a load ahead of one, or precedes a barrier, cache operation, message, call or return.",
    """
      global_load_dword v1, v0, s[0:1]
      global_load_dword v2, v0, s[0:1] offset:256
    - s_waitcnt vmcnt(0)
    + s_waitcnt vmcnt(1)
      v_add_f32 v3, v1, v1
      s_waitcnt vmcnt(0)
      v_add_f32 v3, v3, v2
      s_endpgm
    """,
    when_to_ignore="If the wait orders global memory, limits the loads in flight on purpose, or "
    "is outside the hot loop, where a plain 0 is easier to maintain.",
    setups=("with --select perf", ""),
)
BARRIER = Rule(
    "perf/needless-barrier",
    "An s_barrier orders no LDS accesses",
    "Without it, and without the needless barriers above it, no two waves would clash in LDS. It "
    "is reported only if every LDS address of the kernel is known and all waves meet at the same "
    "barriers. The fix is unsafe if a global store or atomic can run on one side of the barrier "
    "and any global access on the other.",
    """
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
    - s_barrier
      ds_read_b32 v2, v1
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v2, s[0:1]
      s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the barrier orders global memory, keeps waves in step for the sake of "
    "caches or the matrix unit, or is needed with another workgroup size.",
    setups=("with --select perf", ""),
)
RULES = (NOP, WAIT, BARRIER)
