"""What the search may move past what, and what each instruction still waits for."""

import pytest
from launchable_loops import kernel_with, search_of

LOAD = "global_load_dword v8, v3, s[4:5]"
OTHER_LOAD = "global_load_dword v9, v3, s[4:5] offset:512"
STORE = "global_store_dword v1, v10, s[6:7]"
READ, WRITE = "ds_read_b32 v11, v1", "ds_write_b32 v1, v12"
FAR_READ = "ds_read_b32 v13, v1 offset:512"
DMA = "global_load_lds_dword v3, s[4:5]"
ADD, MFMA = "v_xor_b32 v14, v14, v15", "v_mfma_f32_16x16x4f32 v[16:19], v4, v5, v[16:19]"
BARRIER, DRAIN = "s_barrier", "s_waitcnt vmcnt(0) lgkmcnt(0)"
SPILL = "scratch_store_dword off, v20, off offset:8"


class Graph:
    """That of a loop's first region. Lines are named by their text, the first if there are two."""

    def __init__(self, *body, before=""):
        search, _ = search_of(kernel_with("\n".join(body), "gfx942", before))
        self.region = search.trip.regions[0]
        self.end = search.trip.slots[self.region.places.stop]

    def __getitem__(self, text):
        return next(one for one in self.region.slots if one.steps[0][1].statement.text == text)

    def orders(self, earlier, later):
        work = [self[later]]
        while work and self[earlier] not in work:
            work = list({one for slot in work for one in slot.before})
        return bool(work)

    def waits(self, user, operation):
        needs = (self[user] if user else self.end).needs
        return any(self[operation].steps[0][0] in keys for keys in needs.values())


@pytest.mark.parametrize(
    ("earlier", "later", "is_kept"),
    [
        (LOAD, OTHER_LOAD, False),
        (LOAD + " sc0 sc1", OTHER_LOAD, True),
        (STORE, LOAD, True),
        (LOAD, STORE, True),
        (READ, FAR_READ, False),
        (WRITE, READ, True),
        (WRITE, FAR_READ, False),
        (WRITE, "ds_read_b32 v13, v21", True),
        ("ds_add_u32 v1, v12", FAR_READ, True),
        (WRITE, STORE, True),
        (SPILL, "scratch_load_dwordx2 v[22:23], off, off offset:4", True),
        (SPILL, "scratch_load_dword v22, off, off offset:12", False),
        (SPILL, "scratch_load_dword v22, v1, off offset:12", True),
        (SPILL, LOAD, False),
        (BARRIER, ADD, False),
        (MFMA, BARRIER, False),
        (BARRIER, READ, True),
        (WRITE, BARRIER, True),
        (BARRIER, LOAD, False),
        (BARRIER, STORE, True),
        (BARRIER, DMA, True),
        ("s_setprio 1", MFMA, True),
        ("s_setprio 1", BARRIER, True),
        ("s_setprio 1", LOAD, False),
    ],
)
def test_the_order_of_a_pair(earlier, later, is_kept):
    graph = Graph(earlier, later, DRAIN, before="s_mov_b32 m0, s9\n")
    assert graph.orders(earlier, later) == is_kept


@pytest.mark.parametrize(
    "before",
    [
        STORE,
        "global_atomic_add v1, v10, s[6:7]",
        LOAD + " sc0 sc1",
        "buffer_inv sc1",
        "s_cmp_eq_u32 s9, 0\ns_cbranch_scc1 skip\ns_barrier\nskip:",
    ],
)
def test_a_load_stays_below_a_barrier_that_may_order_it(before):
    assert Graph(BARRIER, LOAD, DRAIN, before=f"{before}\n").orders(BARRIER, LOAD)


def test_a_load_ends_before_the_last_barrier_that_a_store_can_follow():
    assert Graph(LOAD, DRAIN, BARRIER).waits(BARRIER, LOAD)
    assert not Graph(LOAD, DRAIN, BARRIER, BARRIER).waits(BARRIER, LOAD)
    assert Graph(LOAD, DRAIN, BARRIER, BARRIER, STORE).waits(BARRIER, LOAD)


@pytest.mark.parametrize("access", [READ, WRITE, DMA, STORE])
def test_a_barrier_waits_for_the_other_accesses_that_it_waited_for(access):
    before = "s_mov_b32 m0, s9\n"
    assert Graph(access, DRAIN, BARRIER, BARRIER, before=before).waits(BARRIER, access)


def test_a_use_waits_only_for_its_own_load_and_the_end_for_all():
    use = "v_mov_b32 v10, v8"
    graph = Graph(LOAD, OTHER_LOAD, DRAIN, use, ADD)
    assert graph.waits(use, LOAD) and not graph.waits(use, OTHER_LOAD)
    assert not graph[ADD].needs
    assert graph.waits(None, LOAD) and graph.waits(None, OTHER_LOAD)


def test_a_read_waits_for_the_dma_that_brings_its_bytes():
    graph = Graph(DMA, DRAIN, READ, FAR_READ, DRAIN, before="s_mov_b32 m0, s9\n")
    assert graph.waits(READ, DMA) and not graph.waits(FAR_READ, DMA)


def test_a_store_waits_for_all_that_it_may_announce():
    assert Graph(WRITE, DRAIN, STORE).waits(STORE, WRITE)


def test_what_stays_in_flight_keeps_its_order():
    assert Graph("s_waitcnt vmcnt(0)", LOAD, OTHER_LOAD).orders(LOAD, OTHER_LOAD)


@pytest.mark.parametrize(("tested", "is_kept"), [("v9", True), ("v10", False)])
def test_data_stays_before_a_flag_that_some_loop_may_poll(tested, is_kept):
    spin = (
        "spin:\nv_mov_b32 v9, 0\nds_read_b32 v9, v9 offset:1024\ns_waitcnt lgkmcnt(0)\n"
        f"v_cmp_eq_u32 vcc, 0, {tested}\ns_cbranch_vccnz spin\n"
    )
    flag = "ds_write_b32 v1, v13 offset:1024"
    assert Graph(WRITE, flag, MFMA, DRAIN, before=spin).orders(WRITE, flag) == is_kept
