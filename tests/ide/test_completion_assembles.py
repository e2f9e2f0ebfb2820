"""Whatever completion offers, llvm-mc 22 assembles for the target."""

import re

import pytest
from cursors import at_cursor
from snippets import llvm_mc

from asmlint.ide.completion.suggestions import complete

pytestmark = [
    pytest.mark.usefixtures("llvm"),
    pytest.mark.parametrize(
        "target",
        [
            "gfx906",
            "gfx90a",
            "gfx942",
            "gfx950",
            "gfx1010",
            "gfx1030",
            "gfx1100",
            "gfx1201",
            "gfx1250",
        ],
    ),
]

# A value for each modifier that does not take 0.
VALUES = {
    **dict.fromkeys(("row_shl", "row_shr", "row_ror", "mul", "div"), "1"),
    **dict.fromkeys(("wave_shl", "wave_shr", "wave_rol", "wave_ror"), "1"),
    **dict.fromkeys(("op_sel", "op_sel_hi", "neg_lo", "neg_hi"), "[0,0]"),
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), "WORD_1"),
    "dst_unused": "UNUSED_PAD",
    "row_bcast": "15",
    "scope": "SCOPE_SE",
    "th": "TH_DEFAULT",
    "quad_perm": "[0,1,2,3]",
    "dpp8": "[0,1,2,3,4,5,6,7]",
}
LINES = """
    s_getreg_b32 s0, hwreg(¦)
    s_setreg_b32 hwreg(¦), s0
    s_mov_b32 s0, ¦
    s_mov_b32 ¦, s0
    s_mov_b64 s[0:1], ¦
    s_mov_b64 ¦, s[0:1]
    s_load_dword ¦, s[0:1], 0
    s_load_dword s0, s[0:1], 0 ¦
    v_mov_b32 v0, ¦
    v_add_f32 v0, s0, ¦
    v_add_f64 v[0:1], ¦, v[0:1]
    v_cndmask_b32 v0, v1, v2, ¦
    v_cmp_eq_u32 ¦, v0, v1
    v_readfirstlane_b32 ¦, v0
    v_add_f32 v0, v1, v2 ¦
    v_add_f32 v0, 1.5, v2 ¦
    v_add_f32 v0, v1, v2 row_shl:1 ¦
    v_fma_f32 v0, v1, v2, v3 mul:2 ¦
    v_pk_add_f16 v0, v1, v2 ¦
    v_mov_b32_sdwa v0, v1 dst_sel:¦
    ds_read_b32 v0, v1 ¦
    global_load_dword v0, v[0:1], ¦
    global_load_dword v0, v0, ¦
    global_load_dword v0, v[0:1], off ¦
    global_load_b32 v0, v[0:1], off th:¦
    global_store_b32 v[0:1], v0, off th:¦
    global_load_b32 v0, v[0:1], off scope:¦
    buffer_load_dword v0, off, s[0:3], ¦
    buffer_load_dword v0, off, s[0:3], s4 ¦
    buffer_load_dword v0, v1, s[0:3], s4 offen ¦
    s_waitcnt ¦
    s_waitcnt_depctr ¦
"""


def offered(text, target):
    return complete(*at_cursor(text, target=target)).suggestions


def errors(lines, target):
    """Return the lines that llvm-mc refuses, each with its message."""
    said = llvm_mc("".join(f"{line}\n\n" for line in lines), target).stderr.decode()
    found = re.findall(r"<stdin>:(\d+):\d+: error: (.*)", said)
    return {lines[(int(number) - 1) // 2]: message for number, message in found}


def finished(line, suggestion):
    text = suggestion.text
    text += " scope:SCOPE_SYS" * text.endswith("_BYPASS")
    if text.endswith(":"):
        text += VALUES.get(suggestion.text[:-1], "0")
    return line.replace("¦", text + "(0)" * suggestion.takes_arguments)


def test_operands_modifiers_and_values(target):
    lines = [line.strip() for line in LINES.strip().splitlines()]
    written = [finished(line, one) for line in lines for one in offered(line, target)]
    # A second modifier must go with the first.
    longer = [f"{line} ¦" for line in written if line.startswith(("v_add_f32", "v_pk", "buffer"))]
    written += [finished(line, one) for line in longer for one in offered(line, target)]
    unknown = errors([line.split()[0] for line in lines], target)
    absent = {name for name, message in unknown.items() if "operand" not in message}
    assert len(written) > 100
    assert errors([line for line in written if line.split()[0] not in absent], target) == {}


def test_mnemonics(target):
    names = [one.text for one in offered("v_¦", target) if one.kind == "instruction"]
    assert not [name for name in names if re.search("fake16|_t16|_gfx|pseudo", name)]
    refusals = errors(names, target).items()
    assert not [name for name, said in refusals if re.search("invalid instr|not supported", said)]


def test_directives(target):
    for_blocks = re.compile(r"\.(if|else|end|macro|rep|irp|amd.*(kernel|metadata|version))")
    names = [one.text for one in offered(".¦", target) if not for_blocks.match(one.text)]
    refusals = errors([name for name in names if name.startswith(".")], target).items()
    assert not [
        name for name, said in refusals if re.search("unknown dir|not available|unsupported", said)
    ]


def test_descriptor_fields(target):
    names = [one.text for one in offered(".amdhsa_kernel k\n.am¦", target)]
    blocks = [f".amdhsa_kernel k\n{name} 0\n.end_amdhsa_kernel\n" for name in names[:-1]]
    said = llvm_mc("".join(blocks), target).stderr.decode()
    assert re.findall(r"error: .*(?:requires|support|unknown \.amdhsa).*\n(.*)", said) == []
