"""The issue model, against the figures that its tables cite."""

import pytest

from asmlint import Linter
from asmlint.analysis.timing import memory_costs
from asmlint.analysis.timing.simulator import Scenario
from asmlint.analysis.timing.timeline import estimate
from asmlint.isa.timing import TIMINGS, Unit
from asmlint.lint.session import LintSession

MFMA = "v_mfma_f32_16x16x16_bf16 v[64:67], v[40:41], v[48:49], v[64:67]\n"
WIDE_MFMA = "v_mfma_f32_32x32x16_f16 v[64:79], v[40:43], v[48:51], v[64:79]\n"
WMMA = "v_wmma_f32_16x16x16_f16 v[64:71], v[40:{}], v[48:{}], v[64:71]\n"
ADD, EXP = "v_add_f32 v16, v2, v3\n", "v_exp_f32 v17, v2\n"
PACKED = "v_pk_mul_f32 v[18:19], v[2:3], v[4:5]\n"
LOAD = "buffer_load_dwordx4 v[16:19], v1, s[4:7], 0 offen\n"


def timeline(body, before="", target="gfx942", threads=None, **scenario):
    threads = threads or (64 if target.startswith("gfx9") else 32)
    text = f"k:\n{before}.p2align 6\nloop:\n{body}s_cbranch_scc0 loop\ns_endpgm\n"
    settings = Linter(target=target, workgroup_size=threads).settings
    context = LintSession(text, "k.s", settings).context
    assert context.program.problems == []
    [kernel] = context.program.kernels
    return estimate(kernel, context.lds(kernel), Scenario(**scenario))


def each(group, *options, **named):
    """Return the cycles that one more repetition of some instructions adds to a loop."""
    short, long = (timeline(group * times, *options, **named).hot_loop for times in (16, 32))
    return (long.cycles - short.cycles) / 16


@pytest.mark.parametrize(
    ("target", "group", "cycles"),
    [
        ("gfx942", ADD, 4),
        ("gfx942", EXP, 16),
        ("gfx950", EXP, 8),
        ("gfx942", EXP + ADD, 20),
        *(("gfx942", MFMA + ADD * n, cycles) for n, cycles in enumerate((16, 16, 16, 16, 20))),
        *(("gfx942", MFMA + EXP * n, 4 + 16 * n) for n in (1, 2, 3, 4)),
        *(("gfx942", MFMA + PACKED * n, 24 + 4 * n) for n in (1, 2, 3, 4)),
        ("gfx942", "v_mfma_f32_16x16x4_f32 v[64:67], v40, v48, v[64:67]\n" + ADD * 2, 40),
        ("gfx90a", "v_mfma_f32_16x16x4f32 v[64:67], v40, v48, v[64:67]\n" + ADD * 2, 32),
        ("gfx950", WIDE_MFMA + ADD * 6, 32),
        ("gfx950", WIDE_MFMA + ADD * 7, 36),
        ("gfx950", WIDE_MFMA + PACKED, 48),
        ("gfx942", "v_cmp_gt_i32 vcc, v2, v3\ns_mov_b32 s8, 0\n", 24),
        ("gfx942", f"v_cmp_gt_i32 vcc, v2, v3\n{ADD * 4}s_mov_b32 s8, 0\n", 24),
        ("gfx942", ADD * 4 + "ds_read_b32 v40, v1\n", 28),
        ("gfx1100", ADD, 1),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1)\nv_add_f32 v16, v16, v2\n", 5),
        ("gfx1200", "v_exp_f32 v16, v16\n", 10),
        ("gfx1200", "s_add_co_u32 s4, s5, s6\ns_wait_alu 0xfffe\n", 9),
        ("gfx1100", WMMA.format(47, 55) + ADD, 33),
        ("gfx1200", WMMA.format(43, 51), 16),
    ],
)
def test_cycles_of_a_group(target, group, cycles):
    assert each(group, "v_lshlrev_b32 v1, 2, v0\n", target) == cycles


def test_a_wave_of_64_takes_the_valu_of_rdna_twice():
    header = ".amdhsa_kernel k\n.amdhsa_wavefront_size32 0\n.amdhsa_next_free_vgpr 32\n"
    header += ".amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
    assert each(ADD, f".rodata\n{header}.text\n", "gfx1100", 64) == 2


def test_long_instructions_at_odd_addresses_wait_for_the_fetch():
    fma = "v_fma_f32 v16, v2, v3, v4\n" * 64
    aligned, odd = (timeline(text).hot_loop for text in (fma + "s_nop 0\n", "s_nop 0\n" + fma))
    assert odd.cycles - aligned.cycles == 15 * 4


@pytest.mark.parametrize(("threads", "cycles"), [(64, 64), (256, 256)])
def test_a_misaligned_read_is_served_a_lane_at_a_time(threads, cycles):
    read, address = "ds_read_b128 v[16:19], v1\n", "v_mul_u32_u24 v1, 20, v0\n"
    assert each(read, address, "gfx950", threads) == cycles
    assert timeline(read, address, "gfx950", threads).unmodelled == []


def test_a_misaligned_write_is_slowest_and_is_said_to_be_a_guess():
    write = "ds_write_b128 v1, v[16:19]\n"
    good, bad = (timeline(write * 8, f"v_mul_u32_u24 v1, {pitch}, v0\n") for pitch in (16, 20))
    assert bad.hot_loop.cycles > 2 * good.hot_loop.cycles
    assert (good.unmodelled, len(bad.unmodelled)) == ([], 8)


def test_an_instruction_with_no_figure_is_listed():
    assert len(timeline(f"{ADD}s_sleep 4\nv_rcp_f64 v[2:3], v[4:5]\n").unmodelled) == 2


@pytest.mark.parametrize(
    ("address", "lines", "basis"),
    [
        ("v_lshlrev_b32 v1, 4, v0", 8, memory_costs.KNOWN),
        ("v_lshlrev_b32 v1, 14, v0", 64, memory_costs.KNOWN),
        ("v_mov_b32 v1, 0", 1, memory_costs.KNOWN),
        ("v_mul_lo_u32 v1, s8, v0", 64, memory_costs.LARGE_STRIDES),
        ("v_min_u32 v1, s8, v0\nv_lshlrev_b32 v1, 4, v1", 8, memory_costs.LARGE_STRIDES),
        (
            "v_lshrrev_b32 v1, 3, v0\nv_lshlrev_b32 v1, 2, v1\nglobal_load_dword v1, v1, s[0:1]\n"
            "s_waitcnt vmcnt(0)\nv_and_b32 v2, 7, v0\nv_lshl_add_u32 v1, v2, 4, v1",
            8,
            memory_costs.ROWS_APART,
        ),
    ],
)
def test_the_cache_lines_that_lanes_touch(address, lines, basis):
    cost = [*timeline(LOAD, f"{address}\n").memory.values()][-1]
    assert (cost.lines, cost.basis) == (lines, basis)


def test_an_access_that_only_unusual_arguments_reach_is_priced_too():
    before = "v_lshlrev_b32 v1, 14, v0\ns_cmp_eq_u32 s8, 7\ns_cbranch_scc1 go\ns_endpgm\ngo:\n"
    assert [cost.lines for cost in timeline(LOAD, before).memory.values()] == [64]


@pytest.mark.parametrize(("shift", "threads", "cycles"), [(4, 64, 16), (4, 256, 64), (14, 64, 128)])
def test_loads_go_at_the_pace_of_their_unit(shift, threads, cycles):
    assert each(LOAD, f"v_lshlrev_b32 v1, {shift}, v0\n", threads=threads) == cycles


@pytest.mark.parametrize("latency", [300, 900])
def test_a_prefetch_hides_the_latency_that_is_given(latency):
    work, address = MFMA * 64, "v_lshlrev_b32 v1, 4, v0\n"
    early, late = (
        timeline(body, address, memory_latency=latency).hot_loop
        for body in (f"{LOAD}{work}s_waitcnt vmcnt(0)\n", f"{LOAD}s_waitcnt vmcnt(0)\n{work}")
    )
    assert early.spent.memory == 0
    assert latency <= late.spent.memory <= latency + 20


def test_other_waves_fill_a_stall_until_a_unit_is_full():
    body = f"{LOAD}s_waitcnt vmcnt(0)\n{MFMA * 16}"
    loops = [
        timeline(body, "v_lshlrev_b32 v1, 4, v0\n", threads=256, waves_per_simd=waves).hot_loop
        for waves in (1, 2, 8)
    ]
    assert loops[1].cycles < 1.1 * loops[0].cycles
    assert loops[2].cycles == pytest.approx(8 * 16 * 16, rel=0.02) == loops[2].busy[Unit.MATRIX]
    assert loops[0].spent.shared == 0 < loops[2].spent.shared


def test_two_waves_of_a_workgroup_share_a_simd_and_meet_at_its_barrier():
    loop = timeline(f"{ADD * 32}s_barrier\n", threads=512).hot_loop
    assert loop.waves == 2 and loop.cycles > 2 * 32 * 4
    assert loop.issue_by_class == {"VALU": 128, "wait": 4, "scalar": 4}


@pytest.mark.parametrize("target", TIMINGS)
def test_every_row_has_evidence(target):
    timing = TIMINGS[target]
    assert all(row.evidence for row in (*timing.rates, *timing.delays, timing.memory, timing))
