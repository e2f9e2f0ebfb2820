"""Kernels of any size, to see how time and memory grow."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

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
_KERNEL = """\
.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}.size {name}, . - {name}
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 16384
.amdhsa_next_free_vgpr 260
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 256
.end_amdhsa_kernel
"""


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


def suppressions(count: int) -> str:
    """Return hazards, each with a comment that accepts it."""
    pair = "v_readfirstlane_b32 s8, v0\nv_readlane_b32 s9, v0, s8 ; asmlint: ignore=hazard\n"
    return _HEAD + pair * count + _END


def labels(count: int) -> str:
    """Return labels that all stand on one line."""
    return _HEAD + "".join(f"label{n}: " for n in range(count)) + _END


def stores(count: int) -> str:
    """Return one block of stores, each of a value of its own."""
    each = (
        f"v_add_u32 v{4 + n % 64}, {n}, v0\n"
        f"global_store_dword v1, v{4 + n % 64}, s[4:5] offset:{4 * (n % 1000)}\n"
        for n in range(count)
    )
    return _HEAD + "".join(each) + _END


def streams(count: int) -> str:
    """Return streams that are to be merged."""
    each = (f"; asmlint: stream=s{n}\nv_add_u32 v{4 + n % 200}, {n}, v0\n" for n in range(count))
    groups = ("".join(islice(each, 200)) + "; asmlint: end-streams\n" for _ in range(0, count, 200))
    return _HEAD + "".join(groups) + _END


def library(count: int) -> str:
    """Return small kernels, to be built into one file."""
    target, _, body = _HEAD.partition("\n")
    each = (_KERNEL.format(name=f"k{n}", body=body + _step(n) * 4 + _END) for n in range(count))
    return f"{target}\n{''.join(each)}"


class Shape(NamedTuple):
    """A way in which inputs grow. The larger input is ten times the smaller."""

    make: Callable[[int], str]
    size: int
    command: str = "check"
    is_built: bool = False


SHAPES = {
    "instructions": Shape(instructions, 30_000),
    "branches": Shape(branches, 300),
    "macro expansions": Shape(expansions, 1_000),
    "suppression comments": Shape(suppressions, 2_000),
    "labels on one line": Shape(labels, 5_000),
    "scheduled stores": Shape(stores, 300, "schedule"),
    "merged streams": Shape(streams, 200, "schedule"),
    "kernels in a library": Shape(library, 100, is_built=True),
}
