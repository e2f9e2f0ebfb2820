"""Targets and directives that came after LLVM 22."""

import pytest
from snippets import expect, findings

import asmlint
from asmlint.isa.subtargets import SUBTARGETS, parse_target
from asmlint.program.decoding.decoder import decoder_for
from asmlint.syntax.statements import parse_instruction

TOO_NEW = ["gfx1170", "gfx1172", "gfx1310", "gfx11-7-generic", "gfx13-generic", "gfx1400"]


@pytest.mark.parametrize("name", TOO_NEW)
def test_a_target_that_is_too_new_is_no_syntax_error(name):
    text = f'.amdgcn_target "amdgcn-amd-amdhsa--{name}"\n.amdgpu_novelty 1\nv_novelty v0\n'
    assert [finding.code for finding in asmlint.check(text)] == ["coverage/unsupported-target"]
    assert [finding.code for finding in findings("s_endpgm", name)] == [
        "coverage/unsupported-target"
    ]


@pytest.mark.parametrize("name", ["gfx924", "gfx9420", "gfx110", "gfx1040"])
def test_a_misspelt_target_is_still_refused(name):
    with pytest.raises(ValueError, match="unknown target"):
        parse_target(name)


@pytest.mark.parametrize("name", ["gfx1154", "gfx12-5-generic"])
def test_a_new_name_for_known_hardware_is_checked(name):
    expect(
        """
        s_load_b32 s2, s[0:1], 0
        v_mov_b32 v2, s2    ; expect: waitcnt/read-before-wait
        s_endpgm
        """,
        name,
    )


def test_the_directives_of_llvm_23():
    expect(
        """
            .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
            .prefalign 4, .Lend, nop
        k:  v_mov_b32 v[min(3, 400)], 0
            s_endpgm
        .Lend:
            .amdgpu_info k
                .amdgpu_num_vgpr 4
                .amdgpu_call f
            .end_amdgpu_info
        """,
        None,
    )


@pytest.mark.parametrize(
    ("target", "nops"), [("gfx1100", ["s_nop 15", "s_nop 3"]), ("gfx1201", ["s_nop 19"])]
)
def test_the_longest_nop(target, nops):
    assert SUBTARGETS[target].nops(20) == nops


@pytest.mark.parametrize(
    ("target", "wait_states"), [("gfx942", 1), ("gfx1100", 1), ("gfx1250", 17)]
)
def test_the_bits_of_a_nop_count(target, wait_states):
    assert (
        decoder_for(SUBTARGETS[target])[parse_instruction("s_nop 16", {})].wait_states
        == wait_states
    )
