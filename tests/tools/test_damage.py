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


def test_both_halves_of_a_barrier_and_its_wait_are_deleted():
    text = """; asmlint: target=gfx1201 workgroup-size=64
        v_lshlrev_b32 v1, 2, v0
        v_xor_b32 v2, 128, v1
        ds_store_b32 v1, v0
        s_wait_dscnt 0
        s_barrier_signal -1
        s_barrier_wait -1
        ds_store_b32 v2, v0
        s_barrier_signal -1
        s_barrier_wait -1
    """
    results = {(kind, line): seen for kind, line, seen in damage.barrier_deletions(text, 0)}
    assert results["barrier", 6] and results["wait before a barrier", 5]
    assert not results["barrier", 9]
