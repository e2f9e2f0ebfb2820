"""Corners of the source language, of listings and of the preprocessor."""

import re
import shutil
import subprocess

import pytest
from snippets import assembles, findings, llvm_mc

import asmlint
from asmlint import host

WRITE, READ = "v_add_f32 v0,v1,v2\n", "v_readfirstlane_b32 s8,v0\n"
HAZARD, FOUND = WRITE + READ, ["hazard/lane-access"]
LOAD, USE = "global_load_dword v0,v[2:3],off\n", "v_add_f32 v1,v0,v0\ns_endpgm\n"
needs_cpp = pytest.mark.skipif(not shutil.which("cpp"), reason="needs a C preprocessor")


def codes(text, **options):
    return [finding.code for finding in findings(text, **options)]


def object_of(text):
    done = llvm_mc(text, "gfx942", "-filetype=obj", "-o", "-")
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_cpp
@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        (f"#if __GFX9__ && __AMDGPU__ && __AMD__ && __clang__\n{HAZARD}#endif", 3, *FOUND),
        (f'.ifeqs __amdgcn_processor__, "gfx942"\n{HAZARD}.endif', 3, *FOUND),
        (f'.ifeqs __amdgcn_target_id__, "gfx942"\n{HAZARD}.endif', 3, *FOUND),
        ("v_add_f32 v0, \\\n  v1, v2\n" + READ, 3, *FOUND),
        (f'#define A\n#line 100 "other.c"\n{HAZARD}s_endpgm\n', 4, *FOUND),
        (f"#line 100\n{HAZARD}s_endpgm\n", 3, *FOUND),
        ("s_nop 0\n#error no\n", 2, "syntax/error"),
        ('s_nop 0\n#include "gone.h"\n', 2, "syntax/include"),
        ("s_nop 0\n#if 1\n", 2, "syntax/invalid-directive"),
    ],
)
def test_preprocessed_files(text, line, code):
    assert [(found.line, found.code) for found in findings(text, path="k.S")] == [(line, code)]


@needs_cpp
def test_a_header_can_name_the_target(tmp_path):
    (tmp_path / "t.h").write_text('.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n')
    text = f'#include "t.h"\n#ifdef __GFX9__\n{HAZARD}#endif\n'
    assert codes(text, target=None, path=str(tmp_path / "k.S")) == FOUND


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (".globl ret\nret:\n.long 0x02000501\n.long 0x7e100500\n.long 0xbf810000", False),
        ("v_mov_b32 dst, src\nNOP\nNOP\nNOP", False),
        (".macro ret\n.long 0xbf810000\n.endm\nret\nret\nret", False),
        (".macro a\nnop\n.endm\naddi a0,a0,1\nlw a1,0(a0)\njr ra", True),
        (".version 7.0\n.target sm_80", True),
    ],
)
def test_only_other_architectures_are_skipped(text, skipped):
    assert ("coverage/other-language" in codes(text)) == skipped


@pytest.mark.parametrize(
    ("away", "back"),
    [
        (".subsection 1", ".subsection 0"),
        (".text 2", ".text"),
        (".subsection 1", ".previous"),
        (".pushsection .text, 1", ".popsection"),
    ],
)
def test_subsections_are_put_in_order(away, back):
    assert codes(f"{WRITE}{away}\ns_nop 0\ns_endpgm\n{back}\n{READ}") == FOUND
    assert codes(f"{away}\nl: {READ}{back}\ns_cbranch_scc0 l\n{WRITE}") == FOUND


@pytest.mark.parametrize("word", [".fill 1,4,0xbf800000", ".fill 3,4,0xbf800000", ".long W"])
def test_filled_and_late_words_are_decoded(llvm, word):
    assert codes(f"{LOAD}{word}\n{USE}W=0xbf800000") == ["waitcnt/read-before-wait"]


KERNEL = f"""
k: s_add_u32 s0, s0, f@rel32@lo+4
{HAZARD}s_endpgm
.data
d: .long 5, 0xffffffff, k
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr 9
.amdhsa_accum_offset 4
.end_amdhsa_kernel
"""


@pytest.mark.parametrize("flags", ["-dr", "-dt", "-D", "-Dr", "-dx", "-ds"])
def test_what_objdump_adds_to_a_listing_is_passed_over(llvm, flags):
    command = ["llvm-objdump-22", flags, "-"]
    done = subprocess.run(command, input=object_of(KERNEL), capture_output=True, check=True)
    assert codes(host.decode(done.stdout), ignore="kernel") == FOUND


def test_a_truncated_code_object_is_called_so(llvm):
    (found,) = asmlint.check(host.decode(object_of(KERNEL)[:300]))
    assert found.code == "syntax/not-text"
    assert "corrupt" in found.message
    assert "install" not in found.message


def test_include_folders_come_before_that_of_the_includer():
    files = {"lib/a.inc": '.include "b.inc"', "lib/b.inc": "s_nop 0", "first/b.inc": HAZARD}

    def read(path):
        if path not in files:
            raise FileNotFoundError
        return files[path]

    assert codes('.include "lib/a.inc"', read_file=read, include_dirs=["first"]) == FOUND
    assert codes('.include "lib/a.inc"', read_file=read) == []


@pytest.mark.parametrize("text", [f".rept 100000\n{HAZARD}.endr", f".rept 900000\n{WRITE}.endr"])
def test_a_huge_repetition_is_a_limit(text):
    assert codes(text) == ["coverage/limit"]


@pytest.mark.parametrize(
    "text",
    [
        "off=4\nglobal_load_dword v2,v[4:5],off\ns_mov_b32 s0,off",
        "x=y\n.rept 200\nx=x+2\nx=x-1\n.endr\ns_mov_b32 s0,x\ny=1",
        "l: # c",
        "s_mov_b32 s0, 1 /* a\nb */ + 2 /*\n\n*/ + 3",
        "l: /* a\nb */ s_nop 1",
        "s_endpgm\n. = .+4",
        "x=alignto(5,4)\nv_mov_b32 v[x],0",
        "x=1\ns_mov_b32 s0,x\nx:\ns_cbranch_scc0 x",
        ".macro s_nop a\ns_sleep 1\n.endm\n.macros_off\ns_nop 0\n.macros_on\ns_nop 0",
        "a?b=1\na?1=2\nv_mov_b32 v[a?b],a?1\nl?: s_cbranch_scc0 l?",
        "s_add_u32 s20, .amdgcn.next_free_sgpr, s30",
        "n=1\n.subsection n\ns_nop 1\n.subsection 0\ns_nop 2",
    ],
)
def test_what_the_assembler_takes_is_clean_and_expands_to_the_same_code(llvm, text):
    def code(source):
        command = ["llvm-objcopy-22", "--dump-section=.text=-", "-", "/dev/null"]
        return subprocess.run(command, input=object_of(source), capture_output=True, check=True)

    text += "\ns_endpgm\n"
    assert codes(text) == []
    assert code(asmlint.expand(text, target="gfx942").text).stdout == code(text).stdout != b""


@pytest.mark.parametrize(
    "text", [".macro m\n.ENDM", ".rept 2\n.ENDR", ".abort", ".equiv x,1\nx:", ". = .-4"]
)
def test_what_the_assembler_refuses_is_an_error(llvm, text):
    text = f"s_nop 0\n{text}\n"
    assert not assembles(text)
    assert [found.family for found in findings(text)] == ["syntax"]


@pytest.mark.parametrize("character", ["\xa0", "\x1e", "\x0c", "\u200b", "\u2028", "\x7f"])
@pytest.mark.parametrize("line", ["v_mov_b32 v1,{} v0", "{}s_waitcnt lgkmcnt(0)", ".set n, 1{}"])
def test_an_invisible_character_is_one_error_that_names_it(line, character):
    (found,) = asmlint.check(f"{line.format(character)}\ns_endpgm", target="gfx942")
    assert (found.code, found.line) == ("syntax/invalid-line", 1)
    assert f"U+{ord(character):04X}" in found.message


def test_an_invisible_character_is_allowed_where_the_assembler_does_not_look():
    text = '.ident "a\xa0b"\ns_nop 0 ; a\xa0b\n/* \x0c */\n.if 0\n\xa0\n.endif\ns_endpgm'
    assert asmlint.check(text, target="gfx942") == []


def test_included_bytes_are_checked_as_code(llvm, tmp_path):
    (tmp_path / "code.bin").write_bytes(b"skip" + bytes.fromhex("0045027e 0103047e") + b"more")
    options = {"target": "gfx942", "path": str(tmp_path / "k.s")}
    (found,) = asmlint.check('.incbin "code.bin", 4, 8\ns_endpgm', **options)
    assert found.code == "hazard/trans-result"
    (found,) = asmlint.check('.incbin "gone.bin"\ns_endpgm', **options)
    assert found.code == "syntax/include"


def test_all_missing_symbols_are_asked_for_at_once():
    text = ".if A + B\n.set C, 1\n.endif\n.if C\n.endif\n.rept D\n.endr\nv_mov_b32 v[E], 0\n"
    (found,) = asmlint.check(text, target="gfx942")
    assert re.findall(r"-D (\w+)=", found.message) == ["A", "B", "D", "E"]
