"""What accepted a finding goes on accepting it when it is reported at another line."""

import json
import random
from itertools import permutations
from pathlib import Path

import pytest
from commands import save

import asmlint
from asmlint.lint.moved import pair_off

CODE = "barrier/dma-in-flight"
# Two DMAs are each left in flight at a barrier, and each has its bytes written over twice.
KERNEL = """\
; asmlint: target=gfx942 workgroup-size=128
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 0x100, v1
v_readfirstlane_b32 s4, v1
s_cmp_eq_u32 s5, 0
s_cbranch_scc1 other
s_mov_b32 m0, s4
s_nop 0
global_load_lds_dword v1, s[0:1]
s_barrier
s_branch end
other:
s_add_u32 m0, s4, 1024
s_nop 0
global_load_lds_dword v1, s[0:1] offset:0
s_barrier
end:
ds_write_b32 v2, v0
ds_write_b32 v2, v0 offset:1024
ds_write_b32 v2, v1
ds_write_b32 v2, v1 offset:1024
"""
FIRST, SECOND = KERNEL.splitlines()[-4:-2], KERNEL.splitlines()[-2:]
UNKNOWN = """\
; asmlint: target=gfx942 workgroup-size=64
v_lshlrev_b32 v1, 2, v0
ds_write_b32 v1, v0
v_mul_u32_u24 v2, s4, v0
ds_write_b32 v2, v0
"""


def ignoring(text, code, *statements):
    for statement in statements:
        text = text.replace(f"{statement}\n", f"{statement} ; asmlint: ignore={code}\n")
    return [one.span.line_text for one in asmlint.check(text, select=[code, "suppression"])]


def new_after_moving(run, text, code, places):
    run(save("k.s", text), "--select", code, "--write-baseline")
    stored = json.loads(Path("asmlint-baseline.json").read_text())
    entries = stored["files"]["k.s"]
    stored["files"]["k.s"] = [
        {**entry, "text": place} for entry, place in zip(entries, places, strict=False)
    ]
    save("asmlint-baseline.json", json.dumps(stored))
    flags = "--select", code, "--baseline", "asmlint-baseline.json", "--output-format", "json"
    return len(json.loads(run("k.s", *flags).out))


def test_comments_at_the_later_writes_accept_both_races():
    assert ignoring(KERNEL, CODE) == FIRST
    assert ignoring(KERNEL, CODE, *SECOND) == []


def test_two_races_that_are_reported_at_one_line_need_one_comment():
    text = KERNEL.replace("s4, 1024", "s4, 0")
    assert ignoring(text, CODE) == FIRST[:1]
    assert ignoring(text, CODE, SECOND[0]) == []


@pytest.mark.parametrize("statement", [*FIRST, *SECOND])
def test_one_comment_accepts_only_one(statement):
    assert len(ignoring(KERNEL, CODE, statement)) == 1


def test_entries_for_the_later_writes_accept_one_race_each(run):
    assert new_after_moving(run, KERNEL, CODE, SECOND) == 0
    assert new_after_moving(run, KERNEL, CODE, SECOND[:1]) == 1
    assert new_after_moving(run, KERNEL, CODE, ["v_xor_b32 v2, 0x100, v1"] * 2) == 2


def test_unchecked_accesses_stay_accepted_when_the_first_of_them_is_checked(run):
    code, checked = "coverage/lds-address", "ds_write_b32 v1, v0"
    assert ignoring(UNKNOWN, code) == ["ds_write_b32 v2, v0"]
    assert ignoring(UNKNOWN, code, checked) == []
    assert new_after_moving(run, UNKNOWN, code, [checked]) == 0


def test_no_pairing_is_larger():
    rng = random.Random(0)
    for _ in range(200):
        choices = {n: rng.sample(range(4), rng.randrange(4)) for n in range(4)}
        given = pair_off(choices)
        assert all(offer in choices[n] for n, offer in given.items())
        assert len(set(given.values())) == len(given)
        orders = permutations(range(4))
        assert len(given) == max(sum(o in choices[n] for n, o in enumerate(at)) for at in orders)


def test_a_doubt_about_a_copy_does_not_take_the_entry_of_a_fault(run):
    def skipping(label, test, offset):
        return (
            f"global_load_dword v7, v1, s[0:1] offset:{offset}\n{test}\ns_cbranch_scc1 {label}\n"
            f"s_waitcnt vmcnt(0)\n{label}:\nv_mov_b32 v3, v7\ns_waitcnt vmcnt(0)\n"
        )

    unknown = skipping("first", "s_mul_i32 s5, s6, s6\ns_cmp_eq_u32 s5, 2", 0)
    shown = skipping("second", "s_cmp_eq_u32 s6, 2", 4)
    flags = save("k.s", unknown + shown), "--target", "gfx942", "--select", "waitcnt"
    run(*flags, "--write-baseline")
    stored = json.loads(Path("asmlint-baseline.json").read_text())
    doubt, fault = sorted(stored["files"]["k.s"], key=lambda entry: entry["code"])
    stored["files"]["k.s"] = [{**fault, "other": doubt["other"]}]  # it once named another load
    save("asmlint-baseline.json", json.dumps(stored))
    said = run(*flags, "--baseline", "asmlint-baseline.json", "--output-format", "json")
    assert [one["code"] for one in json.loads(said.out)] == ["coverage/unproved-wait"]
