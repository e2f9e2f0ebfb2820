"""Sizes that are taken for indices, trip counts and copied stores, each beside its sound twin."""

import pytest
from snippets import findings
from whole_kernels import whole

START = "s_load_dwordx4 s[4:7], s[0:1], 0|"
AS_SIZE = "s_mul_i32 s8, s6, s2|"
KEEP = "|s_and_saveexec_b64 s[10:11], vcc"
AS_ROW = "|v_mul_lo_u32 v2, v1, s7"


def count(code, rule, **options):
    text = whole((START + code).replace("|", "\n"), "*x in istride", **options)
    return len(findings(text, select=rule))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{AS_SIZE}v_cmp_ge_u32 vcc, s6, v0{KEEP}", 1),
        (f"{AS_SIZE}v_cmpx_le_i32_e64 vcc, v0, s6", 1),
        (f"v_cmp_gt_u32 vcc, s6, v3|v_cmp_ge_u32 vcc, s6, v0{KEEP}", 1),
        (f"{AS_SIZE}s_mov_b32 s9, s6|v_min_u32 v1, s9, v0{AS_ROW}", 1),
        (f"{AS_SIZE}v_cmp_gt_u32 vcc, s6, v0{KEEP}", 0),
        (f"v_cmp_ge_u32 vcc, s6, v0{KEEP}", 0),
        (f"{AS_SIZE}v_cmp_le_u32 vcc, s6, v0{KEEP}", 0),
        (f"{AS_SIZE}v_cmp_ge_u32 vcc, s6, v0|s_andn2_b64 exec, exec, vcc", 0),
        (f"s_sub_u32 s9, s6, 1|v_min_u32 v1, s9, v0{AS_ROW}", 0),
        (f"{AS_SIZE}v_min_u32 v1, s6, v0|v_sub_u32 v2, v1, v3", 0),
    ],
)
def test_a_size_as_the_last_index(code, expected):
    assert count(code, "dataflow/off-by-one") == expected


def test_a_compiled_guard_is_the_sources_own():
    code = f"{AS_SIZE}v_cmp_ge_u32 vcc, s6, v0{KEEP}"
    assert count(code, "dataflow/off-by-one", metadata=".uses_dynamic_stack: false") == 0


@pytest.mark.parametrize(
    ("shift", "second", "expected"),
    [
        (4, "v[6:7], v[8:9], a[0:3]", 1),
        (5, "v[6:7], v[8:9], a[0:3]", 0),
        (6, "v[6:7], v[8:9], a[0:3]", 0),
        (4, "v[2:3], v[8:9], a[0:3]", 0),
        (4, "v[6:7], v[8:9], 0", 0),
    ],
)
def test_a_trip_count_against_the_depth_of_a_trip(shift, second, expected):
    step = "v_mfma_f32_16x16x16_f16 a[0:3], "
    code = (
        f"s_lshr_b32 s8, s6, {shift}|top: {step}v[2:3], v[4:5], a[0:3]|{step}{second}|"
        "s_sub_u32 s8, s8, 1|s_cmp_lg_u32 s8, 0|s_cbranch_scc1 top"
    )
    assert count(code, "dataflow/trip-count") == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("v_mov_b32 v3, 0", 1),
        ("v_add_u32 v1, 256, v1", 0),
        ("s_not_b64 exec, exec", 0),
        ("global_load_dword v3, v4, s[4:5]", 0),
        ("s_barrier", 0),
    ],
)
def test_two_stores_to_one_address(between, expected):
    code = f"global_store_dword v1, v2, s[4:5]|{between}|global_store_dword v1, v3, s[4:5]"
    assert count(code, "memory/repeated-store") == expected
