"""Listings, machine code, code objects, preprocessed files and inline assembly."""

import shutil
import subprocess
from pathlib import Path

import pytest
from snippets import expect, expect_fix, findings, llvm_mc

import asmlint
from asmlint import host
from asmlint.host.disassembler import disassemble

GEMM = (Path(__file__).parents[2] / "examples" / "gemm.s").read_text()


def said(found):
    return [(finding.code, finding.message.replace("_e32", ""), finding.data) for finding in found]


@pytest.fixture
def no_programs(monkeypatch):
    monkeypatch.setattr("asmlint.host.programs.find", lambda name: [])
    disassemble.cache_clear()


def test_an_edited_listing_goes_by_its_instructions_and_not_its_comments():
    expect("""
        k.co:	file format elf64-amdgpu

        Disassembly of section .text:

        0000000000001000 <k(int, float*)>:
        \tglobal_load_dword v1, v0, s[0:1]  // 000000001000: DC508000 01000000
        \ts_branch 3                        // 000000001008: BF820001 <k+0x10>
        \ts_mov_b32 s0, lit(0x0)
        \ts_endpgm                          // 00000000100C: BF810000
        \tv_mov_b32_e32 v2, v1 ; expect: waitcnt/read-before-wait
        \t\t...
        <L0>:
        \ts_endpgm
    """)


def test_a_disassembled_long_branch_is_followed_and_not_stretched():
    (found,) = findings("""
        v_rcp_f32 v3, v0
        global_load_dword v1, v0, s[0:1]
        s_getpc_b64 s[4:5]
        s_add_i32 s6, 24, 4
        s_add_u32 s4, s4, s6
        s_addc_u32 s5, s5, 0
        s_setpc_b64 s[4:5]
        v_rcp_f32 v3, v0
        v_mov_b32 v2, v3
        s_endpgm
        s_endpgm
    """)
    assert (found.code, found.fix) == ("hazard/trans-result", None)


@pytest.mark.parametrize("flags", [[], ["--symbolize-operands"]])
def test_a_real_listing_gives_the_findings_of_its_source(llvm, flags):
    target = GEMM.partition("amdhsa--")[2][:6]
    code = llvm_mc(GEMM, target, "-filetype=obj", "-o", "-").stdout
    command = ["llvm-objdump-22", "-d", *flags, "-"]
    listing = subprocess.run(command, input=code, capture_output=True, check=True).stdout.decode()
    source = asmlint.check(GEMM, workgroup_size=256)
    assert said(asmlint.check(listing, target=target, workgroup_size=256)) == said(source) != []


def test_a_code_object_gives_the_findings_of_its_source_but_no_fixes(llvm):
    code = host.decode(
        llvm_mc(GEMM, GEMM.partition("amdhsa--")[2][:6], "-filetype=obj", "-o", "-").stdout
    )
    found = asmlint.check(code)
    assert said(found) == said(asmlint.check(GEMM))
    assert asmlint.fix(code).text == code
    lines = asmlint.expand(code).text.splitlines()
    assert [lines[f.line - 1] for f in found] == [f.span.line_text for f in found]


RCP, MOV = "0x7e024500", "0x7e040301"  # v_rcp_f32 v1, v0 and v_mov_b32 v2, v1


def test_words_are_decoded_and_fixed_between_lines(llvm):
    expect_fix(f"  .long {RCP}\n+ s_nop 0\n  .long {MOV}\n  s_endpgm\n")
    (found,) = findings(f".long {RCP}, {MOV}\ns_endpgm")
    assert (found.code, found.fix) == ("hazard/trans-result", None)


def test_an_instruction_can_span_lines_of_words(llvm):
    expect(
        ".long 0xdc508000\n.long 0x01000000\nv_mov_b32 v2, v1 ; expect: waitcnt/read-before-wait"
    )


def test_an_encoded_branch_is_followed_and_blocks_a_fix_that_would_move_its_target(llvm):
    (found,) = findings(f".long 0xbf840002\n.long {RCP}\n.long {MOV}\ns_endpgm")
    assert (found.code, found.fix) == ("hazard/trans-result", None)


def test_a_table_after_the_end_is_not_taken_for_code(llvm):
    expect(f"s_endpgm\ntable: .long {RCP}, {MOV}, 0xffffffff")


def test_without_llvm_machine_code_is_a_warning_that_says_what_to_install(llvm, no_programs):
    elf = host.decode(llvm_mc("s_endpgm", "gfx942", "-filetype=obj", "-o", "-").stdout)
    for text in (f"s_nop 0\ns_nop 0\n.long {RCP}\ns_endpgm", elf):
        (found,) = findings(text, select="hazard")
        assert (found.family, found.severity) == ("coverage", "warning")
        assert "install LLVM" in found.message


PREPROCESSED = """#include "regs.h"
#if defined(__gfx942__) && WIDE
    v_rcp_f32   RESULT, v0
    v_mov_b32   v2,  v1 ; it's late
#endif
"""


@pytest.mark.skipif(not shutil.which("cpp"), reason="needs a C preprocessor")
def test_a_capital_s_file_is_preprocessed_with_its_lines_mapped_back(tmp_path):
    (tmp_path / "regs.h").write_text("/* one\n two */\n#define RESULT v1\ns_nop 0\n")
    options = {"path": str(tmp_path / "k.S"), "target": "gfx942"}
    (found,) = asmlint.check(PREPROCESSED, defines={"WIDE": 1}, **options)
    assert (found.line, found.span.column, found.related[0].span.line) == (4, 22, 3)
    assert asmlint.check(PREPROCESSED, **options) == []
    fixed = asmlint.fix(PREPROCESSED, defines={"WIDE": 1}, **options).text
    assert fixed == PREPROCESSED.replace("    v_mov", "    s_nop 0\n    v_mov")
    (found,) = asmlint.check('s_nop 0\n#include "gone.h"\n', **options)
    assert (found.line, "gone.h" in found.message) == (2, True)


def test_without_a_preprocessor_it_says_so(no_programs):
    (found,) = findings(PREPROCESSED, path="k.S")
    assert (found.code, found.severity) == ("coverage/missing-tool", "warning")


INLINE_MFMA = """
typedef float float4 __attribute__((ext_vector_type(4)));
__attribute__((global)) void scale(float4 *tiles, float a, float b) {
  float4 tile = *tiles;
  asm volatile("v_mfma_f32_16x16x4_f32 %0, %1, %2, %0" : "+v"(tile) : "v"(a), "v"(b));
  *tiles = tile * 3.0f;
}
"""


def test_a_faulty_inline_mfma_is_traced_to_its_line_of_hip(llvm, tmp_path):
    (tmp_path / "scale.hip").write_text(INLINE_MFMA)
    flags = "-x hip --offload-arch=gfx942 --cuda-device-only -O2 -gline-tables-only -S -o -"
    command = ["clang-22", *flags.split(), "-nogpulib", "-nogpuinc", "scale.hip"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    found = [f for f in asmlint.check(text) if f.code.startswith("hazard/mfma-result")]
    assert found[0].data["inline_asm"] == [{"path": str(tmp_path / "scale.hip"), "line": 5}]
    assert "inline assembly at" in found[0].message


def test_inline_assembly_without_line_tables_is_still_named():
    text = ";;#ASMSTART\nv_rcp_f32 v1, v0\n;;#ASMEND\nv_mov_b32 v2, v1\n"
    text += "v_rcp_f32 v1, v0\nv_mov_b32 v2, v1"
    assert ["inline assembly" in found.message for found in findings(text)] == [True, False]
