"""The assembler's language, through what it expands to."""

import pytest
from snippets import expect, findings, text_of

import asmlint


def expanded(snippet, **options):
    result = asmlint.expand(text_of(snippet), target="gfx942", **options)
    assert result.findings == []
    return [line.strip() for line in result.text.splitlines()]


@pytest.mark.parametrize(
    ("call", "seen"),
    [
        ("m 1, 2", "1|2|"),
        ("m 1 2 3", "1|2|3"),
        ("m 1 + 2 4", "1+2|4|"),
        ("m 1 -2", "1-2|7|"),
        ("m ,5", "|5|"),
        ("m (1, 2) v[3:4]", "(1, 2)|v[3:4]|"),
        ('m "a b", 2', "a b|2|"),
        ("m b=3, a=4", "4|3|"),
        ("m 1, 2, 3,  4 5", "1|2|3,  4 5"),
        (".altmacro\nm %(2*3), <x, y>", "6|x, y|"),
    ],
)
def test_arguments(call, seen):
    macro = '.macro m a, b=7, rest:vararg\n.ident "\\a|\\b|\\rest"\n.endm\n'
    assert expanded(macro + call) == [f'.ident "{seen}"']


def test_counters_and_separators():
    assert expanded(r"""
        .macro m n
        l\@_\+: ds_read_b\n\()_x
        .endm
        .macro other
        .endm
        m 32
        other
        m 64
    """) == ["l0_0:", "ds_read_b32_x", "l2_1:", "ds_read_b64_x"]


def test_nesting_recursion_and_leaving_early():
    assert expanded(r"""
        .macro define name
          .macro \name n
            .if \n == 0
              .exitm
            .endif
            \name (\n-1)
            s_nop \n
          .endm
        .endm
        define count
        count 2
        .purgem count
        define count
        count 0
    """) == ["s_nop (2-1)", "s_nop 2"]


def test_repetitions():
    assert expanded(r"""
        i = 0
        .rept 2
          .irp r, 4, 8
            v_mov_b32 v[\r + i], -i
          .endr
          i = i + 1
        .endr
        .irpc n, 12
          s_nop \n
        .endr
    """) == [
        *("v_mov_b32 v4, 0", "v_mov_b32 v8, 0", "v_mov_b32 v5, -1", "v_mov_b32 v9, -1"),
        *("s_nop 1", "s_nop 2"),
    ]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        *((".if x > 1", True), (".IF x - 2", False), (".ifeq x - 2", True), (".ifne 0", False)),
        *((".ifge 0", True), (".ifgt 0", False), (".ifle -1", True), (".iflt 0", False)),
        *((".ifdef x", True), (".ifdef here", True), (".ifndef y", True), (".ifnotdef x", False)),
        *((".ifb", True), (".ifnb", False), (".ifc a b , a b", True), (".ifnc a,A", True)),
        *(('.ifeqs "a", "a"', True), ('.ifnes "a", "a"', False), (".if GIVEN == 16", True)),
        (".if .amdgcn.gfx_generation_minor == 4 && .amdgcn.gfx_generation_stepping == 2", True),
        (".if .amdgcn.next_free_vgpr == 8 && .amdgcn.next_free_sgpr == 0", True),
        (".ifdef .option.machine_version_major", False),
        (".if . - here == 8", True),
    ],
)
def test_conditions(condition, holds):
    text = f"x = 2\nhere: v_mov_b32 v7, 0x1234\n{condition}\ns_nop 1\n.else\ns_nop 0\n.endif"
    assert expanded(text, defines={"GIVEN": "0x10"})[-1] == f"s_nop {int(holds)}"


def test_what_is_skipped_is_not_read():
    assert expanded("""
        .if 0
          .if nonsense(
          .else
          .error "no"
          .endif
        .elseif 1
          s_nop 1
        .elseif undefined
        .endif
    """) == ["s_nop 1"]


def test_a_symbol_may_look_like_a_register_or_be_defined_from_a_later_one():
    text = "acc7 = 2\nfirst = base + 1\nbase = 4\nv_mov_b32 v[acc7], v[first]"
    assert expanded(text) == ["v_mov_b32 v2, v5"]


def test_altmacro_replaces_bare_names_unless_the_text_is_for_an_older_assembler():
    text = ".altmacro\nn = 3\n.macro w vmcnt\ns_waitcnt vmcnt(\\vmcnt)\n.endm\n"
    text += ".macro pad n\ns_nop n\n.endm\n"
    assert expanded(text + "pad 2") == ["s_nop 2"]
    assert expanded(text + "w 1\npad 2") == ["s_waitcnt vmcnt(1)", "s_nop 3"]


def test_a_descriptor_sees_the_registers_used_so_far():
    text = ".set .amdgcn.next_free_vgpr, 0\nv_mov_b32 v9, 0\n.amdhsa_kernel k\n"
    text += ".amdhsa_next_free_vgpr .amdgcn.next_free_vgpr\n.end_amdhsa_kernel"
    assert ".amdhsa_next_free_vgpr 10" in expanded(text)


def test_a_macro_shadows_a_mnemonic_from_its_definition_on():
    assert expanded("s_barrier\n.macro s_barrier\ns_nop 0\n.endm\ns_barrier") == [
        "s_barrier",
        "s_nop 0",
    ]


def test_a_symbol_that_is_still_needed_keeps_its_definition():
    assert expanded("a = 1\nlds = 2\ns_mov_b32 s[a], b\nb = a + 2") == [
        "s_mov_b32 s1, b",
        ".set b, 3",
    ]


def test_a_macro_can_write_the_metadata():
    expect(r"""
        .macro describe size
        .amdgpu_metadata
        amdhsa.kernels:
          - {.symbol: k.kd, .reqd_workgroup_size: [\size, 1, 1]}
        .end_amdgpu_metadata
        .endm
        k: v_lshlrev_b32 v1, 2, v0
        ds_write_b32 v1, v0
        ds_write_b32 v1, v0 offset:256 ; expect: barrier/write-then-write
        s_endpgm
        describe 128
    """)


def test_code_object_version_2():
    expect(
        """
        .hsa_code_object_version 2,1
        .hsa_code_object_isa 9,0,8,"AMD","AMDGPU"
        .amdgpu_hsa_kernel k
        k:
        .amd_kernel_code_t
          enable_sgpr_kernarg_segment_ptr = 1
        .end_amd_kernel_code_t
        .if .option.machine_version_major == 9
        v_accvgpr_write_b32 a0, v0
        v_accvgpr_read_b32 v1, a0 ; expect: hazard/accvgpr-move
        .endif
        s_endpgm
        """,
        target=None,
    )


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (".macro m a:req\n.endm\nm", "invalid-directive", "needs an argument for `a`"),
        (".macro m a\n.endm\nm 1, 2", "invalid-directive", "at most 1"),
        (".macro m a\n.endm\nm b=1", "invalid-directive", "no parameter `b`"),
        (".macro m\ns_nop 0", "invalid-directive", "no `.endm`"),
        (".rept 2\ns_nop 0", "invalid-directive", "no `.endr`"),
        (".if 1\ns_nop 0", "invalid-directive", "no `.endif`"),
        (".endif", "invalid-directive", "no `.if`"),
        (".endm", "invalid-directive", "not in a macro"),
        (".if TILE\nx = 1\n.endif\nv_mov_b32 v[x], 0", "undefined-symbol", "-D TILE=VALUE"),
        ("v_mov_b32 v[x], 0\nv_mov_b32 v[x+1], 0", "undefined-symbol", "(2 times)"),
        ('.include "gone.inc"\nits_macro v[its_symbol]\n.its_macro', "include", "-I"),
    ],
)
def test_a_mistake_is_one_finding(text, code, words):
    (found,) = findings(f"s_nop 0\n{text}\n")
    assert found.code == f"syntax/{code}"
    assert words in found.message


def test_nothing_is_carried_over_code_that_could_not_be_read():
    expect("""
        global_load_dword v1, v0, s[0:1]
        .if UNKNOWN ; expect: syntax/undefined-symbol
        s_waitcnt vmcnt(0)
        .endif
        v_rcp_f32 v2, v1
        v_mov_b32 v3, v2 ; expect: hazard/trans-result
    """)


DOUBLING = "".join(f".macro m{n}\n" + f"m{n + 1}\n" * 10 + ".endm\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (".macro m\nm\nm\n.endm\nm", "syntax/runaway"),
        (".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm x", "coverage/limit"),
        (".rept 1000000000\ns_nop 0\n.endr", "coverage/limit"),
        (".rept 1000000000\n.endr", "coverage/limit"),
        (".rept 9999\n" * 3 + "s_nop 0\n" + ".endr\n" * 3, "coverage/limit"),
        (".rept 1\n" * 500 + "s_nop 0\n" + ".endr\n" * 500, "coverage/limit"),
        (DOUBLING + ".macro m12\ns_nop 0\n.endm\nm0", "coverage/limit"),
        ("v_mov_b32 v[0:99999999999], 0", "syntax/invalid-line"),
        ("s_nop " + "(" * 3000 + "-" * 3000 + "1" + ")" * 3000, "syntax/invalid-line"),
        ("s_nop " + "1+" * 100000 + "1", "syntax/invalid-line"),
        ("x = y\n.rept 999\nx = x + x\n.endr\ns_nop 0", "coverage/limit"),
    ],
    ids=range(11),
)
def test_excess_is_one_finding(text, code):
    assert [finding.code for finding in findings(text)] == [code]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (".text\nmain:\n\tpushq %rbp\n\tmovq %rsp, %rbp\n\tret\n", "another architecture"),
        ("f:\n\tldr s0, [x0]\n\tfadd v0.4s, v1.4s, v2.4s\n\tb f\n", "another architecture"),
        ("var x = 1\nshader main\n  s_mov_b32 s0, x\nend\n", "SP3"),
    ],
)
def test_another_language_is_one_note(text, words):
    (found,) = findings(text, select="hazard")
    assert (found.code, found.severity) == ("coverage/other-language", "hint")
    assert words in found.message
