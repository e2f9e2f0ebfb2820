"""A padding that is only a change of constants. «old→new» marks each."""

import re

import numpy as np
import pytest
from views import snapshot_of

import asmlint
from asmlint.ide.cures.constants import constant_cure

TRANSPOSE = """\
{top}
k:
s_load_dwordx2 s[4:5], s[0:1], 0
v_and_b32 v1, 31, v0
v_lshrrev_b32 v2, 5, v0
v_lshlrev_b32 v3, 2, v1
v_lshlrev_b32 v4, 2, v2
s_movk_i32 s6, {pitch}
v_mad_u32_u24 v3, v2, s6, v3
v_mad_u32_u24 v4, v1, s6, v4
v_lshlrev_b32 v6, 2, v0
{more}
ds_write_b32 v3, v0
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v5, v4
s_waitcnt lgkmcnt(0)
global_store_dword v6, v5, s[4:5]
s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_group_segment_fixed_size {size}
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.amdhsa_accum_offset 8
.end_amdhsa_kernel
"""
METADATA = """\
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .group_segment_fixed_size: «4096→4220»
.end_amdgpu_metadata
"""


def kernel(top="", pitch="«128→132»", size="«4096→4220»", more=""):
    text = TRANSPOSE.format(top=top, pitch=pitch, size=size, more=more)
    return f"; asmlint: target=gfx942 workgroup-size=1024\n.p2align 8\n{text}"


def versions(text):
    return [re.sub("«(.*?)→(.*?)»", side, text) for side in (r"\1", r"\2")]


def cured(text):
    snapshot = snapshot_of(text)
    [line] = [one.line for one in snapshot.findings if one.code == "lds/bank-conflict"][-1:]
    if not (cure := constant_cure(snapshot.view, line, snapshot.findings, snapshot.read)):
        return None
    lines = snapshot.view.source.lines.copy()
    for edit in sorted(cure.edits, key=lambda edit: edit.span, reverse=True):
        span, old = edit.span, lines[edit.span.line - 1]
        lines[span.line - 1] = old[: span.column - 1] + edit.text + old[span.end_column - 1 :]
    return "\n".join(lines).strip()


def output(text):
    out = np.zeros(1024, np.uint32)
    result = asmlint.run(text, 1, [out], packed=True)
    assert (result.completed, result.findings) == (True, [])
    return out.tolist()


@pytest.mark.parametrize(
    "text",
    [
        kernel(),
        kernel() + METADATA,
        kernel(pitch="«0x80→0x84»"),
        kernel("PITCH = «128→132»", "PITCH", "32 * PITCH"),
        kernel(".set N, 32\n.set PAD, «0→1»\n.set ROW, 4 * (N + PAD)", "ROW", "N * ROW"),
    ],
)
def test_the_padded_kernel_computes_the_same(text):
    before, after = versions(text)
    assert cured(before) == after.strip()
    assert output(before) == output(after)


@pytest.mark.parametrize(
    "text",
    [
        kernel(more="v_mov_b32 v0, v3"),
        kernel("PITCH = 128", "PITCH", more="v_add_u32 v6, PITCH, v6"),
        kernel("PITCH = 128", "PITCH") + ".long PITCH\n",
        kernel(more="v_lshlrev_b32 v3, 2, v0"),
        kernel(size="0"),
    ],
    ids=["address as data", "global address", "data", "shift", "dynamic LDS"],
)
def test_no_constant_is_changed_that_would_change_more_or_too_little(text):
    assert cured(versions(text)[0]) is None
