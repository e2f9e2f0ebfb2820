"""The registers that are free over some lines."""

import pytest
from views import view_of

from asmlint.ide.inspection.free_registers import NoCodeError, free_registers

STORE = "global_store_dword v0, v7, s[0:1]\ns_endpgm"


def free(text, first, last):
    runs = free_registers(view_of(text), range(first, last + 1))
    return [run.text for run in runs if run.allocated and run.file == "VGPRs"]


def test_what_is_live_or_touched_is_not_free():
    text = f"v_mov_b32 v1, 0\nv_mov_b32 v2, 0\nv_mov_b32 v3, v1\nv_add_u32 v7, v2, v2\n{STORE}"
    assert free(text, 3, 3) == ["v[4:7]"]
    assert free(text, 4, 4) == ["v1", "v[3:6]"]


def test_a_value_for_the_next_trip_is_not_free():
    text = f"v_mov_b32 v1, 0\ntop:\nv_mov_b32 v7, v1\ns_nop 0\ns_cbranch_scc1 top\n{STORE}"
    assert free(text, 4, 4) == ["v[2:6]"]


def test_an_unused_load_holds_its_register_until_the_wait():
    text = f"global_load_dword v1, v0, s[0:1]\ns_nop 0\ns_waitcnt 0\nv_mov_b32 v7, 0\n{STORE}"
    assert (free(text, 2, 2), free(text, 4, 4)) == (["v[2:7]"], ["v[1:6]"])


def test_a_write_to_some_lanes_keeps_the_others_alive():
    text = f"v_mov_b32 v7, 0\ns_mov_b64 exec, 1\nv_mov_b32 v7, 1\ns_mov_b64 exec, -1\n{STORE}"
    assert free(text, 2, 2) == ["v[1:6]"]


def test_a_macro_must_have_them_at_every_call():
    text = f".macro m\ns_nop 0\n.endm\nv_mov_b32 v1, 0\nm\nv_mov_b32 v7, v1\nm\n{STORE}"
    assert (free(text, 2, 2), free(text, 7, 7)) == (["v[2:6]"], ["v[1:6]"])


def test_nothing_is_said_of_lines_that_could_not_be_read():
    with pytest.raises(NoCodeError):
        free(f"s_nop 0\nv_bogus v1\n{STORE}", 1, 2)


@pytest.mark.parametrize(("end", "scalars"), [(STORE, ["s[2:4]"]), ("s_setpc_b64 s[0:1]", [])])
def test_sgprs_are_free_in_a_loop_unless_unknown_code_follows(end, scalars):
    text = f"top:\ns_nop 0\ns_cmp_eq_u32 s5, 0\ns_cbranch_scc1 top\n{end}"
    runs = free_registers(view_of(text), range(2, 3))
    assert [run.text for run in runs if run.allocated and run.file == "SGPRs"] == scalars


@pytest.mark.parametrize("hidden", ["buffer_load_dword v1, v0 lds", "s_setpc_b64 s[0:1]"])
def test_unknown_code_takes_no_sgprs_from_lines_that_cannot_reach_it(hidden):
    loop = f"top:\ns_nop 0\ns_cmp_eq_u32 s5, 0\ns_cbranch_scc1 top\n{STORE}"
    view = view_of(f"s_cbranch_scc0 top\n{hidden}\ns_endpgm\n{loop}")

    def scalars(line):
        runs = free_registers(view, range(line, line + 1))
        return [run.text for run in runs if run.allocated and run.file == "SGPRs"]

    assert (scalars(1), scalars(5)) == ([], ["s[2:4]"])
