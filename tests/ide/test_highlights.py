"""Highlights of overlapping registers and of names."""

import pytest
from cursors import assert_marked, at_cursor

from asmlint.ide.navigation.highlights import highlights

CASES = {
    "overlap through symbols": (
        """
        base = 4
        ds_read_b128 «v[base:base+3]», v0
        v_add_u32 «v5», v4, «v[¦base+1]»
        s_mov_b32 s5, 0
        v_accvgpr_write_b32 a5, «v5»
        """,
        "write write read read",
    ),
    "halves of vcc": (
        "s_mov_b32 «¦vcc_lo», 0\ns_mov_b32 vcc_hi, 0\ns_not_b64 s[0:1], «vcc»",
        "write read",
    ),
    "a second result": ("v_add_co_u32 v0, «¦s[0:1]», «s0», v1", "write read"),
    "any expansion": (
        ".macro m r\nv_mov_b32 «v[\\r]», 0\n.endm\nm 1\nm 2\nv_not_b32 v0, «¦v2»",
        "write read",
    ),
    "a symbol": ("«¦n» = 1\nv_mov_b32 v[«n»], «n»\nv_mov_b32 v1, 0", "write read read"),
    "a parameter": (".macro m «r»\nv_mov_b32 v[\\«¦r»], v1\n.endm\nm 1", "write read"),
    "a label": ("s_branch «¦l»\n«l»: s_endpgm", "read write"),
    "nothing": ("¦s_nop 0", ""),
}


@pytest.mark.parametrize(("text", "accesses"), CASES.values(), ids=CASES)
def test_highlights(text, accesses):
    view, *cursor = at_cursor(text)
    found = highlights(view, *cursor)
    assert_marked(view, [one.span for one in found], text)
    assert [one.access for one in found] == accesses.split()


def test_a_name_is_highlighted_without_a_target():
    text = "«n» = 1\nv_mov_b32 v[«¦n»], 0"
    view, *cursor = at_cursor(text, target=None)
    assert_marked(view, [one.span for one in highlights(view, *cursor)], text)
