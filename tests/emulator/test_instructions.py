"""Modifiers, lane moves, memory and control flow, with values worked out from the guides."""

import numpy as np
import pytest
from launches import after, check

LANES = range(64)
WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)"
GIVEN = (
    "v_mov_b32 v2, 0xaaaabbbb\nv_mov_b32 v3, 0x4000bc00\nv_mov_b32 v4, 0x44003800\n"  # 2, -1; 4, .5
)


@pytest.mark.parametrize(
    ("target", "line", "word"),
    [
        ("gfx942", "v_add_f16 v2, v3, v4", 0x0000B800),
        ("gfx1100", "v_add_f16 v2.h, v3.h, v4.l", 0x4100BBBB),
        ("gfx942", "v_fma_f16 v2, v3, v4, 0 op_sel:[1,1,0,1]", 0x4800BBBB),
        ("gfx942", "v_pk_mul_f16 v2, v3, v4 op_sel:[1,0] neg_hi:[0,1]", 0xC8003C00),
        ("gfx942", "v_pk_add_f16 v2, v3, 1.0 op_sel_hi:[1,0]", 0x42000000),
        ("gfx942", "v_fma_mix_f32 v2, v3, v4, 1.0 op_sel:[1,1,0] op_sel_hi:[1,1,0]", 0x41100000),
        ("gfx942", "v_dot2_f32_f16 v2, v3, v4, 0 neg_lo:[1,0,0]", 0x41080000),
        ("gfx942", "v_add_f32 v2, -|v3|, 4.0 clamp", 0x3F800000),
        ("gfx1200", "v_add_f32 v2, 1.0, 2.0 div:2", 0x3FC00000),
        ("gfx942", "v_sub_u32 v2, v3, v4 clamp", 0),
        ("gfx942", "v_mov_b32_sdwa v2, sext(v3) dst_sel:WORD_1 src0_sel:BYTE_1", 0xFFBCBBBB),
        (
            "gfx942",
            "v_mov_b32_sdwa v2, v3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_1",
            0xFFFFBC00,
        ),
        ("gfx942", "v_cvt_pk_fp8_f32 v2, 1.0, -2.0 op_sel:[0,0,1]", 0xC840BBBB),
        ("gfx950", "v_cvt_pk_fp8_f32 v2, 1.0, -2.0", 0xAAAAC038),
        ("gfx1200", "v_cvt_f32_fp8 v2, v3 byte_sel:3", 0x40000000),
        ("gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0\nv_add_f32 v2, 1, 1", 0),
        ("gfx942", "v_add_f32 v2, 1, 1", 2),
        ("gfx1100", "v_dual_mov_b32 v3, v2 :: v_dual_mov_b32 v2, v3", 0x4000BC00),
        ("gfx1100", "s_mov_b32 m0, 1\nv_movrels_b32 v2, v3", 0x44003800),
        (
            "gfx942",
            "s_set_gpr_idx_on 1, gpr_idx(SRC0)\nv_mov_b32 v2, v3\ns_set_gpr_idx_off",
            0x44003800,
        ),
    ],
)
def test_modifiers(target, line, word):
    assert set(after(GIVEN + line, "v2", target=target, size=32)[:32]) == {word}


@pytest.mark.parametrize(
    ("target", "line", "source"),
    [
        ("gfx942", "v_mov_b32_dpp v2, v0 row_shr:1", lambda n: n - 1 if n % 16 else 99),
        (
            "gfx942",
            "v_mov_b32_dpp v2, v0 row_shl:2 bound_ctrl:0",
            lambda n: (n + 2) * (n % 16 < 14),
        ),
        (
            "gfx942",
            "v_mov_b32_dpp v2, v0 row_bcast:15 row_mask:0xa",
            lambda n: n // 16 * 16 - 1 if n & 16 else 99,
        ),
        (
            "gfx942",
            "v_mov_b32_dpp v2, v0 quad_perm:[1,0,3,2] bank_mask:1",
            lambda n: n ^ 1 if n % 16 < 4 else 99,
        ),
        ("gfx942", f"ds_bpermute_b32 v2, v1, v0 offset:8\n{WAIT}", lambda n: (n + 2) % 64),
        ("gfx942", f"ds_permute_b32 v2, v1, v0 offset:8\n{WAIT}", lambda n: (n - 2) % 64),
        ("gfx942", f"ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,16)\n{WAIT}", lambda n: n ^ 16),
        ("gfx942", f"ds_swizzle_b32 v2, v0 offset:0x041f\n{WAIT}", lambda n: n ^ 1),
        ("gfx942", "v_writelane_b32 v2, 5, 7", lambda n: 5 if n == 7 else 99),
        ("gfx950", "v_permlane32_swap_b32 v2, v0", lambda n: n - 32 if n >= 32 else 99),
        ("gfx950", "v_permlane16_swap_b32 v0, v2", lambda n: 99 if n & 16 else n + 16),
        (
            "gfx1100",
            "s_mov_b32 s8, 0x76543210\nv_permlanex16_b32 v2, v0, s8, 0xfedcba98",
            lambda n: n ^ 16,
        ),
        ("gfx1100", "v_permlane64_b32 v2, v0", lambda n: n ^ 32),
    ],
)
def test_lane_moves(target, line, source):
    found = after(f"v_mov_b32 v2, 99\n{line}", "v2", target=target, wave_size=64)
    assert found == list(map(source, LANES))


@pytest.mark.parametrize(("bits", "size"), [(16, 64), (8, 64), (6, 96), (4, 64)])
def test_a_transposing_read_gives_each_lane_a_column(bits, size):
    tiles = np.random.default_rng(0).integers(0, 1 << bits, (4, size // bits, 16))

    def words(elements):
        lanes = elements.reshape(64, -1).tolist()
        numbers = (sum(one << bits * n for n, one in enumerate(lane)) for lane in lanes)
        return np.array([[n >> 32 * word & 0xFFFFFFFF for word in range(4)] for n in numbers], "u4")

    result = f"v[8:{7 + size // 32}]"
    body = f"v_lshlrev_b32 v1, 4, v0\nglobal_load_dwordx4 v[2:5], v1, s[4:5]\n{WAIT}\n"
    body += f"ds_write_b128 v1, v[2:5]\nds_read_b{size}_tr_b{bits} {result}, v1\n{WAIT}"
    wanted = words(tiles.swapaxes(1, 2)).T[: size // 32].tolist()
    assert after(body, result, words(tiles), target="gfx950") == wanted


def test_atomics_on_one_address_take_turns():
    total = np.zeros(1, np.uint32)
    body = f"v_mov_b32 v3, 0\nglobal_atomic_add v2, v3, v0, s[4:5] sc0\n{WAIT}"
    assert after(body, "v2", total) == [n * (n - 1) // 2 for n in LANES]
    assert total.tolist() == [sum(LANES)]


@pytest.mark.parametrize(
    ("target", "line", "left"),
    [
        ("gfx942", "ds_cmpst_b32 v1, v2, v3", 9),
        ("gfx1100", "ds_cmpstore_b32 v1, v2, v3", 5),
        ("gfx942", "ds_inc_u32 v1, v2", 0),
        ("gfx942", "ds_dec_u32 v1, v3", 4),
        ("gfx942", "ds_rsub_u32 v1, v3", 4),
        ("gfx942", "ds_max_i32 v1, v3", 9),
        ("gfx942", "ds_mskor_b32 v1, v2, v3", 9),
        ("gfx942", "ds_xor_b32 v1, v3", 12),
    ],
)
def test_atomics(target, line, left):
    body = (
        f"v_mov_b32 v2, 5\nv_mov_b32 v3, 9\nds_write_b32 v1, v2\n{line}\nds_read_b32 v2, v1\n{WAIT}"
    )
    assert set(after(body, "v2", target=target, size=32)[:32]) == {left}


def test_a_flat_access_reaches_lds_scratch_and_global_memory_by_lane():
    out = np.zeros(64, np.uint32)
    body = f"""s_mov_b64 s[8:9], src_shared_base
    s_mov_b64 s[10:11], src_private_base
    v_mov_b32 v2, v1
    v_mov_b32 v3, s5
    s_mov_b64 exec, 0xff
    v_mov_b32 v3, s9
    s_mov_b64 exec, 0xf
    v_mov_b32 v3, s11
    s_mov_b64 exec, -1
    flat_store_dword v[2:3], v0
    flat_load_dword v4, v[2:3]
    {WAIT}"""
    assert after(body, "v4", out) == [*LANES]
    assert out.tolist() == [0] * 8 + [*range(8, 64)]


def test_waves_part_and_meet_again_and_a_call_returns():
    out = np.zeros((5, 128), np.uint32)
    body = """v_readfirstlane_b32 s8, v0
    s_lshr_b32 s8, s8, 6
    s_add_u32 s8, s8, s2
    v_mov_b32 v2, 0
    top:
    s_call_b64 s[30:31], add_three
    s_sub_u32 s8, s8, 1
    s_cbranch_scc0 top
    s_barrier
    v_lshl_add_u32 v1, s2, 9, v1
    global_store_dword v1, v2, s[4:5]
    s_endpgm
    add_three:
    v_add_u32 v2, 3, v2
    s_setpc_b64 s[30:31]"""
    result = check(body, out, size=128, grid=5)
    trips = np.add.outer(np.arange(5), np.arange(128) // 64) + 1
    assert out.tolist() == (3 * trips).tolist()
    assert result.instructions == 10 * 11 + 5 * trips[:, ::64].sum()


@pytest.mark.parametrize("line", ["s_memtime s[8:9]", "s_trap 2", "v_cubeid_f32 v2, v0, v0, v0"])
def test_what_is_not_emulated_stops_the_run_and_is_named(line):
    result = check(f"{line} ; expect: coverage/not-emulated")
    assert not result.completed
    assert result.findings[0].message.startswith(line.split()[0])
