"""The second entry of a kernel whose arguments are preloaded into SGPRs."""

import pytest
from snippets import expect, findings

import asmlint
from asmlint.host import SystemHost
from asmlint.program.code import Code
from asmlint.program.decoding.decoder import encoded_size
from asmlint.syntax.reader import read
from asmlint.syntax.source import Source
from asmlint.syntax.unit import Assumptions


def kernel(code, target="gfx942", length=1):
    return f"""\
.amdgcn_target "amdgcn-amd-amdhsa--{target}"
k:
{code}
.rodata
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_kernarg_preload_length {length}
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 8
  .amdhsa_group_segment_fixed_size 1024
.end_amdhsa_kernel
"""


ALIGNED = "s_nop 0\ns_branch body\n.p2align 8\nbody: s_endpgm"


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (kernel(ALIGNED), {0: 2}),
        (kernel(ALIGNED.replace("8", "9")), {0: 2}),
        (kernel(".rept 70\ns_nop 0\n.endr\ns_endpgm"), {0: 64}),
        (kernel(ALIGNED, length=0), {}),
        (kernel(ALIGNED, "gfx1250"), {}),
        (kernel("s_endpgm"), {}),
        (kernel(".rept 63\ns_nop 0\n.endr\ns_mov_b32 s4, 999\ns_endpgm"), {}),
    ],
)
def test_where_the_entry_is(text, entries):
    unit = read(Source(text, "k.s"), Assumptions(SystemHost(open)), encoded_size)
    assert Code(unit, unit.subtarget).preload_entries == entries


def two_entries(prolog, preloaded, body):
    return kernel(f"{prolog}\ns_branch body\n.p2align 8\n{preloaded}\nbody:\n{body}\ns_endpgm")


LOAD = "s_load_dword s8, s[0:1], 0\ns_waitcnt lgkmcnt(0)"
EXCHANGE = """\
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, s8, v1
ds_write_b32 v1, v0
s_waitcnt lgkmcnt(0)
ds_read_b32 v3, v2"""


def test_code_after_the_entry_is_checked_as_part_of_the_kernel():
    body = """\
v_lshlrev_b32 v1, 2, v0
ds_write_b32 v1, v0
s_cmp_eq_u32 s8, 1
s_cbranch_scc1 skip
global_load_dword v2, v1, s[0:1]
skip: s_cmp_eq_u32 s8, 1
s_cbranch_scc1 last
s_waitcnt vmcnt(0)
last: v_mov_b32 v2, 0"""
    expect(two_entries(LOAD, "s_mov_b32 s8, s2", body), workgroup_size=256)


@pytest.mark.parametrize(("first", "second"), [(0, 256), (256, 0)])
def test_a_race_from_either_entry_is_found(first, second):
    body = f"{EXCHANGE} ; expect: barrier/write-then-read"
    text = two_entries(f"s_movk_i32 s8, {first}", f"s_movk_i32 s8, {second}", body)
    expect(text, workgroup_size=128)


def test_a_wait_that_only_the_second_entry_lacks():
    use = "s_add_u32 s9, s8, 1 ; expect: waitcnt/read-before-wait"
    expect(two_entries(LOAD, "s_load_dword s8, s[0:1], 0", use))


def test_what_the_prolog_wrote_is_unwritten_after_the_second_entry():
    expect(two_entries(LOAD, "s_add_u32 s9, s8, 1 ; expect: kernel/unwritten-register", ""))


def test_an_assumed_value_holds_at_both_entries():
    prolog = "s_load_dword s2, s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 s8, s2"
    text = two_entries(prolog, "s_mov_b32 s8, s2", EXCHANGE)
    expect(f"; asmlint: assume s2=4\n{text}", workgroup_size=128)


def test_a_value_assumed_in_a_compilers_prolog_stands_for_the_preloaded_one():
    prolog = "s_load_dword s2, s[0:1], 0 ; asmlint: assume s2=4\ns_waitcnt lgkmcnt(0)"
    expect(two_entries(prolog, "", f"s_mov_b32 s8, s2\n{EXCHANGE}"), workgroup_size=128)


def test_the_next_kernel_is_no_entry():
    text = kernel("s_endpgm\n.p2align 8\nnext: v_add_u32 v9, v0, v0\ns_endpgm")
    assert findings(f"{text}.amdhsa_kernel next\n.end_amdhsa_kernel") == []


@pytest.mark.parametrize("preloaded", ["again: s_cbranch_scc1 again", "s_branch k"])
def test_a_report_has_one_kernel_with_the_blocks_of_both_entries(preloaded):
    (only,) = asmlint.Linter().report(two_entries(LOAD, preloaded, ""))["kernels"]
    assert len(only["blocks"]) == 3
