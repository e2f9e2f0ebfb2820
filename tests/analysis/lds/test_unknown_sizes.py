"""Kernels that state no workgroup size."""

import json

import pytest
from commands import BARE_RACE, JSON, save
from snippets import findings

import asmlint

RACE, UNKNOWN = "barrier/write-then-read", "coverage/workgroup-size"
OWN = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\ns_waitcnt lgkmcnt(0)\n"
USE = "s_waitcnt lgkmcnt(0)\nv_add_u32 v4, v3, v3\n"


def test_what_holds_for_every_size_needs_none():
    assert findings(f"{OWN}s_barrier\nv_xor_b32 v2, 256, v1\nds_read_b32 v3, v2\n{USE}") == []


def test_the_largest_safe_size_is_named():
    (found,) = findings(f"{OWN}ds_write_b32 v1, v0 offset:1024")
    assert (found.code, found.data["safe_size"]) == (UNKNOWN, 256)


def test_a_race_is_shown_with_a_wave_that_has_code_of_its_own():
    role = "v_cmpx_le_u32 128, v0\nv_subrev_u32 v2, 512, v1\nds_read_b32 v3, v2\n"
    (found,) = findings(OWN + role + USE)
    assert (found.code, found.witness.workgroup_size) == (RACE, 192)


def test_a_race_is_shown_with_a_wave_whose_data_the_first_one_needs():
    read = f"v_xor_b32 v2, 256, v1\nds_read_b32 v3, v2\n{USE}"
    (found,) = findings(OWN + read)
    assert (found.code, found.witness.workgroup_size) == (RACE, 128)


def kernels(**sizes):
    body = f"{OWN}ds_write_b32 v1, v0 offset:512\ns_endpgm\n"
    comments = {
        name: f"; asmlint: workgroup-size={size}\n" * bool(size) for name, size in sizes.items()
    }
    each = (f"{n}:\n{comments[n]}{body}.amdhsa_kernel {n}\n.end_amdhsa_kernel\n" for n in sizes)
    return "; asmlint: target=gfx942\n" + "".join(each)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("", [UNKNOWN, UNKNOWN]),
        ('"*" = 128', []),
        ("scan_a = 128", [UNKNOWN]),
        ('"scan_*" = 128\nscan_b = [256, 1, 1]', ["barrier/write-then-write"]),
    ],
)
def test_the_configuration_gives_sizes_by_name(run, table, expected):
    save("asmlint.toml", f'select = ["barrier", "coverage"]\n[workgroup-sizes]\n{table}\n')
    found = json.loads(run(save("k.s", kernels(scan_a=0, scan_b=0)), JSON).out)
    assert [one["code"] for one in found] == expected


def test_a_size_that_the_file_states_wins(run):
    save("asmlint.toml", '[workgroup-sizes]\n"*" = 64\n')
    assert RACE in run(save("k.s", f"; asmlint: target=gfx942 workgroup-size=128\n{BARE_RACE}")).out


@pytest.mark.parametrize("size", ["0", '"many"', "true", "[1, 2, 3, 4]", "1.5", "{ x = 1 }"])
def test_a_size_that_is_none_is_refused(run, size):
    save("asmlint.toml", f"[workgroup-sizes]\nk = {size}\n")
    result = run(save("k.s", kernels(k=0)))
    assert result.status == 2
    assert "asmlint.toml" in result.err
    assert "asmlint itself" not in result.err


def test_addresses_from_ids_of_an_unknown_shape_are_not_blamed_on_data():
    code = f"k:\nv_and_b32 v1, 0xfc, v0\nds_read_b32 v3, v1\n{USE}s_endpgm\n.amdhsa_kernel k\n"
    text = f"{code}.amdhsa_system_vgpr_workitem_id 1\n.end_amdhsa_kernel\n"
    (found,) = asmlint.check(text, target="gfx908", select=["coverage"])
    assert "the workgroup's shape is unknown" in found.message
    assert asmlint.check(text, target="gfx908", select=["coverage"], workgroup_size=(64, 4)) == []


def test_private_arrays_that_llvm_moves_to_lds_are_placed_by_the_stated_size():
    sizes = "s_load_dwordx2 s[2:3], s[0:1], 4\ns_waitcnt lgkmcnt(0)\ns_lshl_b32 s3, s3, 2"
    code = (
        f"k:\n{sizes}\nv_mul_lo_u32 v1, s3, v0\nds_write_b32 v1, v0\ns_endpgm\n.amdhsa_kernel k\n"
    )
    text = f"{code}.amdhsa_user_sgpr_dispatch_ptr 1\n.end_amdhsa_kernel\n"
    assert findings(text, workgroup_size=256, select=["coverage", "barrier"]) == []
