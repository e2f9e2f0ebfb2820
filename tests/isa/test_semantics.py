"""Every row of the semantics, against a reference that shares no code with it."""

import random
from itertools import islice

import mutate_semantics
import pytest
from row_checks import mistakes

from asmlint.isa import instructions
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.semantics.table import ROWS, build, opcodes_of


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.opcodes.split()[0])
def test_a_row_agrees_with_its_reference(row):
    assert list(islice(mistakes(row), 3)) == []


def test_every_row_has_an_instruction():
    targets = "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"
    known = {gfx9_name(name) for target in targets for name in instructions.mnemonics(target)}
    assert [row.opcodes for row in ROWS if known.isdisjoint(dict(opcodes_of(row)))] == []


def test_a_broken_row_is_noticed():
    chance = random.Random(1)
    for row in chance.sample(ROWS, 12):
        assert next(mistakes(row, mutate_semantics.mutated(row, chance)), None), row


@pytest.mark.parametrize(
    ("signature", "formula"),
    [("u32 f32 -> u32", "a + b"), ("u32 -> f32", "a"), ("u32", "as_f16(a)")],
)
def test_a_formula_whose_types_do_not_fit_is_refused(signature, formula):
    with pytest.raises(TypeError):
        build(signature, formula, "gfx950")
