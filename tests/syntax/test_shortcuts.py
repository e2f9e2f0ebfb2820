"""What saves work gives what the work would."""

from common_shapes import PATH, render
from hypothesis import given, settings
from hypothesis import strategies as st

from asmlint.isa.subtargets import SUBTARGETS
from asmlint.program.decoding.decoder import Decoder
from asmlint.syntax.shapes import common_shapes
from asmlint.syntax.statements import parse_instruction

FORMS = """
    v_add_u32 {v}, {x}, {v}
    v_fma_f32 {v}, {x}, {x}, {v}
    v_fmac_f32 {v}, {x}, {v}
    v_cndmask_b32 {v}, {x}, {v}
    v_mov_b32 {v}, {v} row_shr:{n}
    v_pk_add_f16 {v}, {v}, {v} op_sel_hi:[{b},{b}]
    v_mfma_f32_32x32x8_f16 {acc}, {pair}, {pair}, {acc}
    s_add_u32 {s}, {x}, {x}
    s_movk_i32 {s}, {n}
    s_nop {n}
    ds_read_b64 {pair}, {v} offset:{n}
    global_load_dword {v}, {pair}, off offset:{n}
""".strip().splitlines()
NUMBERS = st.sampled_from([0, 1, 15, 16, 64, 65, 4095, 4096, 65535, 65536, -1, -4097, 1 << 32])
SGPRS, VGPRS = st.sampled_from(["s0", "s1", "s105", "vcc_lo"]), st.sampled_from(["v0", "v1", "v9"])
HOLES = {
    "v": VGPRS,
    "s": SGPRS,
    "n": NUMBERS,
    "b": st.integers(0, 1),
    "x": st.one_of(VGPRS, SGPRS, NUMBERS, st.just(0.3)),
    "pair": st.sampled_from(["v[0:1]", "v[1:2]", "v[4:5]"]),
    "acc": st.sampled_from(["v[0:15]", "v[8:23]", "v[32:47]", "a[0:15]"]),
}


@st.composite
def alike(draw):
    class Drawn:
        def __getitem__(self, name):
            return draw(HOLES[name])

    form = draw(st.sampled_from(FORMS)).strip()
    return [form.format_map(Drawn()) for _ in range(12)]


def facts(op):
    problem = op.problem and str(op.problem)
    return (
        op.desc.tags,
        op.size,
        op.operands,
        op.modifiers,
        op.reads,
        op.writes,
        op.wait_states,
        problem,
    )


@settings(max_examples=150)
@given(alike(), st.sampled_from(["gfx942", "gfx1100"]))
def test_an_instruction_is_decoded_alike_whatever_came_before(lines, target):
    shared = Decoder(SUBTARGETS[target])
    for statement in (parse_instruction(line, {}) for line in lines):
        assert facts(shared[statement]) == facts(Decoder(SUBTARGETS[target])[statement])


def test_the_kept_trees_are_those_that_the_grammar_gives():
    assert PATH.read_text(encoding="utf-8") == render(common_shapes())
