"""Definitions and references."""

import gc
import weakref

import pytest
from cursors import assert_marked, at_cursor
from hypothesis import given, settings, strategies
from views import FOLDER, view_of

from asmlint.ide.completion import signatures, suggestions
from asmlint.ide.index import index_of
from asmlint.ide.navigation import folding, highlights, outline, rename
from asmlint.ide.navigation.definitions import definitions, references
from asmlint.syntax.source import Source

DEFINITIONS = {
    "label": "s_branch do¦ne\n«done»: s_endpgm",
    "just after the name": "«x» = 1\ns_mov_b32 s0, x¦+1",
    "quoted label": 's_branch "do¦ne"\n"«done»": s_endpgm',
    "listing": "s_branch do¦ne\n0000000000001000 <«done»>:\ns_endpgm",
    "every branch": ".if 1\n.set «x», 1\n.else\n«x» = 2\n.endif\nv_mov_b32 v[¦x], 0",
    "macro": ".macro «m» a\n.endm\nm = 1\n¦m 1",
    "symbol named as a macro": ".macro m a\n.endm\n«m» = 1\nm ¦m",
    "parameter": ".macro m a\n.endm\n.macro n b, «a»=1\ns_nop ¦\\a\n.endm",
    "keyword": ".macro m «a»\n.endm\na = 1\nm ¦a=a",
    "irp": ".irp «r», 1, 2\nv_mov_b32 v\\¦r, 0\n.endr",
    "backward": "1: s_nop 0\n«1»: s_branch ¦1b\n1: s_endpgm",
    "forward": "1: s_branch 1¦f\n.macro m\n1:\n.endm\n«1»: s_nop 0\n1: s_endpgm",
    "through macros": ".macro a s\n\\s = 1\n.endm\n.macro b n\na \\n\n.endm\nb «x»\n.long ¦x",
    "pasted": ".macro m n\n«at_\\n»:\n.endm\nm 3\ns_branch ¦at_3",
    "descriptor symbol": "«k»: s_endpgm\n.rodata\n.quad ¦k.kd",
    "none in a comment": "x = 1 ; ¦x",
    "none for a register": "v_mov_b32 ¦v0, 0",
}


@pytest.mark.parametrize("text", DEFINITIONS.values(), ids=DEFINITIONS)
def test_definition(text):
    view, *cursor = at_cursor(text)
    assert_marked(view, definitions(view, *cursor), text)


def test_a_definition_in_an_include_of_an_include():
    text, files = '.include "a.inc"\n.long ¦x', {"a.inc": '.include "b.inc"', "b.inc": "«x» = 1"}
    view, *cursor = at_cursor(text, files)
    assert_marked(view, definitions(view, *cursor), text, files)


def test_an_include_leads_to_its_file():
    view, *cursor = at_cursor('.include "a¦.inc"', {"a.inc": ""})
    assert [span.path for span in definitions(view, *cursor)] == [FOLDER + "a.inc"]


def test_references_reach_the_other_users_of_an_include():
    text = '.include "a.inc"\n.long «¦x»'
    files = {"a.inc": "«x» = 1", "other.s": '.include "a.inc"\n.long «x»', "apart.s": "x = 2"}
    view, *cursor = at_cursor(text, files)
    assert_marked(view, references(view, *cursor), text, files)


def test_references_can_leave_the_definitions_out_and_show_pasted_uses():
    text = ".macro m n\ns_branch «at_\\n»\n.endm\n¦at_1: m 1\ns_branch «at_1»"
    view, *cursor = at_cursor(text)
    assert_marked(view, references(view, *cursor, with_definitions=False), text)


def test_an_index_is_freed_with_its_text():
    source = Source(".macro m a\nx = 1\n.endm", "k.s")
    index = weakref.ref(index_of(source))
    assert index_of(source) is index()
    del source
    gc.collect()
    assert index() is None


PARTS = (
    *(
        ".macro ",
        ".endm",
        ".irp ",
        ".irpc ",
        ".rept 2",
        ".endr",
        ".if ",
        ".else",
        ".endif",
        ".set ",
    ),
    *(".amdgpu_metadata", ".amdhsa_kernel ", ".amd_kernel_code_t", ".altmacro", ".name: ", ".kd"),
    *("v_add_u32 ", "s_waitcnt ", "m ", "x", "x:", "1:", "1b", "v[", "\\x", "\\()", "/*", "*/"),
    *"\n\n\n\n\n ,:=\\\"'()[]<>;.@%😀",
)


@settings(max_examples=150)
@given(strategies.lists(strategies.sampled_from(PARTS), max_size=25).map("".join))
def test_half_typed_text_gives_answers_inside_the_text(text):
    view = view_of(text)
    lines = view.source.lines
    spans = [entry.span for entry in outline.outline(view)]
    assert all(1 <= fold.first < fold.last <= len(lines) for fold in folding.folds(view))
    for number, line in enumerate(lines, 1):
        for cursor in ((view, number, column) for column in range(1, len(line) + 2)):
            spans += definitions(*cursor) + references(*cursor)
            spans += [found.span for found in highlights.highlights(*cursor)]
            spans += [found.span] if (found := suggestions.complete(*cursor)) else []
            if found := signatures.signatures_at(*cursor):
                assert found.best < len(found.signatures)
            try:
                spans += [edit.span for edit in rename.rename(*cursor, "fresh")]
            except rename.RenameError as error:
                assert str(error).endswith(".")
    assert all(span.end_column <= len(lines[span.end_line - 1]) + 1 for span in spans)
