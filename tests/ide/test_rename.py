"""Rename: the marked places change, and no others."""

import re
from contextlib import suppress

import pytest
from cursors import assert_marked, at_cursor, rewritten
from snippets import llvm_mc

from asmlint.ide.navigation.rename import RenameError, prepare, rename
from asmlint.isa import instructions

RENAMED = {
    "not comments or strings": """
        «¦x» = 1 ; x
        .ascii "x" // x
        /* x
           x */ .long «x», xx, x.y, 'x'
        # x
    """,
    "inactive branches and bodies": """
        .set «¦x», 1
        .if 0
        .long «x»
        .endif
        .macro unused a=«x»
        v_mov_b32 v[«x»:«x»], «x»+\\a
        .endm
    """,
    "not a modifier's key": "«¦offset» = 4\nds_read_b32 v0, v1 offset:«offset»",
    "not a flag": "«¦glc» = 4\nbuffer_load_dword v0, off, s[0:3], «glc» glc",
    "not off": "«¦off» = 4\nglobal_load_dword v0, v[0:1], off offset:«off»\ns_nop «off»",
    "off as an offset": "«¦off» = 4\nbuffer_load_dword v0, off, s[0:3], «off»",
    "not a counter": "«¦vmcnt» = 0\ns_waitcnt vmcnt(«vmcnt»)",
    "not a register": "«¦v1» = 2\nv_mov_b32 v[«v1»], v1",
    "not a register file": "«¦s» = 2\ns_mov_b32 s[«s»], «s»",
    "not a relocation": "«¦lo»: s_add_u32 s0, s0, «lo»@rel32@lo+4",
    "an assumption": "«¦x» = 4\ns_nop 0 ; asmlint: assume s[«x»]=«x» ; x",
    "a macro's argument": ".macro new s\n\\s = 1\n.endm\nnew «x»\nv_mov_b32 v[«¦x»], 0",
    "beside a pattern that never gives it": ".macro m n\nat_\\n:\n.endm\nm 1\n«¦at_end»: s_endpgm",
    "a kernel": """
        .globl «k»
        .type «k»,@function
        «¦k»: s_endpgm
        .size «k», .-«k»
        .amdhsa_kernel «k»
        .end_amdhsa_kernel
        .amdgpu_metadata
        amdhsa.kernels:
          - .args:
              - .name: k
              - { .size: 4, .name: k }
            .name: «k»
            .symbol: '«k».kd'
        .end_amdgpu_metadata
    """,
    "a kernel of version 2": """
        «k»: s_endpgm
        .amd_amdgpu_hsa_metadata
        Kernels:
        - { Name: «¦k», SymbolName: '«k»@kd' }
        .end_amd_amdgpu_hsa_metadata
    """,
    "a kernel that a macro describes": """
        .macro describe name
        .amdgpu_metadata
        amdhsa.kernels:
          - .name: \\name
            .symbol: \\name\\().kd
        .end_amdgpu_metadata
        .endm
        «¦k»: s_endpgm
        describe «k»
    """,
    "a macro": ".macro «m»\n.endm\n.macro run f\n\\f\n.endm\nl: «¦m»\nrun «m»\n.purgem «m»",
    "a parameter": """
        a = 1
        .macro m «a»:req, ab
        .print "\\«a»" ; \\a
        x_\\«¦a»\\()_\\ab = a
        .endm
        .macro n a
        m «a»=\\a
        .endm
        n 1
    """,
    "a parameter under altmacro": ".altmacro\n.macro m «¦a»\ns_nop «a»+\\«a»\n.endm\nm 1",
    "a number": "1: s_nop 0\ns_branch «1f»\n«1»: s_branch «¦1b»\ns_branch 1f\n1: s_endpgm",
}


@pytest.mark.parametrize("text", RENAMED.values(), ids=RENAMED)
def test_rename(text):
    view, *cursor = at_cursor(text)
    edits = rename(view, *cursor, "fresh")
    assert_marked(view, [edit.span for edit in edits], text)
    assert {edit.text for edit in edits} == {"fresh"}
    assert prepare(view, *cursor)[0] in [edit.span for edit in edits]


def test_a_numeric_label_keeps_its_directions():
    view, *cursor = at_cursor("2: s_branch 1f\n¦1: s_branch 1b")
    changes = [(edit.span, lambda _, edit=edit: edit.text) for edit in rename(view, *cursor, "2")]
    assert rewritten(view, changes) == {"main.s": "2: s_branch 2f\n2: s_branch 2b"}


def test_each_kernel_that_gives_an_include_the_name_follows():
    text = '«¦n» = 1\n.include "a.inc"'
    files = {"a.inc": ".long «n»", "other.s": '«n» = 2\n.include "a.inc"'}
    view, *cursor = at_cursor(text, files)
    assert_marked(view, [edit.span for edit in rename(view, *cursor, "count")], text, files)


def test_a_name_of_one_kernel_leaves_the_others_alone():
    text, files = '«¦n» = 1\n.include "a.inc"', {"a.inc": "", "other.s": 'n = 2\n.include "a.inc"'}
    view, *cursor = at_cursor(text, files)
    assert_marked(view, [edit.span for edit in rename(view, *cursor, "count")], text, files)


JUMP = ".macro go n\ns_branch at_\\n\n.endm\n"
REFUSED = [
    ("¦x = 1", "2x", "not a valid name"),
    ("¦x = 1", "a b", "not a valid name"),
    ("¦x = 1", "", "not a valid name"),
    ("¦x = 1", "v12", "a register"),
    ("¦x = 1", "vcc_lo", "a register"),
    *(("¦x = 1", word, "a modifier") for word in ("glc", "lds", "offen", "nt", "sc0", "noglc")),
    *(("¦x = 1", word, "a register") for word in ("pc", "src_flat_scratch_base_lo")),
    *(("¦x:", word, "the assembler") for word in ("abs", "lit", "off", "HW_REG_MODE")),
    ("¦x = 1", ".text", "belongs to the assembler"),
    ("¦x = 1\n.if 0\ny:\n.endif", "y", "already defined at main.s:3"),
    ("¦x = 1\n.ifdef y\n.endif", "y", "already used at main.s:2"),
    (".macro ¦m\n.endm", "s_nop", "an instruction"),
    (".macro ¦m\n.endm\n.macro n\n.endm", "n", "already defined"),
    (".macro m ¦a, b\n.endm", "b", "already a parameter"),
    (".macro m ¦a\n.irp b, 1\n.endr\n.endm", "b", "already a parameter"),
    (".altmacro\n.macro m ¦a\n.long b\n.endm", "b", "already used at main.s:3"),
    ("¦s_nop 0", "y", "Only a label"),
    ("v_mov_b32 ¦v0, 0", "y", "Only a label"),
    (".long ¦x", "y", "is not defined"),
    (".long ¦.amdgcn.next_free_vgpr", "y", "belongs to the assembler"),
    (".rept 2\n¦1: s_branch 1b\n.endr", "y", "must stay a number"),
    ("¦1: s_nop 0\n2: s_branch 1b", "2", "already defined at main.s:2"),
    ("2: s_nop 0\n¦1: s_branch 2b", "2", "already defined at main.s:1"),
    (JUMP + "¦at_1: go 1", "y", "pasted together by `at_\\n` at main.s:2"),
    (JUMP + "¦at_1:\n.if 0\ngo 1\n.endif", "y", "pasted together"),
    (JUMP + "¦x: go 1", "at_1", "already made by"),
    (JUMP + ".altmacro\n¦at_2: go %1+1", "y", "would change what is assembled at main.s:2"),
    (".macro m r\n\\r\\()_lo = \\r\n.endm\n¦x = 1\nm x", "y", "part of another name"),
    ('.macro m r\ns_nop \\r\n.endm\n¦x = 1\nm "x+1"', "y", "would change"),
    ("s_nop 0\n.macro ¦s_nop n\n.endm", "y", "would change what is assembled at main.s:1"),
]


@pytest.mark.parametrize(("text", "new", "reason"), REFUSED)
def test_refusal(text, new, reason):
    view, *cursor = at_cursor(text)
    with pytest.raises(RenameError, match=re.escape(reason)):
        rename(view, *cursor, new)


def test_a_configured_symbol_is_refused():
    view, *cursor = at_cursor(".ifndef ¦n\nn = 1\n.endif", defines={"n": 2})
    with pytest.raises(RenameError, match="configuration"):
        prepare(view, *cursor)


def test_a_name_that_another_kernel_computes_is_refused():
    other = '.include "a.inc"\n.altmacro\ngo %1+1'
    view, *cursor = at_cursor(
        '.include "a.inc"\ns_branch ¦at_2', {"a.inc": JUMP + "at_2: s_nop 0", "other.s": other}
    )
    with pytest.raises(RenameError, match="would change"):
        rename(view, *cursor, "y")


USES = """N = 4
v_add_f32 v3, N, v1
buffer_load_dword v5, v0, s[0:3], N offen
s_load_dword s4, s[0:1], N
s_getreg_b32 s0, hwreg(N)
s_sendmsg sendmsg(N)
"""


def test_every_name_that_is_accepted_leaves_the_machine_code_alone(llvm):
    mnemonics = "buffer_load_dword", "s_load_dword", "v_add_f32", "v_mov_b32_dpp", "ds_read_b32"
    names = {name for one in mnemonics for name in instructions.modifiers_of(one)}
    names |= {"abs", "neg", "sext", "lit", "lit64", "pc", "off", "nolds", "hwreg", "vmcnt", "max"}
    names |= {"HW_REG_MODE", "MSG_INTERRUPT", "UC_VERSION_GFX10"}
    view, *cursor = at_cursor("¦" + USES)
    accepted = []
    for name in sorted(names):
        with suppress(RenameError):
            accepted += [name] * bool(rename(view, *cursor, name))

    def encodings(text):
        return re.findall("encoding: .*", llvm_mc(text, "gfx942", "-show-encoding").stdout.decode())

    assert "offset" in accepted
    renamed = "".join(USES.replace("N", name) for name in accepted)
    assert encodings(renamed) == encodings(USES) * len(accepted) != []
