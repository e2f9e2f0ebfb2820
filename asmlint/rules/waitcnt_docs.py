"""The documentation of the `waitcnt/` rules."""

from asmlint.rules.rule import Rule

READ = Rule(
    "waitcnt/read-before-wait",
    "A load's result is read before a wait guarantees it",
    "Loads finish in the background, and only s_waitcnt holds a wave back for them. A wait for N "
    "covers an operation that has N younger ones of its own kind behind it. Scalar and flat loads "
    "finish in any order, so they need 0. The finding is a warning when a conditional branch lies "
    "between the load and its use, because that path may never run. "
    "It is dropped where running the code for each wave shows that the path cannot.",
    """
      global_load_dword v1, v0, s[0:1]
      global_load_dword v2, v0, s[0:1] offset:256
    + s_waitcnt vmcnt(1)
      v_add_f32 v3, v1, v1
    """,
    when_to_ignore="If the path cannot run for reasons that the text does not show, such as an "
    "argument that is never 0, or if the value read is thrown away. Also for a flat load whose "
    "address is always global, after vmcnt(0). A long distance is no reason, since a load can "
    "take any time.",
)
OVERWRITE = Rule(
    "waitcnt/overwrite-before-wait",
    "A register is overwritten while a load into it is in flight",
    "The load lands later and replaces the newer value. A second load of the same ordered kind "
    "needs no wait, because it lands after the first; from gfx12 on, vector loads land in any "
    "order. Two 16-bit loads of one kind may fill a register's halves, but any other write of the "
    "other half needs the wait.",
    """
      global_load_dword v1, v0, s[0:1]
    + s_waitcnt vmcnt(0)
      v_mov_b32 v1, 0
    """,
    when_to_ignore="If the path cannot run, if neither value is used again, or if the load and "
    "the write are for different lanes and you have tested that.",
)
DMA = Rule(
    "waitcnt/lds-dma",
    "A wave accesses LDS bytes that its own DMA has yet to write, or to read",
    "A load straight into LDS counts on vmcnt alone, and gfx1250's transfers to and from LDS on "
    "asynccnt or tensorcnt. None is ordered with the wave's DS instructions, and two asynchronous "
    "loads may write LDS in either order. "
    "It is reported only where the addresses are shown to meet. If the DMA meets "
    "other waves' accesses too, a wait alone is no cure, and a barrier/ rule reports it instead.",
    """
      v_lshlrev_b32 v1, 2, v0
      s_mov_b32 m0, 0
      s_nop 0
      global_load_lds_dword v1, s[0:1]
    + s_waitcnt vmcnt(0)
      ds_read_b32 v2, v1
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the value read is thrown away, or the DMA brings the bytes that are "
    "already there.",
)
PEDANTIC = Rule(
    "waitcnt/pedantic",
    "LLVM would wait here, though no harm is known",
    "Reported only with --pedantic. LLVM takes no credit for a full counter, trusts no partial "
    "wait while a scalar or flat load is in flight, orders two LDS reads of one register, lets no "
    "LDS access pass any DMA, and on gfx908 drains every counter before a barrier.",
    """
      ds_read_u8 v1, v0
    + s_waitcnt lgkmcnt(0)
      ds_read_u8 v1, v0 offset:256
    """,
    when_to_ignore="Whenever you need not match LLVM wait for wait. It is meant for comparing "
    "with compiler output, and for narrowing down a fault that nothing else explains.",
    setups=("with --pedantic", ""),
)
OF_REGISTERS, OF_LDS = (READ, OVERWRITE), (DMA, PEDANTIC)
