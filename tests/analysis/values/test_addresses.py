"""The address of every lane, recovered from the code."""

import pytest
from snippets import expect, findings, text_of

from asmlint.analysis.lds.fixed_points import FixedPoints
from asmlint.program.decoding.decoder import encoded_size
from asmlint.program.kernels import build_program
from asmlint.syntax.reader import read
from asmlint.syntax.source import Source
from asmlint.syntax.unit import Assumptions


def addresses(code, target="gfx950", size=(64, 1, 1)):
    """Return each set of lane addresses that a read of v1 has after some code."""
    text = f"; asmlint: target={target}\n{text_of(code)}\nds_read_u8 v99, v1\n"
    unit = read(Source(text, "k.s"), Assumptions(None, workgroup_size=size), encoded_size)
    program = build_program(unit, unit.target.subtarget)
    assert unit.problems == program.problems == []
    behaviour = FixedPoints(program.kernels[0]).behaviour
    assert not behaviour.unresolved
    return [
        [None if lane is None else lane + access.starts[0] for lane in access.pattern.addresses]
        for access in behaviour.accesses[behaviour.instructions[-1]]
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("v_lshl_add_u32 v1, v0, 3, 5", lambda i: 8 * i + 5),
        ("v_add_lshl_u32 v1, v0, 3, 2", lambda i: 4 * (i + 3)),
        ("v_subrev_u32 v1, 7, v0\nv_add_u32 v1, 9, v1", lambda i: i + 2),
        ("v_bfe_u32 v1, v0, 2, 3", lambda i: i >> 2 & 7),
        ("v_bfe_i32 v1, v0, 1, 1\nv_and_b32 v1, 48, v1", lambda i: 48 * (i >> 1 & 1)),
        ("v_mul_i32_i24 v1, -2, v0\nv_add_u32 v1, 200, v1", lambda i: 200 - 2 * i),
        ("s_mov_b32 s0, 0x55555556\nv_mul_hi_u32 v1, v0, s0", lambda i: i // 3),
        ("v_xad_u32 v1, v0, 5, 1", lambda i: (i ^ 5) + 1),
        ("v_bitop3_b32 v1, v0, 12, 5 bitop3:0x6a", lambda i: i & 12 ^ 5),
        ("s_mov_b32 s0, 0x0c0c0400\nv_perm_b32 v1, v0, 3, s0", lambda i: i << 8 | 3),
        ("v_mbcnt_lo_u32_b32 v1, -1, 0\nv_mbcnt_hi_u32_b32 v1, -1, v1", lambda i: i),
        ("v_mad_u64_u32 v[2:3], s[0:1], v0, 6, v[0:1]\nv_mov_b32 v1, v2", lambda i: 7 * i),
        ("v_cmp_gt_u32 vcc, 40, v0\nv_cndmask_b32 v1, 9, v0, vcc", lambda i: i if i < 40 else 9),
        ("v_add_co_u32 v2, vcc, -8, v0\nv_addc_co_u32 v1, vcc, 0, v0, vcc", lambda i: i + (i > 7)),
        ("v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,2]", lambda i: i ^ 1),
        ("v_mov_b32_dpp v1, v0 row_ror:1", lambda i: i & 48 | (i - 1) % 16),
        (
            "v_xor_b32 v2, 9, v0\nv_lshlrev_b32 v2, 2, v2\nds_bpermute_b32 v1, v2, v0",
            lambda i: i ^ 9,
        ),
        (
            "v_lshlrev_b32 v2, 8, v0\nv_mov_b32_sdwa v1, v2 dst_sel:DWORD src0_sel:BYTE_1",
            lambda i: i,
        ),
        ("v_mov_b32 v1, v0\nv_writelane_b32 v1, 50, 3", lambda i: 50 if i == 3 else i),
        ("v_readlane_b32 s0, v0, 9\ns_bfe_u32 s0, s0, 0x20002\nv_mov_b32 v1, s0", lambda i: 2),
        ("s_movk_i32 s0, 0xfff0\ns_addk_i32 s0, 0x20\nv_mov_b32 v1, s0", lambda i: 16),
        ("s_cmp_lt_i32 -1, 0\ns_cselect_b32 s0, 4, 8\nv_mov_b32 v1, s0", lambda i: 4),
        ("s_cmp_lt_u32 -1, 0\ns_cselect_b32 s0, 4, 8\nv_mov_b32 v1, s0", lambda i: 8),
        ("v_accvgpr_write_b32 a7, v0\nv_accvgpr_read_b32 v1, a7", lambda i: i),
        ("v_add_u32 v1, PITCH, v0\n.set PITCH, 132", lambda i: i + 132),
        (
            "scratch_store_dword off, v0, off offset:8\nscratch_load_dword v1, off, off offset:8",
            lambda i: i,
        ),
        # EXEC
        ("v_mov_b32 v1, v0\ns_mov_b64 exec, 0xffffffff", lambda i: i if i < 32 else None),
        ("v_mov_b32 v1, v0\nv_cmpx_ne_u32 vcc, s4, v0", lambda i: i),
        ("v_mov_b32 v1, v0\nv_cmpx_gt_u32 vcc, 3, v0", lambda i: i if i < 3 else None),
        (
            "v_mov_b32 v1, v0\ns_mov_b64 exec, 15\nv_mov_b32 v1, 60\ns_mov_b64 exec, -1",
            lambda i: 60 if i < 4 else i,
        ),
        (
            "v_mov_b32 v1, v0\nv_cmp_lt_f32 vcc, v7, v8\ns_and_saveexec_b64 s[4:5], vcc\n"
            "v_mov_b32 v2, 0\ns_or_b64 exec, exec, s[4:5]\nv_add_u32 v1, 1, v1",
            lambda i: i + 1,
        ),
        (
            "v_cmp_lt_f32 vcc, v7, v8\ns_and_b64 exec, exec, vcc\nv_add_u32 v1, 2, v0",
            lambda i: i + 2,
        ),
    ],
)
def test_arithmetic(code, expected):
    assert addresses(code) == [[expected(lane) for lane in range(64)]]


def test_work_item_ids_are_packed_from_gfx90a_on():
    rows = [[(64 * wave + lane) // 16 for lane in range(64)] for wave in range(2)]
    assert addresses("v_bfe_u32 v1, v0, 10, 10", "gfx90a", (16, 8, 1)) == rows
    assert addresses("", "gfx908", (16, 8, 1)) == rows


def test_the_last_wave_may_be_partly_idle():
    assert addresses("v_mov_b32 v1, v0", size=(66, 1, 1))[1] == [64, 65, *[None] * 62]


def test_a_loop_of_unknown_length_shows_both_buffers():
    found = addresses("""
        v_mov_b32 v1, 0
        top: v_xor_b32 v1, 64, v1
        s_sub_u32 s4, s4, 1
        s_cmp_lg_u32 s4, 0
        s_cbranch_scc1 top
    """)
    assert sorted(lanes[0] for lanes in found) == [0, 64]


def test_a_very_long_loop_is_left():
    assert addresses("""
        s_mov_b32 s4, 0
        top: s_add_u32 s4, s4, 1
        s_cmp_lt_u32 s4, 100000000
        s_cbranch_scc1 top
        v_mov_b32 v1, 8
    """) == [[8] * 64]  # fmt: skip


@pytest.mark.parametrize(
    "branches",
    [
        "s_cmp_lt_u32 s4, 1\ns_cbranch_scc0 out\ns_and_b32 s5, s4, 1\ns_cbranch_scc0 out",
        "s_add_u32 s5, s4, 63\ns_lshr_b32 s5, s5, 6\ns_cmp_eq_u32 s5, 2\ns_cbranch_scc0 out\n"
        "s_cmp_gt_u32 s4, 128\ns_cbranch_scc0 out",
    ],
)
def test_an_access_on_a_path_that_cannot_run_is_not_out_of_bounds(branches):
    code = f"{branches}\nv_mov_b32 v1, 65532\nds_write_b32 v1, v0 offset:4\nout: s_endpgm"
    assert findings(code, workgroup_size=64) == []
    possible = code.replace("s4, 1\ns_cbranch", "s4, 3\ns_cbranch").replace("128", "127")
    assert [one.code for one in findings(possible, workgroup_size=64)] == [
        "kernel/lds-out-of-bounds"
    ]


@pytest.mark.parametrize(
    "code",
    [
        "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)",
        "v_sin_f32 v1, v0",
        "v_mul_lo_u32 v1, v0, s4",
        "s_set_gpr_idx_on s4, gpr_idx(SRC0)\nv_mov_b32 v1, v0\ns_set_gpr_idx_off",
    ],
)
def test_an_unknown_address_is_said_to_be_unchecked(code):
    text = f"{code}\nds_read_b32 v2, v1 ; expect: coverage/lds-address"
    expect(text, workgroup_size=64, ignore="coverage/indexed-registers")


def test_a_function_that_nothing_calls_is_not_taken_for_a_kernel():
    expect("f: ds_read_b32 v2, v0 ; expect: coverage/lds-address\ns_setpc_b64 s[30:31]")


@pytest.mark.parametrize(
    ("fields", "code", "expected"),
    [
        (".reqd_workgroup_size: [128, 1, 1]", "", "barrier/write-then-write"),
        (".max_flat_workgroup_size: 128", "", "barrier/write-then-write"),
        (".max_flat_workgroup_size: 1024", "", "coverage/workgroup-size"),
        (".max_flat_workgroup_size: 128", "v_bfe_u32 v5, v0, 10, 10", "coverage/workgroup-size"),
    ],
)
def test_workgroup_size_from_the_metadata(fields, code, expected):
    found = findings(f"""
        k: {code}
        v_lshlrev_b32 v1, 2, v0
        ds_write_b32 v1, v0
        ds_write_b32 v1, v0 offset:256
        s_endpgm
        .amdhsa_kernel k
          .amdhsa_system_vgpr_workitem_id 2
        .end_amdhsa_kernel
        .amdgpu_metadata
        amdhsa.kernels:
          - .symbol: k.kd
            {fields}
        .end_amdgpu_metadata
    """, ignore="coverage/lds-address")  # fmt: skip
    assert [finding.code for finding in found] == [expected]


@pytest.mark.parametrize(
    ("opcode", "inputs", "expected"),
    [
        ("v_add_min_i32", (0x7FFFFFFF, 1, 9), 9),
        ("v_add_max_i32", (0x80000000, -1, 9), 9),
        ("v_add_min_u32", (-1, 2, 9), 9),
        ("v_add_max_u32", (-1, 2, 9), 255),
        ("v_add_max_i32", (-3, 20, 9), 17),
    ],
)
def test_the_sum_saturates_before_a_minimum_or_maximum(opcode, inputs, expected):
    code = "v_mov_b32 v2, {}\n{} v1, v2, {}, {}".format(inputs[0], opcode, *inputs[1:])
    found = addresses(f"{code}\nv_and_b32 v1, 255, v1", "gfx1250", (32, 1, 1))
    assert found == [[expected] * 32]


@pytest.mark.parametrize("kind", ["u32", "i32"])
@pytest.mark.parametrize(
    ("target", "scc"), [("gfx90a", 0), ("gfx942", 1), ("gfx1030", 0), ("gfx1201", 1)]
)
def test_the_maximum_of_equal_scalars_sets_scc_as_each_guide_says(target, scc, kind):
    code = f"s_max_{kind} s0, 7, 7\ns_cselect_b32 s0, 1, 0\nv_mov_b32 v1, s0"
    assert addresses(code, target, (32, 1, 1))[0][0] == scc
