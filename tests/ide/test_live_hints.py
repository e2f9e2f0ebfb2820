"""The hint of live registers, which must count as the report does."""

import pytest
from views import view_of

from asmlint.ide import inlay
from asmlint.report.registers import live_registers

LOOP = """
    v_mov_b32 v1, 0
    v_accvgpr_write_b32 a0, v0
    again: v_add_u32 v1, s4, v1
    s_cbranch_scc0 again
    global_store_dword v1, a0, s[0:1]
    s_endpgm
"""
FILLED_BY_LANES = """
    s_nop 0
    v_writelane_b32 v9, s0, 0
    v_readlane_b32 s1, v9, 0
    s_endpgm
"""
MERGED = """
    v_mov_b32 v3, 0
    s_mov_b64 exec, 1
    v_mov_b32 v3, 1
    s_mov_b64 exec, -1
    ds_write_b32 v3, v3
    s_endpgm
"""
CASES = {
    "loop": (LOOP, ["2v 3s", *["1v 1a 3s"] * 3, "0v 0s", "0v 0s"]),
    "filled by lanes": (FILLED_BY_LANES, ["0v 1s", "1v 0s", "0v 1s", "0v 0s"]),
    "merged": (MERGED, [*["1v 0s"] * 4, "0v 0s", "0v 0s"]),
}


def hinted(view):
    return [note.text.removeprefix("live ") for note in inlay.live(view, range(1, 20))]


@pytest.mark.parametrize("case", CASES)
def test_the_hint_and_the_report_count_alike(case):
    text, expected = CASES[case]
    view = view_of(text)
    (kernel,) = view.context.program.kernels
    reported = [
        f"{one.vgprs}v {one.agprs}a {one.sgprs}s".replace(" 0a", "")
        for one in live_registers(kernel, set(kernel.indices)).instructions
    ]
    assert (hinted(view), reported) == (expected, expected)


def test_a_line_of_several_instructions_shows_the_most():
    view = view_of("""
        .macro store
        v_mov_b32 v3, 0
        v_mov_b32 v4, 0
        ds_write_b32 v3, v4
        .endm
        store
        s_endpgm
    """)
    assert hinted(view) == ["1v 0s", "2v 0s", "0v 0s", "2v 0s", "0v 0s"]
