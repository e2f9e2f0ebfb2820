"""Marked streams: policies, locks, waits, refusals, and streams that are added on the way."""

import re
from pathlib import Path

import pytest
from schedules import POLICIES, names, orders, schedule, streams

import asmlint

MFMA = "v_mfma_f32_4x4x1f32"


def moves(first, letters):
    return "\n".join(f"v_mov_b32 v{first + n}, 0 ; {name}" for n, name in enumerate(letters))


def refusal(text, policy="round-robin", **options):
    with pytest.raises(asmlint.ScheduleError) as caught:
        schedule(text, policy, **options)
    assert all(str(line) in str(caught.value) for line in caught.value.lines)
    return caught.value.lines, str(caught.value)


@pytest.mark.parametrize(
    ("policy", "order"),
    [
        ("sequential", "V s_nop 1 M a b c d"),
        ("round-robin", "V a s_nop 0 M b c d"),
        ("priority", "V a b M c d"),
        ("cooperative", "V a b c d M"),
    ],
)
def test_rocrollers_orders(policy, order):
    text = streams(
        f"v_mov_b32 v1, 1 ; V\n{MFMA} a[0:3], v1, v2, 0 ; M", moves(10, "abcd"), after=""
    )
    assert names(schedule(text, policy, "gfx90a")) == order


def test_cooperative_stays_with_the_stream_that_it_turned_to():
    text = streams(
        "v_mov_b32 v9, 1 ; V",
        f"v_mov_b32 v1, 1 ; x\n{MFMA} a[0:3], v1, v2, 0 ; M0",
        f"v_mov_b32 v3, 1 ; y\n{MFMA} a[4:7], v4, v2, 0 ; M1",
        after="",
    )
    assert names(schedule(text, "cooperative", "gfx90a")) == "V x y M1 M0"


def test_priority_puts_work_in_the_shadow_of_an_mfma():
    mfmas = "\n".join(
        f"v_mfma_f32_16x16x16_f16 a[{n}:{n + 3}], v[0:1], v[2:3], 0 ; M" for n in (0, 4)
    )
    assert names(schedule(streams(mfmas, moves(10, "abcd"), after=""))) == "M a b c M d"


def test_the_marks_pass_the_check_and_are_spent_by_merging():
    text = streams("; asmlint: lock=vcc\n" + moves(1, "a") + "\n; asmlint: unlock", moves(2, "b"))
    assert asmlint.check(text, target="gfx942") == []
    assert schedule(text, "sequential") == text.replace("asmlint:", "merged:")


@pytest.mark.parametrize("mark", ["stream", "stream=a,b", "lock=exec", "unlock=x", "no-alias=1"])
def test_the_check_reports_a_bad_mark(mark):
    text = f"; asmlint: {mark}\ns_endpgm\n"
    assert [one.code for one in asmlint.check(text, target="gfx942")] == ["syntax/invalid-setting"]
    assert refusal(text)[0] == (1,)


def test_code_outside_the_streams_stays_as_it_is():
    outside = "v_rcp_f32 v5, v0\ns_nop 5\nv_mov_b32 v6, v5\nv_mov_b32 v7, 0\n"
    assert schedule(streams(moves(1, "a"), moves(2, "b"), before=outside)).startswith(outside)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("v_mov_b32 v1, 0", "v_mov_b32 v2, v1", "reads the v1 that line 2 of stream `a` writes"),
        (
            "v_mov_b32 v2, v1",
            "v_mov_b32 v1, 0",
            "overwrites the v1 that line 2 of stream `a` reads",
        ),
        ("v_mov_b64 v[2:3], 0", "v_mov_b32 v3, 0", "overwrites the v3"),
        ("s_mov_b64 exec, 1", "v_mov_b32 v3, 0", "reads the exec"),
        ("s_cmp_eq_u32 s0, 0", "s_cselect_b32 s1, 1, 0", "reads the scc"),
        ("s_mov_b32 m0, 0", "ds_read_addtid_b32 v1", "reads the m0"),
        ("ds_write_b32 v0, v0", "ds_read_b32 v1, v0", "bytes of LDS"),
        ("global_store_dword v0, v0, s[0:1]", "s_load_dword s4, s[2:3], 0", "global memory"),
    ],
)
def test_a_dependency_between_streams_is_refused_with_both_lines(first, second, words):
    lines, message = refusal(streams(first, second))
    assert lines == (2, 4) and words in message


def test_lds_accesses_are_proved_apart_by_their_lane_addresses():
    def text(offset):
        reads = f"ds_read_b32 v2, v1 offset:{offset} ; r\nds_read_b32 v3, v1 offset:512 ; s"
        return streams(
            "v_mov_b32 v4, 0 ; m\nds_write_b32 v1, v4 ; w",
            reads,
            before="v_lshlrev_b32 v1, 2, v0 ; x\n",
        )

    assert names(schedule(text(256), "round-robin", workgroup_size=64)) == "x m r w s s_endpgm"
    assert refusal(text(4), workgroup_size=64)[0] == (4, 6)  # the next lane's bytes


def test_no_alias_is_taken_on_trust():
    text = streams(
        moves(1, "m") + "\nglobal_store_dword v0, v1, s[0:1] ; w",
        "global_load_dword v2, v0, s[2:3] ; r",
    )
    assert names(schedule(text.replace("=b", "=b no-alias"), "round-robin")) == "m r w s_endpgm"


@pytest.mark.parametrize("line", ["here:", "s_barrier", ".set X, 1", "s_getreg_b32 s0, hwreg(1)"])
def test_a_line_that_cannot_move_is_refused(line):
    assert refusal(streams(moves(1, "a"), f"{line}\n{moves(2, 'b')}"))[0] == (3, 4)


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("s_cmp_eq_u32 s{}, 0", "s_cselect_b32 s{}, 1, 0"),
        ("s_mov_b64 vcc, {}", "v_cndmask_b32 v{}, 0, v0, vcc"),
        ("s_mov_b32 m0, s{}", "s_mov_b32 s{}, m0"),
    ],
)
def test_locks_are_inferred_from_a_write_to_its_last_read(write, read):
    bodies = [f"{write.format(n)} ; W{n}\n{read.format(n)} ; R{n}" for n in (1, 2)]
    assert orders(streams(*bodies)) == {"W1 R1 W2 R2 s_endpgm", "W2 R2 W1 R1 s_endpgm"}


def test_the_values_of_scc_that_come_in_and_go_out_are_kept():
    reads_old = streams("s_cselect_b32 s1, 1, 0 ; R", "s_add_u32 s2, s2, 1 ; W")
    assert orders(reads_old) == {"R W s_endpgm"}
    sets_new = streams(
        "s_add_u32 s2, s2, 1 ; W",
        "s_cmp_eq_u32 s3, 0 ; C",
        before="top:\n",
        after="s_cbranch_scc0 top ; B\n",
    )
    assert orders(sets_new) == {"top: W C B"}


@pytest.mark.parametrize(
    ("kind", "order"),
    [("branch", "a b x c y"), ("scc", "a b x c y"), ("vcc", "a x b y c"), ("m0", "a x b y c")],
)
def test_only_an_exclusive_lock_stops_other_streams(kind, order):
    locked = f"; asmlint: lock={kind}\n{moves(1, 'ab')}\n; asmlint: unlock={kind}\n{moves(3, 'c')}"
    assert names(schedule(streams(locked, moves(5, "xy"), after=""), "round-robin")) == order


@pytest.mark.parametrize(
    ("kind", "order"), [("vcc", "a b x"), ("branch", "a b x"), ("scc", "a x b")]
)
def test_what_a_held_vcc_lock_keeps_out(kind, order):
    first = f"; asmlint: lock=vcc\n{moves(1, 'ab')}\n; asmlint: unlock"
    second = f"; asmlint: lock={kind}\n{moves(5, 'x')}\n; asmlint: unlock"
    assert names(schedule(streams(first, second, after=""), "round-robin")) == order


@pytest.mark.parametrize("policy", sorted(set(POLICIES) - {"random"}))
def test_a_deadlock_is_refused_with_both_lines(policy):
    text = streams("; asmlint: lock=m0\n" + moves(1, "a"), "s_mov_b32 m0, 0")
    lines, message = refusal(text, policy)
    assert lines == (2, 5) and "deadlock" in message


@pytest.mark.parametrize(
    ("marks", "lines"),
    [
        ("lock=vcc|lock=m0", (2, 3)),
        ("lock=vcc|unlock=m0", (2, 3)),
        ("unlock", (2,)),
        ("lock=scc", (2, 4)),
        ("stream=a", (1, 2)),
        ("stream=b after=c", (2,)),
        ("no-alias", (2,)),
        ("stream=b ignore=lds", (2,)),
    ],
)
def test_misused_marks_are_refused(marks, lines):
    body = "".join(f"; asmlint: {mark}\n" for mark in marks.split("|"))
    assert refusal(streams(body + moves(1, "a")))[0] == lines


def test_streams_need_an_end():
    assert "end-streams" in refusal("; asmlint: stream=a\ns_mov_b32 s0, 0\n")[1]


def loading(number, wait="s_waitcnt vmcnt(0)\n"):
    load = f"global_load_dword v{number}, v0, s[0:1] ; L{number}\n"
    return f"{load}{wait}v_mov_b32 v1{number}, v{number} ; U{number}"


def test_wait_counts_are_derived_anew():
    merged = names(schedule(streams(loading(1), loading(2), after=""), "round-robin"))
    assert merged == "L1 L2 s_waitcnt vmcnt(1) s_waitcnt vmcnt(0) U1 U2"


def test_waits_that_the_streams_lack_are_added():
    merged = names(schedule(streams(loading(1, ""), loading(2, ""), after=""), "round-robin"))
    assert merged == "L1 L2 s_waitcnt vmcnt(1) U1 s_waitcnt vmcnt(0) U2"


def test_a_wait_goes_on_guarding_a_store_from_before_the_streams():
    text = streams(
        "global_load_dword v1, v0, s[2:3] ; L",
        "s_waitcnt vmcnt(1)",
        before="global_store_dword v0, v0, s[0:1] ; S\n",
        after="s_barrier\n",
    )
    assert orders(text) == {"S L s_waitcnt vmcnt(1) s_barrier", "S s_waitcnt vmcnt(0) L s_barrier"}


def test_a_count_stays_at_zero_while_a_scalar_load_is_in_flight():
    text = streams(
        f"{moves(5, 'm')}\ns_waitcnt lgkmcnt(0)",
        "ds_read_b32 v1, v0 ; R",
        before="s_load_dword s4, s[0:1], 0 ; S\n",
        after="",
    )
    assert names(schedule(text, "round-robin")) == "S m R s_waitcnt lgkmcnt(0)"
    no_scalar = text.replace("s_load_dword s4, s[0:1], 0", "ds_read_b32 v9, v0")
    assert names(schedule(no_scalar, "round-robin")) == "S m R s_waitcnt lgkmcnt(1)"


def test_a_stream_relies_on_the_wait_of_another_for_earlier_dma():
    dma = "s_mov_b32 m0, 0\ns_nop 0\nglobal_load_lds_dword v0, s[0:1] ; D\n"
    text = streams(
        f"{moves(5, 'm')}\ns_waitcnt vmcnt(0)", "ds_read_b32 v1, v0 ; R", before=dma, after=""
    )
    assert {order.partition("D ")[2] for order in orders(text)} == {"m s_waitcnt vmcnt(0) R"}


@pytest.mark.parametrize(("count", "expected"), [(1, {"A B"}), (0, {"A B", "B A"})])
def test_loads_left_in_flight_keep_their_order_if_a_later_wait_counts_on_it(count, expected):
    loads = "global_load_dword v1, v0, s[0:1] ; A", "global_load_dword v2, v0, s[0:1] ; B"
    assert {
        order[:3] for order in orders(streams(*loads, after=f"s_waitcnt vmcnt({count})\n"))
    } == expected


def test_a_stream_after_another_may_use_its_results():
    text = streams(moves(1, "ab"), moves(5, "xyz"), "v_mov_b32 v9, v2 ; u", after="")
    assert names(schedule(text.replace("=c", "=c after=a"), "round-robin")) == "a x b y u z"


@pytest.mark.parametrize("policy", POLICIES)
def test_streams_can_be_added_as_others_end(policy):
    ended = []

    def add(name):
        ended.append(name)
        return {
            "a": {"next": "v_mov_b32 v9, v1 ; u"},
            "next": {"last": "v_mov_b32 v8, v9 ; w"},
        }.get(name)

    text = streams(moves(1, "a"), moves(10, "pqrs"), after="")
    order = names(schedule(text, policy, add_streams=add)).replace(" ", "")
    assert sorted(ended) == ["a", "b", "last", "next"]
    assert sorted(order, key=lambda name: name in "pqrs") == list("auwpqrs")
    assert policy != "round-robin" or order == "apuwqrs"


def test_an_added_stream_may_not_depend_on_one_that_is_still_running():
    text = streams(moves(1, "a"), moves(10, "pq"))
    added = {"a": {"next": "v_mov_b32 v9, v11"}}
    assert "reads the v11" in refusal(text, add_streams=added.get)[1]
    with pytest.raises(ValueError, match="stream name"):
        schedule(text, add_streams=lambda _: {"two words": "v_nop"})


def test_the_documented_example():
    page = (Path(__file__).parents[2] / "docs" / "guide" / "scheduling.md").read_text()
    marked, merged = re.findall(r"```asm\n(.*?)```", page, re.DOTALL)
    assert asmlint.reschedule(marked) == merged
    script = {"text": marked}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], script)
    assert "v_accvgpr_read_b32 v20, a0" in script["text"]
