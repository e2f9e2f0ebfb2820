"""Findings follow their lines through an edit."""

from hypothesis import given
from hypothesis import strategies as st

import asmlint
from asmlint.ide.shifting import edits_between, shifted
from asmlint.syntax.source import Source

TEXT = "v_lshlrev_b32 v1, 7, v0\nds_read_b32 v2, v1\n"


def moved(old, new):
    found = asmlint.check(old, target="gfx942", select="lds", path="k.s")
    assert found
    after = shifted(found, Source(old, "k.s"), Source(new, "k.s"))
    return [(f.line, f.span.line_text[f.span.column - 1 : f.span.end_column - 1]) for f in after]


def test_a_finding_moves_with_its_line_and_its_operand():
    assert moved(TEXT, "\n\n" + TEXT + "s_endpgm\n") == [(4, "v1")]
    assert moved(TEXT, TEXT.replace("v2", "v200")) == [(2, "v1")]
    assert moved(TEXT, TEXT.replace("v2, v1", "v2, v")) == [(2, "ds_read_b32 v2, v")]


def test_a_finding_goes_with_its_line():
    assert moved(TEXT, TEXT.replace("ds_read_b32 v2, v1", "s_endpgm")) == []


def test_edits_far_apart_move_what_is_between():
    filler = [f"s_mov_b32 s4, {n % 7}\n" for n in range(900)]
    old = "".join((*filler, TEXT, *filler))
    assert moved(old, f"s_nop 0\n{old}s_endpgm") == [(903, "v1")]


texts = st.lists(st.sampled_from(["a", "b", "c d", ""]), max_size=12).map("\n".join)


@given(texts, texts)
def test_the_edits_between_two_texts_turn_one_into_the_other(old, new):
    assert asmlint.apply_edits(old, edits_between(Source(old, ""), Source(new, ""))) == new
