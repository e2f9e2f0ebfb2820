"""The documentation of the `barrier/` rules."""

from asmlint.rules.rule import Rule

_SETTINGS = "target=gfx942 workgroup-size=128"
_ADDRESSES = """
      v_lshlrev_b32 v1, 2, v0
      v_xor_b32 v2, 0x100, v1"""

WRITE_READ = Rule(
    "barrier/write-then-read",
    "A wave reads LDS bytes that another writes, with no barrier between",
    "Waves run at their own pace, so the read can come first. The writer must wait for its write, "
    "and then both must pass a barrier. The fix is safe only where every wave is proved to arrive; "
    "a barrier that some wave skips would hang or shift the others.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    _SETTINGS,
    when_to_ignore="If either value will do, or the two accesses never run in one launch because "
    "of how its arguments are related. Also if one wave is elected by an atomic, which is not "
    "understood, or if an index from data never reaches the other wave's bytes.",
)
READ_WRITE = Rule(
    "barrier/read-then-overwrite",
    "A wave overwrites LDS bytes that another reads, with no barrier between",
    "A fast wave can replace data that a slow one has yet to read. Shipping kernels often get by "
    "on timing here, so this is a warning. A prefetch that is thrown away is not reported.",
    _ADDRESSES
    + """
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v1, v3
    """,
    _SETTINGS,
    when_to_ignore="If the slow wave's result does not depend on the value, or you accept the "
    "race because much work lies between the two accesses. Timing can change with occupancy and "
    "with the processor.",
)
WRITE_WRITE = Rule(
    "barrier/write-then-write",
    "Two waves write the same LDS bytes, with no barrier between",
    "Either value can be the one that stays. Waves that write one address from the same "
    "instruction are taken to write the same data, and are not reported.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
    + s_barrier
      ds_write_b32 v2, v0
    """,
    _SETTINGS,
    when_to_ignore="If both waves write the same value, or the bytes are a dump for unwanted "
    "lanes that nothing reads.",
)
MISSING_WAIT = Rule(
    "barrier/missing-wait",
    "An LDS access can still be in flight at the barrier that should order it",
    "A barrier lines waves up but drains no counter. An access that its wave has not waited for, "
    "a read too, can be overtaken by another wave's access after the barrier.",
    _ADDRESSES
    + """
      ds_write_b32 v1, v0
    + s_waitcnt lgkmcnt(0)
      s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v3, s[0:1]
    """,
    _SETTINGS,
    when_to_ignore="If the later access does not care which value it meets, or you accept relying "
    "on timing, as some shipping kernels do. Do not rely on it for a DMA, which takes as long as "
    "a global load.",
)
STALE_DMA = Rule(
    "barrier/dma-in-flight",
    "LDS is reused while a DMA from before the barrier can still land in it",
    "Typically a loop's last prefetch is never waited for, and the epilogue then writes its "
    "results to the same bytes. If the load is slow, it lands on top of them.",
    _ADDRESSES
    + """
      v_readfirstlane_b32 s4, v1
      s_mov_b32 m0, s4
      s_nop 0
      global_load_lds_dword v1, s[0:1]
    + s_waitcnt vmcnt(0)
      s_barrier
      ds_write_b32 v2, v0
    """,
    _SETTINGS,
    when_to_ignore="If the DMA cannot be issued on the last trip, for reasons that the text does "
    "not show, or the reused bytes are never read.",
)
RULES = (WRITE_READ, READ_WRITE, WRITE_WRITE, MISSING_WAIT, STALE_DMA)
