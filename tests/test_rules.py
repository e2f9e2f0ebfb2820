"""Every rule's documented example does what it says."""

import pytest
from snippets import assembles

import asmlint
from asmlint.analysis.hazard_rules import ROWS

WITH_EXAMPLE = [rule for rule in asmlint.RULES.values() if rule.example]
by_rule = pytest.mark.parametrize("rule", WITH_EXAMPLE, ids=lambda rule: rule.code)


def options(rule):
    select = "all" if rule.code.startswith("perf/") else None
    return {"select": select, "pedantic": rule.code.endswith("pedantic")}


def codes(rule, text):
    return {f.code for f in asmlint.check(text, **options(rule))}


@by_rule
def test_faulty_example_breaks_this_rule_alone(rule):
    assert codes(rule, rule.faulty) == {rule.code}


@by_rule
def test_repaired_example_is_clean(rule):
    assert codes(rule, rule.repaired) == set()


@pytest.mark.parametrize(
    "rule",
    [
        rule
        for rule in WITH_EXAMPLE
        if rule.code.startswith(("hazard", "waitcnt", "barrier", "perf"))
    ],
    ids=lambda rule: rule.code,
)
def test_fix_gives_the_repaired_example(rule):
    result = asmlint.fix(rule.faulty, **options(rule))
    assert result.text == rule.repaired


@by_rule
def test_repaired_example_assembles(rule, llvm):
    assert assembles(rule.repaired, "gfx908" if "gfx908" in rule.settings else "gfx942")


def test_every_hazard_row_has_a_rule_and_evidence():
    assert {f"hazard/{row.code}" for row in ROWS} <= set(asmlint.RULES)
    assert all(row.evidence and row.targets for row in ROWS)


def test_a_misspelt_code_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean `hazard/dpp-source`"):
        asmlint.Linter(select=["dpp-source"])


def test_an_unchecked_file_is_reported_whatever_is_selected():
    assert [f.code for f in asmlint.check("s_endpgm", select="hazard")] == ["coverage/no-target"]
    assert asmlint.check("s_endpgm", ignore="coverage") == []
