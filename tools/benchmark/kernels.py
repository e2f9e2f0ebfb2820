"""Kernels of any size, to see how time and memory grow."""

from __future__ import annotations

from collections.abc import Callable

_HEAD = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
; asmlint: workgroup-size=256
s_load_dwordx4 s[4:7], s[0:1], 0
v_lshlrev_b32 v1, 4, v0
v_xor_b32 v2, 0x400, v1
s_waitcnt lgkmcnt(0)
"""
_STEP = """\
global_load_dwordx4 v[{a}:{a}+3], v1, s[4:5] offset:{offset}
s_waitcnt vmcnt(0)
ds_write_b128 v1, v[{a}:{a}+3]
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b128 v[{b}:{b}+3], v2
s_waitcnt lgkmcnt(0)
s_barrier
v_mfma_f32_16x16x16_f16 a[0:3], v[{b}:{b}+1], v[{b}+2:{b}+3], a[0:3]
s_add_u32 s4, s4, {number}
s_addc_u32 s5, s5, 0
"""
_END = "s_endpgm\n"


def _step(number: int) -> str:
    a, b = 4 + 4 * (number % 29), 128 + 4 * (number % 31)
    return _STEP.format(a=a, b=b, offset=16 * (number % 251), number=number)


def instructions(count: int) -> str:
    """Return an unrolled tile loop."""
    return _HEAD + "".join(map(_step, range(count // 11))) + _END


def branches(count: int) -> str:
    """Return steps that may each be skipped, as an argument decides."""
    skips = (
        f"s_cmp_lt_u32 s6, {n}\ns_cbranch_scc1 skip{n}\n{_step(n)}skip{n}:\n" for n in range(count)
    )
    return _HEAD + "".join(skips) + _END


def expansions(count: int) -> str:
    """Return calls of one macro."""
    body = _STEP.format(a="\\a", b="\\b", offset="0", number="\\@")
    calls = (f"step {4 + 4 * (n % 29)}, {128 + 4 * (n % 31)}\n" for n in range(count))
    return f"{_HEAD}.macro step a, b\n{body}.endm\n{''.join(calls)}{_END}"


# Each with its smaller size. The larger is ten times that.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "instructions": (instructions, 30_000),
    "branches": (branches, 300),
    "macro expansions": (expansions, 1_000),
}
