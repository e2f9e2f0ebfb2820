"""Texts that the reader could crash on, or never finish."""

import subprocess
import sys

import pytest
from builds import kernel
from snippets import findings, text_of

from asmlint.syntax import limits


def with_metadata(fields):
    block = f"amdhsa.kernels:\n- .name: k\n  {fields}\n"
    return f"{kernel('s_endpgm')}\n.amdgpu_metadata\n{block}.end_amdgpu_metadata\n"


def test_a_numbered_label_cannot_be_assigned():
    (found,) = findings(".set 1f, 3\n1: s_endpgm")
    assert (found.line, found.code) == (1, "syntax/invalid-directive")


@pytest.mark.parametrize(
    ("field", "value", "most"),
    [
        ("user_sgpr_dispatch_ptr", "-1", 1),
        ("user_sgpr_dispatch_ptr", "1 << 40", 1),
        ("user_sgpr_dispatch_ptr", "later", 1),
        ("group_segment_fixed_size", "-1", 2**32 - 1),
    ],
)
def test_a_descriptor_value_that_does_not_fit_its_field(field, value, most):
    text = text_of(kernel("s_endpgm", fields=f".amdhsa_{field} {value}") + "later = 2")
    (found,) = findings(text)
    assert found.code == "syntax/invalid-directive" and found.message.endswith(f"0 to {most}")
    assert field in text.splitlines()[found.line - 1]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (".wavefront_size: 0x" + "f" * 5000, "does not fit in 64 bits"),
        (".args: [{.name: [a], .offset: 0, .size: 8}]", "`.name` of an argument is not a string"),
        (".args: [{.value_kind: [a], .offset: 0, .size: 8}]", "is not a string"),
    ],
    ids=["number", "name", "kind"],
)
def test_metadata_with_an_impossible_value_is_said_to_be_unread(fields, reason):
    (found,) = findings(with_metadata(fields))
    assert found.code == "coverage/metadata" and found.message.endswith(reason)


def test_of_two_equal_keys_in_metadata_the_later_has_the_finding():
    later = ".args: [{.offset: 1, .size: 8, .value_kind: global_buffer}]"
    text = text_of(with_metadata(f".args: []\n  {later}"))
    lines = [text.splitlines()[one.line - 1].strip() for one in findings(text, select="abi")]
    assert later in lines and ".args: []" not in lines


@pytest.mark.parametrize(
    "body",
    [
        ".fill 1024, 4, 0xbf800000",
        "l\\+: s_nop 0\n.if . - l0\n.endif",
        ".section a\\+\n.long .amdgcn.next_free_vgpr",
    ],
)
def test_lines_that_cost_much_more_than_their_length_count_as_work(monkeypatch, body):
    monkeypatch.setattr(limits, "WORK", 30_000)
    assert findings(f".rept 400\n{body}\n.endr")[0].code == "coverage/limit"
    plain = findings(".rept 400\nl\\+: s_nop 0\n.if 1\n.endif\n.endr\ns_endpgm")
    assert plain == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (
            "".join(f"a{n} = {f'a{n + 1}+' * 6}1\n" for n in range(20)) + ".if a0\n.endif",
            "undefined",
        ),
        ("s_nop " + '\\"' * 300_000 + ":", "syntax/invalid"),
        ("; asmlint:" + " " * 600_000 + "x\ns_endpgm", "syntax/invalid-setting"),
    ],
    ids=["symbols", "quotes", "blanks"],
)
def test_what_would_take_hours_to_read_naively_ends(text, code):
    command = [sys.executable, "-m", "asmlint", "--target=gfx942", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert code in done.stdout
