"""The rules of the emulator's sanitizers."""

from asmlint.rules.rule import Rule

_ONE_WAVE, _TWO_WAVES = (f"target=gfx942 workgroup-size={size}" for size in (64, 128))


def _run_with(arguments: str) -> tuple[str, str]:
    return (f"under `asmlint run {arguments}`",) * 2


_SMALL = _run_with("--grid 1 --arg zeros:u32:64")

OUT_OF_BOUNDS = Rule(
    "run/out-of-bounds",
    "An access is outside every buffer",
    "On a GPU this is a memory access fault at best, and otherwise changes or reads another "
    "allocation. The finding names the nearest argument and the distance. What a buffer "
    "instruction's range check drops is no fault. LDS and scratch have their bounds too.",
    """
      s_load_dwordx2 s[4:5], s[0:1], 0
    - v_lshlrev_b32 v1, 3, v0
    + v_lshlrev_b32 v1, 2, v0
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v0, s[4:5]
      s_endpgm
    """,
    _ONE_WAVE,
    "If the real allocation is padded for a prefetch, pass a buffer of that size instead. Some "
    "kernels write past the end of LDS on purpose, since the hardware drops that.",
    _SMALL,
)
ADDRESS_OVERFLOW = Rule(
    "run/address-overflow",
    "A 32-bit or 24-bit step wraps on the way to an address",
    "The access lands elsewhere, often inside the same buffer, so nothing faults. It is reported, "
    "on the step that wrapped, if the address without the wrap lies inside a buffer.",
    """
      s_load_dwordx2 s[4:5], s[0:1], 0
      s_mul_i32 s6, s2, 0x100000
    - s_mov_b32 s7, 0
    + s_mul_hi_u32 s7, s2, 0x100000
      v_lshlrev_b32 v1, 2, v0
      s_waitcnt lgkmcnt(0)
      s_add_u32 s4, s4, s6
      s_addc_u32 s5, s5, s7
      global_store_dword v1, v0, s[4:5]
      s_endpgm
    """,
    _ONE_WAVE,
    "If the wrap is meant, as in a hash that indexes a buffer of more than 2 GiB.",
    _run_with("--grid 5000 --workgroup 4999 --arg sparse:5G"),
)
UNINITIALISED = Rule(
    "run/uninitialised",
    "Bits that nothing wrote reach a store, an address or a branch",
    "A register, LDS or scratch memory holds whatever the last kernel left there. Each bit is "
    "followed, so copying such a value, masking it away or selecting another is no fault.",
    """
      s_load_dwordx2 s[4:5], s[0:1], 0
      v_lshlrev_b32 v1, 2, v0
    + v_mov_b32 v2, 0
      v_add_u32 v2, v2, v0
      s_waitcnt lgkmcnt(0)
      global_store_dword v1, v2, s[4:5]
      s_endpgm
    """,
    _ONE_WAVE,
    "If those bytes are padding that nothing reads.",
    _SMALL,
)
RACE = Rule(
    "run/race",
    "Two waves meet in LDS, or two workgroups in global memory, with nothing to order them",
    "One of them writes, so the result depends on which comes first. A write that changes nothing "
    "is no race, nor are two atomics, nor accesses that a flag or an atomic hands over.",
    """
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
      s_waitcnt lgkmcnt(0)
    + s_barrier
      v_xor_b32 v1, 256, v1
      ds_read_b32 v2, v1
      s_endpgm
    """,
    _TWO_WAVES,
    "If any of the values will do, or what is read is never used.",
    _run_with("--grid 1"),
)
NOT_WAITED = Rule(
    "run/not-waited",
    "A load's result is used before its wait",
    "On the path that this launch took, no wait covers a load into a register or into LDS. The "
    "emulator goes on as if it had arrived, so the outputs may still be right.",
    """
      s_load_dwordx2 s[4:5], s[0:1], 0
      v_lshlrev_b32 v1, 2, v0
    + s_waitcnt lgkmcnt(0)
      global_store_dword v1, v0, s[4:5]
      s_endpgm
    """,
    _ONE_WAVE,
    "If the value is a prefetch that this path throws away.",
    _SMALL,
)
HANG = Rule(
    "run/hang",
    "A loop or a barrier cannot end",
    "It is an error where that is proved: what the loop tests stays the same, or moves by a step "
    "that misses its limit or needs over 67 million more trips. It is a warning where a wave only "
    "reached the limit on its instructions. The run stops either way.",
    """
      s_mov_b32 s4, 0
      top:
      s_add_u32 s4, s4, 2
    - s_cmp_lg_u32 s4, 7
    + s_cmp_lt_u32 s4, 7
      s_cbranch_scc1 top
      s_endpgm
    """,
    _ONE_WAVE,
    "If the host or another kernel sets the flag that the loop waits for.",
    _run_with("--grid 1"),
)
