"""The source lines that a compiler's `.loc` directives give."""

import pytest

import asmlint

HAZARD = "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"


def source_after(directive):
    text = f'.file 1 "k.hip"\n{directive}\n{HAZARD}'
    (found,) = asmlint.check(text, target="gfx942", select=["hazard"])
    return found.source and found.source.line


def test_a_finding_has_its_line():
    assert source_after(".loc 1 22 7") == 22


@pytest.mark.parametrize("directive", [".loc 1 N 7", ".loc N 22 7"])
def test_a_number_of_any_length_is_read_without_harm(directive):
    assert source_after(directive.replace("N", "9" * 5000)) is None
