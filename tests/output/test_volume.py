"""What keeps a large report readable: patterns, totals, and the share that was checked."""

import json

import pytest
from snippets import findings, text_of

import asmlint
from asmlint.cli import main
from asmlint.output import text

HEADER = "; asmlint: target=gfx942 workgroup-size=64\n"
KNOWN = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\nds_write_b32 v1, v0 offset:256\n"
UNKNOWN = "v_mul_lo_u32 v2, v0, s9\nds_read_b32 v3, v2\n"


def unrolled(times, user="v_mov_b32"):
    return "".join(f"v_rcp_f32 v{n + 1}, v0\n{user} v100, v{n + 1}\n" for n in range(times))


@pytest.fixture
def run(tmp_path, capsys):
    def invoke(texts, *flags):
        for number, contents in enumerate(texts):
            (tmp_path / f"{number}.s").write_text(HEADER + contents)
        status = main([str(tmp_path), "--jobs=1", *flags])
        return status, *capsys.readouterr()

    return invoke


def test_an_unrolled_pattern_shows_once_with_its_count_and_lines():
    report = text.full(findings(unrolled(12)))
    assert report.count("hazard/trans-result") == 1
    assert "12 times in all; also on lines 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24\n" in report


def test_two_alike_are_not_a_pattern():
    assert text.full(findings(unrolled(2))).count("hazard/trans-result") == 2


def test_other_instructions_are_another_pattern():
    report = text.full(findings(unrolled(3, "v_cvt_f32_f16") + unrolled(4, "v_cvt_f32_i32")))
    assert report.index("3 times in all") < report.index("4 times in all")


def test_conflicts_of_different_cost_stay_apart():
    shifts = "".join(
        f"v_lshlrev_b32 v{n}, {shift}, v0\nds_write_b32 v{n}, v0\n"
        for n, shift in enumerate((4, 4, 4, 5, 5, 5), 1)
    )
    assert text.full(findings(shifts, workgroup_size=64)).count("3 times in all") == 2


def test_json_and_concise_keep_each(run):
    assert len(json.loads(run([unrolled(12)], "--output-format=json")[1])) == 12
    assert len(run([unrolled(12)], "--output-format=concise")[1].splitlines()) == 12


def test_statistics_total_by_rule(run):
    texts = [unrolled(3), unrolled(2) + "v_nonsense\n"]
    status, out, _ = run(texts, "--statistics")
    assert status == 1
    assert [line.split() for line in out.splitlines()] == [
        ["count", "files", "fixable", "severity", "code"],
        ["5", "2", "5", "error", "hazard/trans-result"],
        ["1", "1", "0", "error", "syntax/unknown-instruction"],
    ]
    first = json.loads(run(texts, "--statistics", "--output-format=json")[1])[0]
    assert (first["code"], first["count"], first["files"]) == ("hazard/trans-result", 5, 2)


def test_the_summary_gives_the_share_of_lds_accesses_checked(run):
    assert "2 of 3 LDS accesses checked (66.6%)" in run([KNOWN + UNKNOWN])[2]


def test_the_api_gives_the_share_too():
    examined = asmlint.Linter().examine(text_of(HEADER + KNOWN))
    assert (examined.findings, examined.lds_checked, examined.lds_accesses) == ([], 2, 2)


def test_a_buffers_conflicts_are_one_entry_with_a_total_and_a_cure(run):
    kernel = (
        "v_lshlrev_b32 v1, 7, v0\ntop: ds_write_b32 v1, v0\nds_read_b32 v2, v1\n"
        "s_waitcnt lgkmcnt(0)\ns_cbranch_scc1 top\n"
    )
    shown = " ".join(run([kernel])[1].split())
    assert shown.count("warning[lds/bank-conflict]") == 1
    assert "has conflicts in 2 accesses, which cost 124 extra cycles in all" in shown
    assert "cure: " in shown
    assert run([kernel], "--output-format=json")[1].count('"lds/bank-conflict"') == 2
