"""Hand-overs between workgroups, descriptors, lanes and the width of offsets."""

import re
import subprocess

import pytest
from snippets import expect, findings
from whole_kernels import whole

import asmlint
from asmlint.isa.memory.model import memory_model
from asmlint.isa.subtargets import SUBTARGETS, USUAL

RULES = {"select": "memory", "ignore": "memory/offset-wrap"}
START = (
    "s_load_dwordx4 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, 0\nv_mov_b32 v3, 1\n"
)
DATA, READ = "global_store_dword v1, v0, s[4:5]", "global_load_dword v5, v1, s[4:5]"
SWAP = "global_atomic_cmpswap v5, v1, v[4:5], s[4:5]"
NEXT_FLAG = "v_add_u32 v2, 4, v2|s_sub_u32 s9, s9, 1|s_cbranch_scc0 poll"


def names(code, target="gfx942", **more):
    text = whole(START + code.replace("|", "\n"), "*data *flag", target, **more)
    return [one.code[7:] for one in findings(text, target, **RULES)]


def poll(bits, inside=""):
    load = f"global_load_dword v4, v2, s[6:7] {bits}"
    return (
        f"poll: {inside}|{load}|v_readfirstlane_b32 s8, v4|s_cmp_eq_u32 s8, 0|s_cbranch_scc1 poll"
    )


@pytest.mark.parametrize(
    ("target", "code", "is_cached"),
    [
        ("gfx942", poll("sc0"), True),
        ("gfx942", poll("sc1"), False),
        ("gfx942", poll("", "buffer_inv sc1"), False),
        ("gfx942", poll("", "buffer_inv sc0"), True),
        ("gfx942", poll("", "v_add_u32 v2, 4, v2"), False),
        ("gfx942", poll("", "v_add_u32 v6, 4, v6|global_load_dword v7, v6, s[4:5]"), False),
        ("gfx942", f"{poll('sc0')}|{DATA}|{NEXT_FLAG}", True),
        ("gfx942", f"{poll('sc1')}|{DATA}|{NEXT_FLAG}", False),
        ("gfx90a", poll("glc"), False),
        ("gfx1030", poll("glc"), True),
        ("gfx1201", poll("scope:SCOPE_SE"), True),
        ("gfx1201", poll("scope:SCOPE_SYS"), False),
        ("gfx942", "poll: s_load_dword s8, s[6:7], 0|s_cmp_eq_u32 s8, 0|s_cbranch_scc1 poll", True),
    ],
)
def test_polls(target, code, is_cached):
    assert names(code, target) == ["cached-poll"] * is_cached


@pytest.mark.parametrize(
    ("code", "is_stale"),
    [
        (READ, True),
        (f"s_barrier|{READ} sc0", True),
        (f"{READ} sc1", False),
        (f"buffer_inv sc1|{READ}", False),
        (f"s_cbranch_vccz 1f|buffer_inv sc1|1: {READ}", True),
        (f"{READ}|1: {SWAP} sc0|s_cbranch_vccz 1b", False),
        (f"{READ}|1: {SWAP} offset:4 sc0|s_cbranch_vccz 1b", True),
        (f"{READ}|{SWAP} sc0", True),
    ],
)
def test_loads_after_a_poll(code, is_stale):
    assert names(f"{poll('sc1')}|{code}") == ["missing-acquire"] * is_stale


@pytest.mark.parametrize(("mask", "is_stale"), [(0, False), (1, True)])
def test_a_load_on_the_other_arm_of_an_if(mask, is_stale):
    code = (
        f"s_mov_b32 s9, 1|s_cmp_eq_u32 s6, 0|s_cbranch_scc1 join|{poll('sc1')}|"
        f"s_mov_b32 s9, {mask}|join: s_cmp_eq_u32 s9, 0|s_cbranch_scc1 out|{READ}|out:"
    )
    assert names(code, size=128) == ["missing-acquire"] * is_stale


FLAG, WAIT = "global_store_dword v2, v3, s[6:7] sc1", "s_waitcnt vmcnt(0)"
TICKET = "global_atomic_add v4, v2, v3, s[6:7] sc0"


@pytest.mark.parametrize(
    ("code", "is_early"),
    [
        (f"{DATA}|{WAIT}|{FLAG}", True),
        (f"{DATA}|{WAIT}|buffer_wbl2 sc1|{FLAG}", True),
        (f"{DATA} sc1|s_barrier|{FLAG}", True),
        (f"{DATA} sc0 sc1|s_mov_b32 s8, 1|s_store_dword s8, s[6:7], 0 glc", True),
        (f"{DATA}|{TICKET}|v_cmp_eq_u32 vcc, s8, v4", True),
        (f"{DATA} sc1|{WAIT}|{FLAG}", False),
        (f"{DATA} sc1|{READ}|s_waitcnt vmcnt(1)|{FLAG}", False),
        (f"{DATA}|buffer_wbl2 sc1|{WAIT}|{FLAG}", False),
        (f"{DATA}|global_atomic_add v2, v3, s[6:7]", False),
        (f"{DATA}|global_store_dword v2, v3, s[6:7]", False),
    ],
)
def test_flags_after_data(code, is_early):
    assert names(code) == ["missing-release"] * is_early


@pytest.mark.parametrize(
    ("plain", "after", "is_early"),
    [
        ("s[10:11]", "", False),
        ("s[4:5]", "", True),
        ("s[10:11]", "global_load_dword v5, v1, s[10:11] sc1", True),
    ],
)
def test_a_flag_does_not_announce_the_kernels_output(plain, after, is_early):
    code = (
        f"{START}s_load_dwordx2 s[10:11], s[0:1], 16|global_store_dword v1, v0, {plain} offset:256|"
        f"{DATA} sc1|{WAIT}|{FLAG}|{poll('sc1')}|{after}"
    )
    text = whole(code.replace("|", "\n"), "*partials *flag *output")
    assert len(findings(text, select="memory/missing-release")) == is_early


@pytest.mark.parametrize(
    ("before", "test", "is_early"),
    [
        ("", "s_cmp_eq_u32 s6, 0", False),
        (DATA, "s_cmp_eq_u32 s6, 0", True),
        ("", "v_readfirstlane_b32 s9, v0|s_cmp_eq_u32 s9, 0", True),  # another wave stores
    ],
)
def test_a_flag_on_the_other_arm_of_an_if(before, test, is_early):
    code = (
        f"{before}|s_mov_b32 s8, 1|{test}|s_cbranch_scc1 join|{DATA} offset:4|s_mov_b32 s8, 0|"
        f"join: s_barrier|s_cmp_eq_u32 s8, 0|s_cbranch_scc1 out|{FLAG}|out:"
    )
    assert names(code, size=128) == ["missing-release"] * is_early


def test_in_compiled_code_only_a_buffer_that_is_polled_is_a_flag():
    compiled = ".uses_dynamic_stack: false"
    assert names(f"{DATA}|{FLAG}", metadata=compiled) == []
    polling = f"{DATA}|{FLAG}|{poll('sc1')}"
    assert names(polling, metadata=compiled) == []
    assert names(f"{polling}|{READ} sc1", metadata=compiled) == ["missing-release"]


@pytest.mark.parametrize(
    ("before", "is_early"),
    [
        ("global_store_dword v1, v2, s[6:7] offset:4", False),  # it clears other flags
        ("global_store_dwordx4 v1, v[8:11], s[6:7] offset:16", True),
        ("global_atomic_smin v2, v0, s[4:5]", False),  # a status for the host
        (f"global_atomic_smin v2, v0, s[4:5]|{READ} sc1", True),
    ],
)
def test_what_a_compiled_kernel_does_not_hand_over(before, is_early):
    code = f"{poll('sc1')}|buffer_inv sc1|{before}|{FLAG}"
    assert names(code, metadata=".uses_dynamic_stack: false") == ["missing-release"] * is_early


HAND_OVER = """
define amdgpu_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %id, ptr addrspace(1) %own
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") ORDER1, align 4
  br label %poll
poll:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") ORDER2, align 4
  %done = icmp eq i32 %seen, 2
  br i1 %done, label %read, label %poll
read:
  %next = getelementptr i32, ptr addrspace(1) %own, i32 1024
  %value = load i32, ptr addrspace(1) %next
  store i32 %value, ptr addrspace(1) %own
  ret void
}"""


@pytest.mark.parametrize("target", USUAL)
def test_llvms_release_and_acquire_pass_and_its_relaxed_ones_are_repaired(target, llvm):
    def compiled(release, acquire):
        source = HAND_OVER.replace("ORDER1", release).replace("ORDER2", acquire)
        command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}"]
        return subprocess.run(
            command, input=source, capture_output=True, text=True, check=True
        ).stdout

    ordered, relaxed = compiled("release", "acquire"), compiled("monotonic", "monotonic")
    assert asmlint.check(ordered, **RULES) == []
    model = memory_model(target)
    assert all(line in ordered for line in (*model.invalidate, *model.write_back))
    codes = {one.code[7:] for one in asmlint.check(relaxed, **RULES)}
    assert codes == {"missing-release", "missing-acquire"}
    assert asmlint.fix(relaxed, **RULES).findings == []


def test_every_target_has_a_memory_model():
    assert all(memory_model(name).invalidate for name in SUBTARGETS)


@pytest.mark.parametrize(
    ("target", "size", "flags", "is_invalid"),
    [
        ("gfx942", "-1", "0x20000", False),
        ("gfx942", "-1", "0x31004000", True),
        ("gfx942", "-1", "0x800000", False),
        ("gfx942", "-1", "0x80020000", True),
        ("gfx942", "0", "0x20000", True),
        ("gfx942", "16", "0x20000", True),
        ("gfx1100", "-1", "0x20000", True),
        ("gfx1100", "-1", "0x31004000", False),
        ("gfx1201", "-1", "0x30000000", False),
    ],
)
def test_constant_descriptors(target, size, flags, is_invalid):
    code = f"s_mov_b32 s8, {flags}|s_mov_b32 s6, {size}|s_or_b32 s7, s8, 0"
    found = names(f"{code}|buffer_load_dword v4, v1, s[4:7], 0 offen offset:16", target)
    assert found == ["invalid-descriptor"] * is_invalid


@pytest.mark.parametrize(("other", "count"), [("0", 0), ("s9", 1)])
def test_a_descriptor_that_is_turned_off_on_purpose(other, count):
    load = "buffer_load_dword v4, v1, s[4:7], 0 offen"
    code = f"s_mov_b32 s6, -1|s_mov_b32 s7, 0|{load}|s_cselect_b32 s7, {other}, s8|{load}"
    assert names(code) == ["invalid-descriptor"] * count


PRODUCT = "v_mfma_f32_16x16x4_f32 v[8:11], v2, v3, 0"


@pytest.mark.parametrize(
    ("code", "overlaps"),
    [
        ("global_store_dwordx2 v1, v[2:3], s[4:5]", True),
        ("ds_write_b64 v1, v[2:3]", True),
        (f"{PRODUCT}|global_store_dword v2, v8, s[4:5]", True),
        ("v_and_b32 v1, 60, v1|v_lshrrev_b32 v4, 4, v0|v_mad_u32_u24 v1, v4, s6, v1"
         "|global_store_dwordx2 v1, v[2:3], s[4:5]", True),
        (DATA, False),
        ("global_store_dword v2, v3, s[4:5]", False),
        ("v_cmpx_eq_u32 vcc, s6, v0|global_store_dwordx2 v1, v[2:3], s[4:5]", False),
        ("v_mul_lo_u32 v1, v0, s6|global_store_dwordx2 v1, v[2:3], s[4:5]", False),
    ],
)  # fmt: skip
def test_lanes_that_overlap(code, overlaps):
    assert names(code) == ["overlapping-lanes"] * overlaps


def limits(code):
    text = whole(f"s_load_dwordx4 s[4:7], s[0:1], 0\n{code.replace('|', chr(10))}", "*x in im")
    assert not [one for one in findings(text) if one.code == "memory/offset-wrap"]
    found = findings(text, select="memory/offset-wrap")
    assert all(one.data["arguments"] == ["x"] for one in found)
    return [(re.search(r": (\w+)", one.message)[1], one.data["limit"]) for one in found]


ROW, ZERO = "v_mul_lo_u32 v2, s6, v0|", "v_mov_b32 v3, 0|"
OFFSET = "global_load_dword v4, v2, s[4:5]"
SCALED = "v_lshl_add_u64 v[2:3], v[2:3], {}, s[4:5]|global_load_dword v4, v[2:3], off".format


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (ROW + OFFSET, [("v_mul_lo_u32", 1 << 32), ("global_load_dword", 1 << 32)]),
        (ROW + ZERO + SCALED(2), [("v_mul_lo_u32", 1 << 34)]),
        (f"{ROW}v_ashrrev_i32 v3, 31, v2|{SCALED(1)}", [("v_mul_lo_u32", 1 << 32)]),
        (f"v_mul_u32_u24 v2, s6, 16|{ZERO}{SCALED(0)}", [("v_mul_u32_u24", 1 << 28)]),
        (f"{ROW}v_mul_hi_u32 v3, s6, v0|{SCALED(0)}", []),
        (f"v_lshlrev_b32 v2, 4, v0|{OFFSET}", []),
    ],
)
def test_steps_at_which_an_offset_wraps(code, expected):
    assert limits(code) == expected


def lds(code, size=64):
    text = whole(START + code.replace("|", "\n").replace("!", "; expect: lds/unwritten"), size=size)
    expect(text, select="lds/unwritten")


USE = "global_store_dword v1, v5, s[4:5]"


@pytest.mark.parametrize(
    "code",
    [
        f"ds_read_b32 v5, v1 !|{USE}|s_barrier|ds_write_b32 v1, v0",
        f"ds_write_b16 v1, v0|ds_read_b32 v5, v1 !|{USE}",
        f"ds_add_rtn_u32 v5, v1, v3|{USE}",
        "ds_write_b16 v1, v0|ds_read_b32 v5, v1",
        f"ds_write_b16 v1, v0|ds_read_b32 v5, v1|v_cndmask_b32 v5, 0, v5, vcc|{USE}",
        f"v_add_u32 v4, s6, v1|ds_write_b32 v4, v0|ds_read_b32 v5, v1 offset:512|{USE}",
        f"s_mov_b32 m0, 512|global_load_lds_dword v1, s[4:5]|ds_read_b32 v5, v1 offset:512|{USE}",
    ],
)
def test_reads_of_unwritten_lds(code):
    lds(code)


@pytest.mark.parametrize(("below", "mark"), [(2, ""), (3, "!")])
def test_an_unwritten_read_on_a_path_that_cannot_run(below, mark):
    lds(
        f"s_cmp_lt_u32 s6, {below}|s_cbranch_scc0 out|s_and_b32 s20, s6, 3|s_cmp_eq_u32 s20, 2|"
        f"s_cbranch_scc0 out|ds_read_b32 v5, v1 {mark}|{USE}|out: ds_write_b32 v1, v0 offset:512"
    )


@pytest.mark.parametrize(("product", "severity"), [(0, "warning"), (1, "hint")])
def test_an_unwritten_read_on_a_path_that_is_not_shown(product, severity):
    # Of a number and the next, one is even: their product is never 1.
    code = (
        f"{START}s_add_u32 s8, s6, 1|s_mul_i32 s8, s8, s6|s_cmp_eq_u32 s8, {product}|"
        f"s_cbranch_scc0 out|ds_read_b32 v5, v1|{USE}|out: ds_write_b32 v1, v0 offset:512"
    )
    found = findings(whole(code.replace("|", "\n")), select="lds/unwritten")
    assert [one.severity for one in found] == [severity]


@pytest.mark.parametrize(
    ("maker", "severity"), [("", "warning"), (".uses_dynamic_stack: false", "hint")]
)
def test_an_unwritten_read_by_a_wave_that_a_compiled_kernel_may_lack(maker, severity):
    code = (
        f"{START}v_cmp_gt_u32 vcc, 64, v0|s_cbranch_vccz 1f|ds_write_b32 v1, v0|"
        f"1: ds_read_b32 v5, v1|{USE}"
    )
    metadata = f".max_flat_workgroup_size: 128\n  {maker}"
    text = whole(code.replace("|", "\n"), "*data", metadata=metadata).partition("\n")[2]
    assert [one.severity for one in findings(text, select="lds/unwritten")] == [severity]


@pytest.mark.parametrize(
    ("offset", "work", "severity"),
    [(16, "", "hint"), (16, PRODUCT, "warning"), (0, "", "warning")],
)
def test_the_unread_part_of_a_border(offset, work, severity):
    code = (
        f"{START}top: ds_write_b32 v1, v0|ds_write_b32 v1, v0 offset:256|"
        f"ds_read_b32 v5, v1 offset:{offset}|{work}|s_sub_u32 s6, s6, 1|s_cbranch_scc0 top"
    )
    found = findings(whole(code.replace("|", "\n")), select="lds/unread")
    assert [one.severity for one in found] == [severity]


@pytest.mark.parametrize(("maker", "count"), [("v_mov_b32 v4, v0", 1), ("v_max_f32 v4, v0, v4", 0)])
def test_unread_lanes_of_a_reduction_are_no_tile(maker, count):
    code = (
        f"{START}top: {maker}|ds_write_b32 v1, v4|v_and_b32 v6, 60, v1|ds_read_b32 v5, v6|"
        "s_sub_u32 s6, s6, 1|s_cbranch_scc0 top"
    )
    assert len(findings(whole(code.replace("|", "\n")), select="lds/unread")) == count


@pytest.mark.parametrize(("size", "count"), [(256, 1), (512, 0)])
def test_a_second_stage_beyond_the_declared_lds(size, count):
    code = (
        f"{START}top: ds_write_b32 v1, v0|v_xor_b32 v1, 256, v1|s_sub_u32 s6, s6, 1|"
        "s_cbranch_scc0 top"
    )
    text = whole(code.replace("|", "\n"), fields=f".amdhsa_group_segment_fixed_size {size}")
    assert len(findings(text, select="kernel/lds-out-of-bounds")) == count


def test_another_waves_write_counts():
    exchange = f"ds_write_b32 v1, v0|s_barrier|v_xor_b32 v4, 256, v1|ds_read_b32 v5, v4 {{}}|{USE}"
    lds(exchange.format(""), size=128)
    lds(exchange.format("!"), size=64)


@pytest.mark.parametrize(("size", "is_short"), [("s8, s9", True), ("s8, s10", False)])
def test_a_buffers_size_in_elements(size, is_short):
    text = whole(
        f"""s_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dwordx4 s[8:11], s[0:1], 8
        s_lshl_b32 s10, s10, 2\ns_mul_i32 s6, {size}\ns_mov_b32 s7, 0x20000
        v_mul_lo_u32 v1, v0, s10\nbuffer_store_dword v0, v1, s[4:7], 0 offen""",
        "*c im in ildc",
    )
    assert [one.code for one in findings(text, **RULES)] == ["memory/element-size"] * is_short


@pytest.mark.parametrize(("bits", "expected"), [("", ["element-size"]), ("sc0 sc1", [])])
def test_partial_sums_for_other_workgroups_have_their_own_layout(bits, expected):
    code = "v_mul_lo_u32 v1, s2, v0|v_lshlrev_b32 v1, 1, v1|v_mul_f32 v2, v0, v0|"
    assert names(f"{code}global_store_dword v1, v2, s[4:5] {bits}") == expected


@pytest.mark.parametrize(("shift", "expected"), [(1, ["element-size"]), (2, [])])
def test_an_offset_that_turns_lanes_off_has_no_element_size(shift, expected):
    code = (
        f"v_mul_lo_u32 v1, s2, v0|v_lshlrev_b32 v1, {shift}, v1|v_mov_b32 v4, 0x7fffffff|"
        "v_cmp_gt_u32 vcc, s6, v0|v_cndmask_b32 v1, v4, v1, vcc|v_mov_b32 v5, 64|"
        "v_cmp_gt_u32 vcc, s7, v0|v_cndmask_b32 v5, v4, v5, vcc|v_add_u32 v1, v1, v5|"
        "v_mul_f32 v2, v0, v0|"
    )
    assert names(f"{code}global_store_dword v1, v2, s[4:5]") == expected
