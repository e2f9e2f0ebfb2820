"""Sizes belong to each kernel, and a comment means what it does on its own line."""

import pytest
from snippets import expect, findings

import asmlint

RACE = "barrier/write-then-read"


def exchange(distance, mark=""):
    """Lanes swap words with those `distance` away, which is safe only within a wave."""
    return f"""\
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, {4 * distance}, v1
ds_write_b32 v1, v0
s_waitcnt lgkmcnt(0)
ds_read_b32 v4, v2 {f"; expect: {mark}" if mark else ""}
s_endpgm
"""


def descriptor(name, lanes=None):
    size = f".amdhsa_wavefront_size32 {int(lanes == 32)}\n" if lanes else ""
    return f".amdhsa_kernel {name}\n{size}.end_amdhsa_kernel\n"


def metadata(**lanes):
    kernels = "".join(f"  - .name: {k}\n    .wavefront_size: {n}\n" for k, n in lanes.items())
    return f".amdgpu_metadata\namdhsa.kernels:\n{kernels}.end_amdgpu_metadata\n"


BOTH_WAVE_SIZES = [
    descriptor("wide", 64) + descriptor("narrow", 32),
    descriptor("narrow", 32) + descriptor("wide", 64),
    metadata(wide=64, narrow=32),
    metadata(narrow=32, wide=64),
]


@pytest.mark.parametrize("declared", BOTH_WAVE_SIZES)
def test_each_kernel_is_run_in_its_own_wave_size(declared):
    text = f"wide:\n{exchange(32)}narrow:\n{exchange(32, RACE)}{declared}"
    expect(text, "gfx1100", workgroup_size=64)


@pytest.mark.parametrize("declared", BOTH_WAVE_SIZES)
def test_each_kernel_and_function_has_its_own_lane_masks(declared):
    text = """\
.type helper,@function
wide: v_cmp_eq_u32 vcc, 0, v0
s_call_b64 s[30:31], helper
s_endpgm
narrow: v_cmp_eq_u32 vcc_lo, 0, v0
v_cmp_eq_u32 s[4:5], 0, v0 ; expect: syntax/invalid-operand
s_endpgm
helper: v_cmp_eq_u32 s[4:5], 0, v0
s_setpc_b64 s[30:31]
"""
    expect(text + declared, "gfx1030")


@pytest.mark.parametrize("declared", BOTH_WAVE_SIZES[:2])
def test_machine_code_is_decoded_in_each_kernels_wave_size(declared):
    compare = ".long 0x7d840080\ns_endpgm\n"  # v_cmp_eq_u32 vcc, 0, v0
    expect(f"wide: {compare}narrow: {compare}{declared}", "gfx1030")


@pytest.mark.parametrize("declared", BOTH_WAVE_SIZES[:2])
def test_hazards_of_one_wave_size_stay_in_its_kernels(declared):
    def body(mask):
        return f"v_cndmask_b32 v1, 0, v0, {mask}\ns_mov_b32 s2, 0\ns_mov_b32 s4, s2\ns_endpgm\n"

    found = findings(f"wide: {body('s[2:3]')}narrow: {body('s2')}{declared}", "gfx1100")
    assert {(one.line <= 4, one.code.split("/")[0]) for one in found} == {(True, "hazard")}


def test_the_callers_sizes_override_every_kernels():
    text = f"; asmlint: workgroup-size=32\nwide:\n{exchange(32)}; asmlint: workgroup-size=256\n"
    text += f"narrow:\n{exchange(64)}{BOTH_WAVE_SIZES[0]}"
    expect(text, "gfx1100", workgroup_size=64, wave_size=64)


@pytest.mark.parametrize(
    "declared", [".globl a\n.globl b\n.globl c\n", "".join(map(descriptor, "abc"))]
)
@pytest.mark.parametrize(
    "start",
    [
        "; asmlint: workgroup-size=128\n.p2align 8\nb:\n",
        "b: ; asmlint: workgroup-size=128\n",
        "b:\n; asmlint: workgroup-size=128\n",
        "; asmlint: workgroup-size=128\n.macro m\ns_nop 0\n.endm\nb: s_nop 1\nm\n",
        ".macro m\n; asmlint: workgroup-size=128\nb: s_nop 0\n.endm\nm\n",
        ".if 0\n; asmlint: workgroup-size=1\n.else\n; asmlint: workgroup-size=128\n.endif\nb:\n",
    ],
)
def test_a_later_size_is_for_the_kernel_below_it_alone(declared, start):
    text = f"; asmlint: workgroup-size=64\na:\n{exchange(64)}{start}{exchange(64, RACE)}"
    expect(f"{text}c:\n{exchange(64)}{declared}", ignore="abi/entry-alignment")


def test_a_later_wave_size_is_for_the_kernel_below_it():
    text = f"; asmlint: wave-size=64\na:\n{exchange(32)}; asmlint: wave-size=32\nb:\n"
    expect(f"{text}{exchange(32, RACE)}.globl a\n.globl b", "gfx1100", workgroup_size=64)


def test_one_comment_anywhere_and_its_repeats_hold_for_the_file():
    comment = "; asmlint: target=gfx942 workgroup-size=128\n"
    expect(f"a:\n{exchange(64, RACE)}b:\n{exchange(64, RACE)}.globl a\n.globl b\n{comment * 2}")


@pytest.mark.parametrize(
    "rest",
    [
        "a: s_nop 0\n{}s_endpgm\nb: s_endpgm",
        "a: s_endpgm\nb: s_endpgm\n{}",
        "a: s_endpgm\n; asmlint: workgroup-size=32\n{}b: s_endpgm",
    ],
)
def test_a_later_size_that_is_for_no_kernel_is_an_error(rest):
    second = "; asmlint: workgroup-size=128 ; expect: syntax/invalid-setting\n"
    expect(f"; asmlint: workgroup-size=64\n.globl a\n.globl b\n{rest.format(second)}")


def test_a_second_target_is_an_error():
    second = "; asmlint: target=gfx90a ; expect: syntax/invalid-setting"
    expect(f"; asmlint: target=gfx942\n{second}\ns_endpgm", None)


LOAD = "s_load_dword s[stride], s[0:1], 0 ; asmlint: assume s[stride]=PITCH\n"
DEFINE = ".set stride, 4\n.set PITCH, 128\n"


@pytest.mark.parametrize("later", ["UNDEF", "5"])
@pytest.mark.parametrize("start", [DEFINE + LOAD, f".macro load\n{LOAD}.endm\n{DEFINE}load\n"])
def test_an_assumption_uses_the_symbols_of_its_own_line(start, later):
    use = "s_waitcnt lgkmcnt(0)\nv_mul_lo_u32 v1, v0, s4\nds_write_b32 v1, v0\ns_endpgm\n"
    text = f".set stride, 9\n{start}{use}.set stride, {later}\n.set PITCH, {later}"
    (found,) = findings(text, workgroup_size=64)
    assert found.data["ways"] == 32


def test_an_assumption_may_stand_above_its_symbols():
    text = (
        f"; asmlint: assume s[stride]=PITCH\n{DEFINE}v_mul_lo_u32 v1, v0, s4\nds_write_b32 v1, v0"
    )
    (found,) = findings(text, workgroup_size=64)
    assert found.data["ways"] == 32


def test_an_expansion_is_checked_with_the_settings_of_its_source():
    text = (
        "; asmlint: target=gfx1100 workgroup-size=64 wave-size=64 ignore-file=abi\n"
        f".macro kernel name\n.globl \\name\n\\name:\n{exchange(32)}.endm\n"
        "kernel one_wave\n; asmlint: wave-size=32\nkernel two_waves\n"
        "; asmlint: wave-size=32 workgroup-size=32\nkernel narrow\n"
    )
    plain = asmlint.expand(text).text
    assert plain.startswith(text.partition("\n")[0])
    found = asmlint.check(plain)
    assert [one.code for one in found] == [one.code for one in asmlint.check(text)]
    (race,) = (one for one in found if one.code == RACE)
    lines = plain.splitlines()
    assert lines.index("two_waves:") < race.line < lines.index("narrow:")


def test_an_expansion_keeps_each_assumption_in_its_place_with_its_values():
    text = """\
; asmlint: assume s2=1
.set N, 4
.macro load
s_mov_b32 s4, s0
s_mov_b32 s5, s1
done:
.endm
load ; asmlint: assume s[N]=N*2, s5=3
.set N, 6
; asmlint: assume s[N]=N
s_endpgm
"""
    assert asmlint.expand(text, target="gfx942").text.splitlines() == [
        "; asmlint: assume s2=1",
        "\ts_mov_b32 s4, s0",
        "\ts_mov_b32 s5, s1 ; asmlint: assume s4=8 ; asmlint: assume s5=3",
        "done:",
        "; asmlint: assume s6=6",
        "\ts_endpgm",
    ]
