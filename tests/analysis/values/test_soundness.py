"""Faulty kernels that a careless step of the analysis would prove clean, and the reverse."""

import pytest
from snippets import findings

import asmlint
from asmlint.analysis.values.domain import words
from asmlint.isa import instructions
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.semantics.lane_moves import has_half_result
from asmlint.isa.semantics.table import semantics_of

WAIT, RACE = "s_waitcnt lgkmcnt(0)", "barrier/write-then-read"
# s[4:5] is a pointer and s6 a number. v1 is a work-item's own dword, v2 that of another wave's.
START = (
    f"s_load_dwordx4 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\n{WAIT}\n"
)
USE = "global_store_dword v1, v5, s[4:5]"
EXCHANGE = f"""v_add_u32 v3, s6, v1\nv_add_u32 v4, s6, v2\nds_write_b32 v3, v0\n{WAIT}
    ds_read_b32 v5, v4\n{WAIT}\n{USE}"""


def codes(code, target="gfx942", **options):
    found = findings(f"{START}{code}\ns_endpgm", target, workgroup_size=128, **options)
    return [one.code for one in found if one.code != "coverage/lds-address"]


def test_instructions_with_one_formula_but_other_widths_do_not_share_a_meaning():
    with_carry, of_three = (words.results_on("gfx942", one) for one in ("s_addc_u32", "v_add3_u32"))
    assert with_carry[0].function is not of_three[0].function


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("gfx942", "v_mov_b32_dpp v5, v0 wave_shr:1"),
        ("gfx942", "v_mad_u16 v5, v0, v0, v0"),
        ("gfx1100", "v_cvt_f16_f32 v5, v0"),
        ("gfx1030", "v_add_nc_u16 v5, v0, v0"),
    ],
)
def test_a_write_of_some_lanes_or_bits_leaves_a_racing_read_in_use(target, line):
    read = f"ds_write_b32 v1, v0\n{WAIT}\nds_read_b32 v5, v2\n{WAIT}"
    assert codes(f"{read}\n{line}\n{USE}", target) == [RACE]
    assert codes(f"{read}\nv_mov_b32 v5, 0\n{USE}", target) == ["dataflow/overwritten"]


@pytest.mark.parametrize("target", ["gfx950", "gfx1201"])
def test_names_tell_the_results_that_the_semantics_give_16_bits(target):
    for name in instructions.mnemonics(target):
        row = semantics_of(gfx9_name(name), target) if name.startswith("v_") else None
        if row and "d" in row.results and not name.startswith("v_cmp"):
            assert has_half_result(name) == (row.results["d"].type.bits == 16 and not row.packed)


def test_a_barrier_between_two_atomics_is_not_redundant():
    count = (
        f"v_mov_b32 v3, 0\nds_add_u32 v3, v0\n{WAIT}\ns_barrier\nds_add_rtn_u32 v5, v3, v3\n{WAIT}"
    )
    assert codes(f"{count}\n{USE}", select=["perf/needless-barrier"]) == []


@pytest.mark.parametrize("top", [0x8000, 0x10000, 0x1000000])
def test_a_buffer_that_lies_an_unknown_way_below_some_address(top):
    assert codes(f"s_sub_u32 s6, {top}, s6\n{EXCHANGE}") in ([RACE], ["coverage/unproved-order"])


def test_a_dma_to_below_an_unknown_base():
    dma = """v_readfirstlane_b32 s7, v1\ns_sub_u32 s6, s6, 512\ns_add_u32 m0, s6, s7
        v_add_u32 v3, s6, v1\nglobal_load_lds_dword v1, s[4:5]"""
    read = f"ds_read_b32 v5, v3\n{WAIT}\n{USE}"
    assert codes(f"{dma}\n{read}") == ["waitcnt/lds-dma"]
    assert codes(f"{dma}\ns_waitcnt vmcnt(0)\n{read}") == []


def test_an_address_that_a_loop_counts_down_into_lds():
    trip = f"s_sub_u32 s6, s6, 512\ns_cmp_ge_u32 s6, 1024\ns_cbranch_scc1 next\n{EXCHANGE}"
    loop = f"s_mov_b32 s6, 1<<20\ntop: {trip}\nnext: s_cmp_lg_u32 s6, 0\ns_cbranch_scc1 top"
    assert codes(loop) == [RACE]


def test_a_scratch_store_at_an_unknown_index_may_replace_any_element():
    def with_index(mask):
        return codes(
            f"""s_mov_b32 s7, 8\nscratch_store_dword off, v1, s7\ns_and_b32 s6, s6, {mask}
            scratch_store_dword off, v2, s6\nscratch_load_dword v3, off, s7\ns_waitcnt vmcnt(0)
            ds_write_b32 v1, v0\n{WAIT}\nds_read_b32 v5, v3\n{WAIT}\n{USE}"""
        )

    assert with_index(8) == ["coverage/unproved-order"]
    assert with_index(4) == []


def test_lanes_have_private_arrays_of_their_own():
    found = asmlint.check(
        """k: s_load_dwordx2 s[8:9], s[4:5], 0\nv_mov_b32 v3, 0\nv_mov_b32 v5, 0
        buffer_load_dword v4, v3, s[0:3], 0 offen\ns_waitcnt 0
        v_cmp_eq_u32 vcc, 0, v4\ns_and_saveexec_b64 s[12:13], vcc\ns_cbranch_execz else
        global_load_dword v5, v3, s[8:9]
        else: s_andn2_b64 exec, s[12:13], vcc\ns_cbranch_execz end
        global_store_dword v3, v5, s[8:9]
        end: s_endpgm
        .amdhsa_kernel k\n.amdhsa_private_segment_fixed_size 16
        .amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_sgpr 16\n.amdhsa_next_free_vgpr 8\n.amdhsa_accum_offset 8
        .end_amdhsa_kernel""",
        target="gfx90a",
        workgroup_size=64,
    )
    assert [one.code for one in found] == ["coverage/unproved-wait"]


def test_a_wave_on_another_branch_may_store_between_two_loads():
    load = "global_load_dword v{}, v8, s[6:7]\ns_waitcnt vmcnt(0)".format
    found = codes(
        f"""v_mov_b32 v8, 0\nv_readfirstlane_b32 s8, v0\ns_cmp_eq_u32 s8, 0\ns_cbranch_scc1 producer
        {load(3)}\ns_barrier\ns_barrier\n{load(4)}\nglobal_load_dword v5, v1, s[4:5]
        v_cmp_ne_u32 vcc, v3, v4\ns_cbranch_vccnz changed\ns_waitcnt vmcnt(0)
        changed: {USE}\ns_endpgm
        producer: s_barrier\nglobal_store_dword v8, v1, s[6:7]\ns_waitcnt vmcnt(0)\ns_barrier"""
    )
    assert found == ["coverage/unproved-wait"]


@pytest.mark.parametrize(
    "own_number",
    [
        "global_atomic_add v4, v3, v1, s[4:5] sc0",
        "global_store_dword v1, v0, s[4:5]\nglobal_load_dword v4, v1, s[4:5]",
    ],
)
def test_a_race_is_not_shown_with_values_that_the_kernel_itself_decides(own_number):
    elect = "s_waitcnt vmcnt(0)\nv_cmp_eq_u32 vcc, 0, v4\ns_cbranch_vccz done\nds_write_b32 v3, v0"
    assert codes(f"v_mov_b32 v3, 0\n{own_number}\n{elect}\ndone:") == ["coverage/unproved-order"]
