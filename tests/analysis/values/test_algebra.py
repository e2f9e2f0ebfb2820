"""A register's value for unknown inputs, once they are filled in, is what the emulator has.

So it must never be proved that the registers cannot hold those numbers.
"""

import random

import pytest

import asmlint
from asmlint.analysis.values.domain.terms import bounds_of
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.slicing import Question
from asmlint.analysis.values.exploration import PRECISIONS, SMALL, Exploration
from asmlint.isa.registers import VGPR0
from asmlint.lint.session import LintSession
from asmlint.program.places import Place

SIZE, INPUTS, RESULTS = 128, range(20, 24), range(1, 5)
NUMBERS = (0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 63, 64, -1, -16)
LARGE = (0xFF, 0x100, 0xFFFF, 0xFF00, 0xFFFF0000, 0x7FFFFFFF, 0x80000000, 1023, 0x1000000)
# V and S are registers, A is a VGPR or a small number, X an SGPR or a small number, K a large one.
LINES = """
v_add_u32 V, X, V | v_sub_u32 V, A, V | v_and_b32 V, K, V | v_and_b32 V, X, V | v_or_b32 V, K, V
v_or_b32 V, A, V | v_xor_b32 V, X, V | v_xor_b32 V, K, V | v_not_b32 V, V | v_mov_b32 V, X
v_lshlrev_b32 V, A, V | v_lshlrev_b32 V, X, V | v_lshrrev_b32 V, X, V | v_ashrrev_i32 V, X, V
v_mul_lo_u32 V, V, X | v_mul_hi_u32 V, V, X | v_mul_u32_u24 V, X, V | v_mad_i32_i24 V, V, X, A
v_bfe_u32 V, V, A, 5 | v_bfe_i32 V, V, 3, 4 | v_bfi_b32 V, X, V, V | v_alignbit_b32 V, V, V, X
v_min_u32 V, X, V | v_max_i32 V, X, V | v_min_i32 V, K, V | v_med3_i32 V, V, X, A
v_lshl_add_u32 V, V, 2, X | v_lshl_or_b32 V, V, 8, A | v_add_u16 V, X, V | v_lshrrev_b16 V, 3, V
v_add_co_u32 V, vcc, X, V | v_addc_co_u32 V, vcc, A, V, vcc | v_subb_co_u32 V, vcc, A, V, vcc
v_mad_u64_u32 v[2:3], vcc, V, X, 2 | v_lshlrev_b64 v[2:3], X, v[2:3] | v_cndmask_b32 V, A, V, vcc
v_cmp_lt_u32 vcc, X, V | v_cmp_gt_i32 vcc, K, V | v_cmp_eq_u16 vcc, X, V
v_mbcnt_lo_u32_b32 V, X, V
v_cmp_le_i64 vcc, s[20:21], v[2:3] | v_readfirstlane_b32 S, V | v_readlane_b32 S, V, 37
v_writelane_b32 V, S, 5 | v_mov_b32_dpp V, V row_ror:3 | v_permlane16_swap_b32 v1, v2
v_permlane32_swap_b32 v3, v4 | v_or_b32_sdwa V, V, V src0_sel:BYTE_1 src1_sel:WORD_0
s_add_u32 S, S, K | s_addc_u32 S, S, X | s_sub_i32 S, X, S | s_and_b32 S, S, K | s_or_b32 S, S, K
s_lshl_b32 S, X, S | s_lshr_b32 S, S, X | s_ashr_i32 S, S, 4 | s_mul_i32 S, S, X | s_min_u32 S, S, K
s_bfe_u32 S, S, 0x40004 | s_cselect_b32 S, S, K | s_cmp_lt_i32 S, X | s_cmp_eq_u32 S, X
s_bitcmp1_b32 S, 2 | s_abs_i32 S, S | s_bcnt1_i32_b64 S, vcc | s_mov_b32 S, vcc_hi
"""
TEMPLATES = [line.strip() for line in LINES.replace("\n", "|").split("|") if line.strip()]


def instruction(draw):
    def operand(letter):
        vector, scalar = f"v{draw.choice(RESULTS)}", f"s{draw.choice(INPUTS)}"
        small, large = draw.choice(NUMBERS), draw.choice(LARGE)
        choices = {"V": [vector], "S": [scalar], "A": [vector, small], "X": [scalar, small]}
        return str(draw.choice(choices.get(letter, [large])))

    words = draw.choice(TEMPLATES).replace(",", " ,").split()
    return " ".join(operand(word) if word in tuple("VSAXK") else word for word in words)


def random_code(draw):
    """Instructions, some under a branch and some with lanes off."""
    lines = [f"v_mov_b32 v{n}, v0" for n in RESULTS] + ["s_mov_b64 vcc, 0", "s_cmp_eq_u32 0, 0"]
    for n in range(5):
        body = [instruction(draw) for _ in range(3)]
        on_own_lanes = [line for line in body if "lane" not in line and "dpp" not in line]
        narrow, restore = "s_and_saveexec_b64 s[30:31], vcc", "s_or_b64 exec, exec, s[30:31]"
        skipped = [f"s_cbranch_{draw.choice(['scc0', 'vccz'])} L{n}", *body, f"L{n}:"]
        lines += draw.choice([body, body, skipped, [narrow, *on_own_lanes, restore]])
    return [*lines, "s_nop 0", "s_endpgm"]


class Results(Observer):
    def __init__(self, place):
        self.place, self.seen = place, []

    def passed(self, run, state, captured):
        if self.place in run.places:
            held = [run.value(captured, self.place, VGPR0 + n) for n in RESULTS]
            self.seen.append((state.guard, held))


def emulated(lines, inputs):
    first = [f"s_mov_b32 s{n}, {value}" for n, value in inputs.items()]
    watch = {len(first) + len(lines) - 1: " ".join(f"v{n}" for n in RESULTS)}
    result = asmlint.run("\n".join(first + lines), 1, [], SIZE, target="gfx950", watch=watch)
    return [words.tolist() for words in result.samples[0].registers.values()]


def compare(seed):
    draw = random.Random(seed)
    lines = random_code(draw)
    settings = asmlint.Linter(target="gfx950", workgroup_size=SIZE).settings
    context = LintSession("\n".join(lines), "k.s", settings).context
    assert context.program.problems == []
    (kernel,) = context.program.kernels
    place = Place(len(kernel.code.ops) - 2)
    reads = {place: tuple(VGPR0 + n for n in RESULTS)}
    exploration = Exploration(kernel, Question(set(kernel.blocks_at(place.at)), reads))
    results, values = Results(place), exploration.values
    assert exploration.prove(results, PRECISIONS[0])
    for _ in range(3):
        numbers = (draw.choice([*NUMBERS, *LARGE, draw.getrandbits(32)]) for _ in INPUTS)
        inputs = {n: value & 0xFFFFFFFF for n, value in zip(INPUTS, numbers, strict=True)}
        model = exploration.first_model(SMALL)
        model.registers.update(inputs)
        evaluator = model.evaluator()
        [(path, held)] = [seen for seen in results.seen if evaluator.condition(seen[0]).may & 1]
        for value, wanted in zip(map(values.plain, held), emulated(lines, inputs), strict=True):
            assert list(values.threads.lanes(evaluator.value(value), 0)) == wanted, (seed, inputs)
            low, high, bits = bounds_of(value)
            assert all(low <= one <= high and not one & ~bits for one in wanted), (seed, inputs)
            path = values.conditions.both(path, values.comparisons.equal(value, wanted[0]))
        assert not exploration.refuter.refutes(path), (seed, inputs)


@pytest.mark.parametrize("first", [0, 50])
def test_random_code(first):
    for seed in range(first, first + 50):
        compare(seed)
