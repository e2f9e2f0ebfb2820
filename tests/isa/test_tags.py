"""Tags and selectors: a misspelt one is an error, and only `isa/` names opcodes."""

import ast
import re
from pathlib import Path

import pytest

import asmlint
from asmlint.isa import instructions
from asmlint.isa.hazards.rows import Grade, Hazard, Instr
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.selectors import is_tag, matches
from asmlint.isa.tags import OPCODE_TAGS, opcode_tags

PACKAGE = Path(asmlint.__file__).parent
OPCODES = {name for each in instructions.subtargets() for name in instructions.mnemonics(each)}
SOURCES = [p for p in PACKAGE.rglob("*.py") if "isa" not in p.parts]


def test_a_row_with_an_unknown_tag_is_refused():
    with pytest.raises(ValueError, match="`mfam`, which is no tag"):
        Hazard("dpp-source", ("gfx942",), Instr("valu !mfam"), Instr("dpp"), 2, Grade.ERROR, "none")
    with pytest.raises(ValueError, match="v_add_f33"):
        matches("v_add_f33", frozenset())


def test_every_group_of_opcodes_has_a_member():
    assert {tag for opcode in OPCODES for tag in opcode_tags(opcode)} == set(OPCODE_TAGS)


def test_every_whole_name_in_a_group_is_an_opcode():
    known = OPCODES | set(map(gfx9_name, OPCODES))
    names = {name for names in OPCODE_TAGS.values() for name in names.split() if "*" not in name}
    assert names - known == set()


def test_every_tag_that_code_asks_for_exists():
    asked = {
        tag
        for path in PACKAGE.rglob("*.py")
        for tag in re.findall(r'"(\w+)" (?:not )?in (?:[\w.\[\] -]+\.)?tags\b', path.read_text())
    }
    assert len(asked) > 50
    assert [tag for tag in sorted(asked) if not is_tag(tag)] == []


def test_no_opcode_is_named_outside_the_tables():
    named = [
        (path.name, node.value)
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "_" in node.value
        if not OPCODES.isdisjoint(node.value.split("|"))
    ]
    assert named == []


@pytest.mark.parametrize(
    ("targets", "operands", "mistake"),
    [(("gfx94x",), "reads", "no target gfx94x"), (("gfx942",), "raeds", "an operand raeds")],
)
def test_a_misspelt_hazard_row_fails_when_it_loads(targets, operands, mistake):
    from asmlint.isa.hazards.rows import Grade, Hazard, Instr

    with pytest.raises(ValueError, match=mistake):
        Hazard("x", targets, Instr("trans", "writes"), Instr("valu", operands), 1, Grade.ERROR, "")
