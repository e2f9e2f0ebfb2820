"""The tool that measures how much damage is noticed."""

import damage

HEADER = "; asmlint: target=gfx942 workgroup-size=64\n"
NEEDED = HEADER + "v_rcp_f32 v1, v0\ns_nop 0\nv_mov_b32 v2, v1\n"
NEEDLESS = HEADER + "v_mov_b32 v1, v0\ns_nop 3\nv_mov_b32 v2, v1\n"


def test_only_the_loss_of_a_needed_nop_is_noticed():
    assert damage.deletions(NEEDED, 0) == {"s_nop": True}
    assert damage.deletions(NEEDLESS, 0) == {"s_nop": False}


def test_only_needed_nops_come_back():
    assert damage.restored(NEEDED).text == NEEDED
    assert damage.wait_states(NEEDLESS) == 4
    assert damage.wait_states(damage.restored(NEEDLESS).text) == 0
