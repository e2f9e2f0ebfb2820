"""Code lenses, and the report as the editor gets it."""

import pytest
from commands import HEADER
from views import view_of

from asmlint.ide.loop_times import loop_notes
from asmlint.isa.timing import TIMINGS

LOOP = "top:\nds_read_b32 v2, v1\ns_waitcnt lgkmcnt(0)\ns_nop 1\ns_cbranch_scc1 top\n"
KERNEL = f"{HEADER}v_lshlrev_b32 v1, 7, v0\n{LOOP}"
SPIN = ".macro spin n\nagain\\@:\ns_nop \\n\ns_cbranch_scc1 again\\@\n.endm\n"


@pytest.mark.asyncio(loop_scope="module")
async def test_a_lens_follows_edits(editor):
    uri = editor.open(KERNEL)
    [lens] = await editor.lenses(uri)
    assert lens.range.start.line == 2
    assert lens.command.title == "Estimated 204 cycles a trip, LDS stall 168, delay 16, nops 8"
    assert (lens.command.command, list(lens.command.arguments)) == ("asmlint.showReport", [uri])
    editor.change(uri, KERNEL.replace("v1, 7", "v1, 2"))
    assert (await editor.lenses(uri))[0].command.title.startswith("Estimated 80 cycles")


@pytest.mark.asyncio(loop_scope="module")
async def test_the_report_is_of_the_unsaved_text(editor):
    answer = await editor.command("asmlint.server.report", editor.open(KERNEL))
    assert "<b>204</b>cycles a trip" in answer["html"]


@pytest.mark.asyncio(loop_scope="module")
async def test_with_no_target_there_is_no_lens_and_the_report_says_why(editor):
    uri = editor.open(LOOP)
    assert not await editor.lenses(uri)
    assert "no target is named" in (await editor.command("asmlint.server.report", uri))["html"]


def test_the_loops_of_a_macro_share_a_lens():
    assert loop_notes(view_of(f"{SPIN}spin 0\nspin 3\n")) == [
        (2, "Estimated 36 cycles a trip (the slowest of 2 loops), nops 16, delay 16")
    ]


def test_a_lens_names_memory_and_what_is_not_modelled():
    loop = "top:\nglobal_load_dword v2, v[8:9], off\ns_waitcnt vmcnt(0)\ns_cbranch_scc1 top\n"
    [note] = loop_notes(view_of(loop))
    assert "a trip, memory stall" in note.text
    assert note.text.endswith("1 instruction not fully modelled")


def test_a_loop_from_another_file_is_shown_at_its_call():
    view = view_of('.include "spin.inc"\nspin 0\nspin 3\n', {"spin.inc": SPIN})
    assert [note.line for note in loop_notes(view)] == [2, 3]


def test_a_target_with_no_timing_figures_has_no_lens(monkeypatch):
    monkeypatch.delitem(TIMINGS, "gfx942")
    assert loop_notes(view_of(KERNEL)) == []
