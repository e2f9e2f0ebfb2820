"""Every rule's documented example does what it says."""

import re
from itertools import groupby
from pkgutil import iter_modules

import pytest
import rule_reference
from snippets import assembles

import asmlint
from asmlint.cli.arguments import parse_arguments
from asmlint.emulator.specs import argument
from asmlint.host import decode, programs
from asmlint.isa.hazards import matrix, pipeline, rdna
from asmlint.lint.registry import FAMILIES
from asmlint.output import markdown, text

ROWS = matrix.ROWS + pipeline.ROWS + rdna.ROWS
RULES = list(asmlint.RULES.values())
by_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)


def options(rule):
    """Return the options that the captions of a rule's example name."""
    setup = rule.setups[0]
    return {
        "select": "all" if "--select" in setup else None,
        "pedantic": "--pedantic" in setup,
        "path": "kernel.S" if "kernel.S" in setup else "kernel.s",
    }


def codes(rule, snippet):
    if launch := re.search(r"`asmlint run (.*)`", rule.setups[0]):
        flags = parse_arguments(["run", "kernel.s", *launch[1].split()])
        args = [argument(spec, "", (0, 0)) for spec in flags.args or ()]
        return {
            f.code
            for f in asmlint.run(snippet, flags.grid, args, workgroups=flags.workgroups).findings
        }
    return {f.code for f in asmlint.check(snippet, **options(rule))}


@by_rule
def test_faulty_example_breaks_this_rule_alone(rule, monkeypatch):
    snippet = rule.faulty
    if "UTF-16" in rule.setups[0]:
        snippet = decode(snippet.encode("utf-16"))
    if "no C preprocessor" in rule.setups[0]:
        monkeypatch.setattr(programs, "find", lambda name: [])
    assert codes(rule, snippet) == {rule.code}


@by_rule
def test_repaired_example_is_clean(rule, request):
    assert rule.repaired
    if "clang on PATH" in rule.setups[1]:
        request.getfixturevalue("llvm")
    assert codes(rule, rule.repaired) == set()


@pytest.mark.parametrize(
    "rule",
    [rule for rule in RULES if rule.code.startswith(("hazard", "waitcnt", "barrier", "perf"))],
    ids=lambda rule: rule.code,
)
def test_fix_gives_the_repaired_example(rule):
    result = asmlint.fix(rule.faulty, **options(rule))
    assert result.text == rule.repaired


@by_rule
def test_repaired_example_assembles(rule, llvm):
    target = re.search(r"gfx(908|1\d+)", rule.settings)
    flags = ["-mattr=+wavefrontsize64"] * ("wavefront_size32 0" in rule.repaired)
    assert assembles(rule.repaired, target[0] if target else "gfx942", *flags)


@by_rule
def test_both_pages_have_the_reason_the_examples_and_when_to_ignore_it(rule):
    assert rule.when_to_ignore.endswith(".")
    for page in (text.rule_page(rule), markdown.rule_page(rule)):
        for piece in (rule.why, rule.faulty, rule.repaired, rule.when_to_ignore, *rule.setups):
            assert " ".join(piece.split()) in " ".join(page.split())


def test_no_two_rules_share_their_advice():
    assert len({rule.when_to_ignore for rule in RULES}) == len(RULES)


def test_the_reference_is_up_to_date():
    written = rule_reference.PAGE.read_text(encoding="utf-8")
    assert written == rule_reference.reference(), "run `python -m tools.rule_reference`"


def test_every_hazard_row_has_a_rule_and_evidence():
    assert {f"hazard/{row.code}" for row in ROWS} <= set(asmlint.RULES)
    assert all(row.evidence and row.targets for row in ROWS)


def test_a_misspelt_code_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean `hazard/dpp-source`"):
        asmlint.Linter(select=["dpp-source"])


def test_an_unchecked_file_is_reported_whatever_is_selected():
    assert [f.code for f in asmlint.check("s_endpgm", select="hazard")] == ["coverage/no-target"]
    assert asmlint.check("s_endpgm", ignore="coverage") == []


def test_every_folder_of_rules_is_a_family_and_holds_only_its_own():
    folders = [one.name for one in iter_modules(asmlint.rules.__path__) if one.ispkg]
    assert sorted(folders) == sorted(FAMILIES)
    assert [family for family, _ in groupby(code.partition("/")[0] for code in asmlint.RULES)] == [
        *FAMILIES
    ]
