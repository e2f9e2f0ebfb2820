"""What a hover says of a register's value, its writers and its readers."""

import re
from pathlib import Path

import numpy as np
import pytest
from hovers import said
from hypothesis import given, settings
from hypothesis import strategies as st
from views import view_of
from whole_kernels import whole

import asmlint
from asmlint.ide.hover.cards import hover
from asmlint.syntax.cancellation import Cancelled, is_stale

LOAD = "s_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dword s6, s[0:1], 8\ns_waitcnt lgkmcnt(0)\n"
LOOP = "v_lshlrev_b32 v1, 2, v0\nagain: {}\ns_sub_u32 s6, s6, 1\ns_cbranch_scc0 again\n"


def held(body, arguments="*ptr_A in", size=64):
    text = said(whole(LOAD + body, arguments, size=size), workgroup_size=None)
    return " ".join(re.findall(r"^`\w+` (?:holds|becomes) (.*)\.$", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "s_lshl_b32 s3, s2, 8\nv_lshl_add_u32 v1, v0, 2, s3\nv_add_u32 ¦v1, s4, v1",
            "`arg ptr_A + 256 * workgroup.x + 4 * lane`",
        ),
        ("global_load_dword v1, v0, ¦s[4:5]", "`arg ptr_A` `hi(arg ptr_A)`"),
        ("s_mul_i32 s7, s6, s2\ns_sub_u32 ¦s7, s7, 3", "`arg n * workgroup.x - 3`"),
        ("s_lshr_b32 s7, s6, 4\ns_lshl_b32 s7, ¦s7, 1", "`arg n >> 4`"),
        ("s_cmp_eq_u32 s6, 0\ns_cselect_b32 ¦s7, 2, 3", "`2` or `3`"),
        ("ds_read_b32 v1, v0\nv_lshlrev_b32 ¦v1, 2, v1", "`4 * result(line 7)`"),
        ("ds_read_b32 v1, v0\nv_mov_b32 v2, ¦v1", ""),
        ("v_cmpx_gt_u32 vcc, s6, v0\nv_mov_b32 ¦v1, 5", "`5` in the active lanes"),
        (LOOP.format("v_mov_b32 v2, ¦v1"), "`4 * lane`"),
        (
            LOOP.format("v_add_u32 v1, 64, ¦v1"),
            "`4 * lane` on the first trip; later trips add a multiple of 64",
        ),
        (LOOP.format("v_mul_lo_u32 v1, ¦v1, v1"), "`4 * lane` on the first trip"),
        (LOOP.format("v_mul_lo_u32 v1, v1, v1") + "v_mov_b32 v2, ¦v1", ""),
    ],
)
def test_a_value_is_given_as_far_as_it_holds(body, expected):
    assert held(body) == expected


def test_waves_and_arguments_without_names():
    assert held("v_lshlrev_b32 ¦v1, 2, v0", size=256) == "`4 * lane + 256 * wave`"
    assert held("s_mov_b32 s7, ¦s6", arguments="") == "`kernarg[0x8]`"


def test_the_name_of_an_argument_stays_text():
    assert held("s_mov_b32 s7, ¦s6", "*a i'`*b*'") == "`` arg `*b* ``"


STEPS = st.builds(
    str.format,
    st.sampled_from(
        [
            *(f"v_{name} v1, {{}}, v1" for name in ("add_u32", "sub_u32", "subrev_u32")),
            *(f"v_{name}_b32 v1, {{}}, v1" for name in ("and", "or", "xor")),
            "v_mul_lo_u32 v1, {}, v1",
            "v_lshrrev_b32 v1, 3, v1",
            "v_lshl_add_u32 v1, v1, 4, {}",
            "v_min_u32 v1, {}, v1",
        ]
    ),
    st.sampled_from(["s2", "s6", "v0", "5", "-16", "48"]),
)


@settings(max_examples=60)
@given(st.lists(STEPS, min_size=1, max_size=4))
def test_a_value_is_what_the_emulator_computes(steps):
    body = "\n".join(("v_mov_b32 v1, v0", *steps, "v_mov_b32 v2, ¦v1"))
    formula = held(body, size=128).strip("`")
    if not formula or re.search("unknown|by_thread|` or `|0 or 1", formula):
        return
    text = whole(LOAD + body.replace("¦", ""), "*ptr_A in", size=128)
    line = text.splitlines().index("v_mov_b32 v2, v1") + 1
    arguments = [np.zeros(1, np.uint32), np.uint32(0x9E3779B9)]
    for sample in asmlint.run(text, 3, arguments, watch={line: "v1"}).samples:
        assert evaluated(formula, sample, n=0x9E3779B9) == list(sample.registers["v1"]), formula


def test_the_values_in_the_example_gemm_hold_on_the_trips_that_they_claim():
    text = (Path(__file__).parents[2] / "examples/gemm_clean.s").read_text()
    view, claims = view_of(text), {}
    for line in (one for one in view.lines_with_code if len(view.indices(one)) == 1):
        for span, _ in view.operands(line)[:1]:
            card = hover(view, line, span.column)
            found = re.search(r"`(\w+)` becomes `([^`]*)`(.*)\.", card.text)
            if found and not re.search(
                r"arg (?!(?:columns|depth)\b)|result|unknown|by_| or ", found[0]
            ):
                claims[line] = found.groups()
    a, b = np.ones((64, 80), np.float16), np.ones((96, 80), np.float16)
    arguments = [a, b, np.zeros((64, 96), np.float32), np.int32(96), np.int32(80), np.float32(1)]
    watched = {line: claim[0] for line, claim in claims.items()}
    seen = set()
    for sample in asmlint.run(text, (3, 2), arguments, watch=watched).samples:
        register, formula, rest = claims[sample.line]
        key = sample.line, sample.workgroup, sample.wave
        step = re.search(r"multiple of (\w+)", rest)
        unit = 1 << 32
        if key in seen and "first trip" in rest:
            unit = int(step[1], 0) if step else 1
        seen.add(key)
        pairs = zip(
            evaluated(formula, sample, columns=96, depth=80),
            sample.registers[register],
            strict=False,
        )
        assert not any((int(claimed) - int(real)) % unit for claimed, real in pairs), formula
    assert len(claims) > 20
    assert any("later trips" in rest for *_, rest in claims.values())


def evaluated(formula, sample, **arguments):
    """Return a value in each lane of the wave that a sample is of."""
    python = re.sub(r"arg |workgroup\.", "", formula).replace("/", "//")
    python = compile(re.sub(r"\b(0x\w+|\d+)", r"Word(\1)", python), "", "eval")
    known = {**arguments, **dict(zip("xy", sample.workgroup, strict=False)), "wave": sample.wave}
    names = {"Word": Word, **{name: Word(one) for name, one in known.items()}}
    return [eval(python, names, {"lane": Word(lane)}) for lane in range(64)]


class Word(int):
    """A number whose sums and products wrap at 32 bits."""

    def __new__(cls, number):
        return super().__new__(cls, number % (1 << 32))


for _name in [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
    "neg",
]:
    _method = getattr(int, f"__{_name}__")
    setattr(Word, f"__{_name}__", lambda *both, method=_method: Word(method(*both)))


def test_the_next_read_on_each_path_is_listed():
    text = said("""
        s_mov_b32 ¦s4, 1
        s_cbranch_scc0 other
        s_mov_b32 s5, s4
        s_mov_b32 s6, s4
        s_endpgm
        other: s_mov_b32 s7, s4
    """)
    assert re.findall(r"line (\d)", text.partition("Next read by")[2]) == ["3", "6"]


def test_a_value_that_is_replaced_has_no_next_read():
    assert "No later instruction" in said("s_mov_b32 ¦s4, 1\ns_mov_b32 s4, 2\ns_mov_b32 s5, s4")
    assert "writes `s4` too" in said("s_add_u32 s4, ¦s4, 1\ns_mov_b32 s5, s4")


def test_a_carry_out_is_a_result():
    assert "Next read" in said("v_add_co_u32 v1, ¦vcc, v0, v0\nv_cndmask_b32 v1, 0, v0, vcc")


def test_a_hover_that_is_no_longer_wanted_stops():
    view = view_of("v_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, v1\n", workgroup_size=64)
    token = is_stale.set(lambda: True)
    try:
        with pytest.raises(Cancelled):
            hover(view, 2, 15)
    finally:
        is_stale.reset(token)
