"""What is read from one code object: extents, descriptors, calls and odd words."""

import re

import pytest
from builds import assembled, kernel, linked, tool
from snippets import findings

import asmlint
from asmlint import host

LOAD = "global_load_dword v9, v0, s[0:1]"
EARLY = "waitcnt/read-before-wait"
MISSING_WAIT = f"{LOAD}\nv_add_f32 v1, v9, v9\ns_endpgm"

pytestmark = pytest.mark.usefixtures("llvm")


def codes(code, **options):
    return [finding.code for finding in asmlint.check(host.decode(code), **options)]


def listing(code):
    return asmlint.expand(host.decode(code)).text


@pytest.mark.parametrize("flags", [[], ["--strip-all"]])
def test_the_padding_between_kernels_is_not_code(tmp_path, flags):
    other = kernel(MISSING_WAIT, "b").replace(".text", '.section .text.b,"ax"')
    code = linked(tmp_path, assembled(kernel("s_endpgm", "a") + other), *flags)
    (found,) = asmlint.check(host.decode(code))
    assert (found.code, found.binary.kernel) == (EARLY, "b")


def test_the_descriptor_gives_the_count_of_user_sgprs(tmp_path):
    text = kernel("v_add_f32 v1, s15, v0\ns_endpgm", "k", "gfx1100", ".amdhsa_user_sgpr_count 15")
    assert codes(linked(tmp_path, assembled(text, "gfx1100"))) == []
    fewer = assembled(text.replace("count 15", "count 14"), "gfx1100")
    assert codes(fewer) == ["kernel/unwritten-register"]


def test_the_descriptor_gives_the_wave_size():
    body = "v_cmp_eq_u32 s[4:5], 0, v0\ns_endpgm"
    text = kernel(body, "k", "gfx1100", ".amdhsa_wavefront_size32 0")
    code = assembled(text, "gfx1100", "-mattr=+wavefrontsize64")
    assert codes(code) == []
    assert "s[4:5]" in listing(code)


@pytest.mark.parametrize("target", ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1201", "gfx1250"])
def test_a_descriptor_is_read_as_llvm_reads_it(tmp_path, target):
    fields = ".amdhsa_group_segment_fixed_size 640\n.amdhsa_system_vgpr_workitem_id 2\n"
    fields += ".amdhsa_system_sgpr_workgroup_id_z 1\n.amdhsa_user_sgpr_queue_ptr 1"
    code = linked(tmp_path, assembled(kernel("s_endpgm", "k", target, fields), target))
    dump = tool("llvm-objdump-22", "-D", "-j", ".rodata", "-", stdin=code).decode()
    theirs, ours = (dict(re.findall(r"\.amdhsa_(\w+) (\d+)", t)) for t in (dump, listing(code)))
    shared = theirs.keys() & ours.keys()
    assert len(shared) > 20
    assert {name: ours[name] for name in shared} == {name: theirs[name] for name in shared}


CALLER = """
define {visibility} void @callee() noinline {{
  call void asm sideeffect "global_load_dword v9, v[0:1], off\\0As_setpc_b64 s[30:31]", ""()
  unreachable
}}
define amdgpu_kernel void @k() {{
  call void asm sideeffect "", ""()
  call void @callee() #0
  ret void
}}
attributes #0 = {{ nobuiltin }}
"""


@pytest.mark.parametrize("target", ["gfx942", "gfx1201", "gfx1250"])
@pytest.mark.parametrize("visibility", ["", "hidden"])
def test_a_call_is_followed_in_text_and_before_and_after_linking(tmp_path, target, visibility):
    source = CALLER.format(visibility=visibility).encode()
    flags = "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}"
    text = tool("llc-22", *flags, stdin=source).decode()
    text = text.replace("s_endpgm", "v_add_f32 v1, v9, v9\ns_endpgm")
    code = assembled(text, target)
    for form in (text.encode(), code, linked(tmp_path, code)):
        assert codes(form, select=["waitcnt", "coverage"]) == [EARLY]


def test_a_word_that_cannot_be_decoded_hides_nothing_after_it():
    # An unassigned FLAT opcode, whose second word alone would be a branch.
    text = kernel(f".long 0xdffc8000, 0xbf820010\n{MISSING_WAIT}")
    found = codes(assembled(text))
    assert [code.partition("/")[0] for code in found] == ["coverage", "waitcnt"]


def test_amds_encoding_of_a_tensor_load_is_decoded():
    usual = assembled(kernel("tensor_load_to_lds s[0:3], s[4:11]", "k", "gfx1250"), "gfx1250")
    start = usual.index(bytes.fromhex("010071d0"))
    theirs = bytearray(usual)
    theirs[start], theirs[start + 2], theirs[start + 7] = 0, 0x31, 0
    assert "tensor_load_to_lds s[0:3], s[4:11]" in listing(bytes(theirs))


def test_a_symbols_name_stays_a_name():
    (found,) = asmlint.check(host.decode(assembled(kernel(MISSING_WAIT, '"k; /* x"'))))
    assert (found.code, found.binary.symbol) == (EARLY, "k; /* x")


def test_advice_about_a_built_file_asks_for_no_comment():
    body = "s_load_dword s4, s[0:1], 0\ns_waitcnt lgkmcnt(0)\nv_mul_lo_u32 v1, v0, s4\n"
    code = host.decode(assembled(kernel(f"{body}ds_write_b32 v1, v0\ns_endpgm")))
    found = asmlint.check(code) + asmlint.check(code, workgroup_size=64)
    assert len(found) == 3
    assert not any("; asmlint:" in finding.message for finding in found)


def test_loc_directives_give_the_source_line():
    text = f'.file 1 "src" "tile.hip"\n.loc 1 21 3\n{LOAD}\n.loc 1 22 5\nv_mov_b32 v1, v9\n'
    (found,) = findings(text)
    assert (found.source.path, found.source.line, found.line) == ("src/tile.hip", 22, 5)
    assert "tile.hip:22" in found.message


WORDS = ".long 0xdc508000\n.long 0x01000000\n.long 0x7e040301, 0x7e024500\ns_endpgm\n.long 7\n"


def test_words_are_shown_as_instructions(run):
    out = run("-", "--target=gfx942", stdin=WORDS.encode()).out
    assert "= global_load_dword v1, v0, s[0:1]\n" in out
    assert "= v_mov_b32_e32 v2, v1\n" in out


def test_expand_gives_the_words_that_run_as_instructions():
    text = asmlint.expand(WORDS, target="gfx942").text
    heads = [line.split()[0] for line in text.splitlines()]
    assert heads == ["global_load_dword", "v_mov_b32_e32", "v_rcp_f32_e32", "s_endpgm", ".long"]
    assert assembled(text) == assembled(WORDS)


@pytest.mark.parametrize("target", ["gfx1100", "gfx1201", "gfx1250"])
def test_halves_of_registers_are_decoded(target):
    text = kernel("v_mov_b16 v1.h, 0\nv_add_f16 v1.l, v0.h, v1.h\ns_endpgm", "k", target)
    code = assembled(text, target, "-mattr=+real-true16")
    assert codes(code) == []
    assert "v1.l, v0.h, v1.h" in listing(code)


@pytest.mark.parametrize(("power", "expected"), [(8, []), (2, ["abi/entry-alignment"])])
def test_an_entry_that_the_linker_left_misaligned(tmp_path, power, expected):
    second = kernel("s_endpgm", "b").replace(".p2align 8", f".p2align {power}")
    assert codes(linked(tmp_path, assembled(kernel("s_endpgm", "a") + second))) == expected
