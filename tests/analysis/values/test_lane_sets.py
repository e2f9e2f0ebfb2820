"""A slice leaves out what no lane will read, and still gives what the emulator has."""

import random

import pytest

import asmlint
from asmlint.analysis.values.execution.interpreter import Observer
from asmlint.analysis.values.execution.slicing import Kept, Question
from asmlint.analysis.values.exploration import PRECISIONS, SMALL, Exploration
from asmlint.isa.registers import EXEC_LO, VGPR0
from asmlint.lint.session import LintSession
from asmlint.program.places import Place

INPUTS, WATCHED = (20, 21), (VGPR0 + 1, EXEC_LO, EXEC_LO + 1)
# V is a VGPR, S an input, M a mask that is used for nothing else, and K a small number.
PLAIN = (
    "v_mov_b32 V, K", "v_mov_b32 V, V", "v_add_u32 V, K, V", "v_add_u32 V, V, V",
    "v_xor_b32 V, S, V", "v_cndmask_b32 V, V, V, M", "v_readlane_b32 S, V, K",
    "v_writelane_b32 V, S, K", "v_cmp_lt_u32 M, S, V", "s_and_b64 M, M, exec", "s_mov_b64 M, exec",
)  # fmt: skip
UNSTRUCTURED = (
    "s_mov_b64 exec, M", "s_mov_b64 exec, -1", "s_not_b64 exec, exec", "s_xor_b64 exec, exec, M",
    "s_or_b64 exec, exec, M", "s_or_saveexec_b64 M, M", "s_andn2_saveexec_b64 M, M",
    "v_cmpx_gt_u32 vcc, S, V", "s_mov_b32 exec_hi, -1", "s_mov_b32 s40, S",
)  # fmt: skip
# Forms that LLVM writes. B is a body, T a test, X a mask of this depth, Y another, and L a label.
SHAPES = (
    "T | s_and_saveexec_b64 X, vcc | B | s_or_b64 exec, exec, X",
    "T | s_and_saveexec_b64 X, vcc | s_cbranch_execz L | B | L: | s_or_b64 exec, exec, X",
    "T | s_and_saveexec_b64 X, vcc | s_xor_b64 X, exec, X | B | s_andn2_saveexec_b64 X, X | B"
    " | s_or_b64 exec, exec, X",
    "T | s_and_saveexec_b64 X, vcc | s_xor_b64 X, exec, X | s_cbranch_execz L | B | L:"
    " | s_or_saveexec_b64 X, X | B | s_xor_b64 exec, exec, X | B | s_or_b64 exec, exec, X",
    "s_or_saveexec_b64 X, -1 | v_mov_b32_dpp V, V row_ror:3 | s_mov_b64 exec, X",
    "s_cmp_lt_u32 S, K | s_cbranch_scc1 L | B | L:",
    "s_mov_b32 C, 2 | L: | B | s_sub_u32 C, C, 1 | s_cmp_lg_u32 C, 0 | s_cbranch_scc1 L",
)


def filled(draw, template, **names):
    choices = {
        "V": [f"v{n}" for n in (1, 2, 3)],
        "S": [f"s{n}" for n in INPUTS],
        "M": ["s[40:41]", "s[42:43]"],
        "K": ["1", "5", "33", "60"],
        **{name: [text] for name, text in names.items()},
    }
    words = template.replace(",", " ,").replace(":", " :").split()
    return " ".join(draw.choice(choices.get(word, [word])) for word in words).replace(" :", ":")


def body(draw, depth, labels):
    lines = []
    for _ in range(draw.randint(1, 3)):
        if draw.random() < (0.4, 0.7, 0.85, 1)[depth]:
            lines.append(filled(draw, draw.choice(UNSTRUCTURED if draw.random() < 0.15 else PLAIN)))
            continue
        names = {"X": f"s[{30 + 2 * depth}:{31 + 2 * depth}]", "C": f"s{50 + depth}"}
        names["L"] = f"L{next(labels)}"
        for part in map(str.strip, draw.choice(SHAPES).split("|")):
            test = draw.choice(["v_cmp_lt_u32 vcc, S, V", "v_cmp_gt_u32 vcc, K, v0"])
            own = test if part == "T" else part
            lines += body(draw, depth + 1, labels) if part == "B" else [filled(draw, own, **names)]
    return lines


def random_code(draw):
    labels = iter(range(1000))
    first = [f"v_mul_u32_u24 v{n}, {n}, v0" for n in (1, 2, 3)]
    first += ["v_cmp_gt_u32 s[40:41], 20, v0", "v_cmp_lt_u32 s[42:43], 9, v0"]
    last = ["v_cmpx_gt_u32 vcc, 40, v0"] * draw.randint(0, 1)
    return [*first, *body(draw, 0, labels), *last, "s_nop 0", "s_endpgm"]


class Seen(Observer):
    def __init__(self, place):
        self.place, self.found = place, []

    def passed(self, run, state, captured):
        if self.place in run.places:
            self.found.append((state.guard, [run.value(captured, self.place, n) for n in WATCHED]))


def explored(lines, size=64, active_lanes=True):
    settings = asmlint.Linter(target="gfx942", workgroup_size=size).settings
    program = LintSession("\n".join(lines), "k.s", settings).context.program
    assert program.problems == []
    (kernel,) = program.kernels
    place = Place(len(kernel.code.ops) - 2)
    goals = set(kernel.blocks_at(place.at))
    question = Question(goals, {place: WATCHED}, active_lanes=active_lanes, heeded=set())
    return Exploration(kernel, question), place


def emulated(lines, inputs, size):
    first = [f"s_mov_b32 s{n}, {value}" for n, value in inputs.items()]
    last = ["s_mov_b64 s[0:1], exec", "s_mov_b64 exec, -1", "s_nop 0", "s_endpgm"]
    text = [*first, *lines[:-2], *last]
    watch = {len(text) - 1: "v1 s0 s1"}
    result = asmlint.run("\n".join(text), 1, [], size, target="gfx942", watch=watch)
    held, low, high = result.samples[0].registers.values()
    return held.tolist(), low.item() | high.item() << 32


def compare(seed):
    draw = random.Random(seed)
    lines, active_lanes = random_code(draw), draw.random() < 0.7
    exploration, place = explored(lines, 64, active_lanes)
    seen, values = Seen(place), exploration.values
    assert exploration.prove(seen, PRECISIONS[2])
    for _ in range(3):
        inputs = {n: draw.choice([0, 3, 30, 50, 100, 500]) for n in INPUTS}
        model = exploration.first_model(SMALL)
        model.registers.update(inputs)
        evaluator = model.evaluator()
        [(held, *mask)] = [own for guard, own in seen.found if evaluator.condition(guard).may]
        wanted, on = emulated(lines, inputs, 64)
        assert evaluator.condition(values.whole_mask(*mask)).may == on, (seed, inputs)
        found = values.threads.lanes(evaluator.value(values.plain(held)), 0)
        lanes = [lane for lane in range(64) if on >> lane & 1 or not active_lanes]
        assert [found[n] for n in lanes] == [wanted[n] for n in lanes], (seed, inputs)


@pytest.mark.parametrize("first", [0, 60])
def test_random_masks(first):
    for seed in range(first, first + 60):
        compare(seed)


def sliced(text):
    """Return the lines that are left of some code, if v1 is wanted at its end."""
    lines = [*map(str.strip, text.split("|")), "s_nop 0", "s_endpgm"]
    exploration, _ = explored(lines)
    items = (item for own in exploration.runs.slice.items.values() for item in own)
    kept = sorted({item.at for item in items if isinstance(item, Kept)})
    return [exploration.kernel.code.ops[at].statement.mnemonic for at in kept]


NARROW, RESTORE = (
    "v_cmp_lt_u32 vcc, s20, v0 | s_and_saveexec_b64 s[30:31], vcc",
    "s_or_b64 exec, exec, s[30:31]",
)


def test_a_temporary_under_a_mask_does_not_need_its_old_value():
    code = f"v_not_b32 v2, v0 | {NARROW} | v_mov_b32 v2, 1 | v_add_u32 v1, v2, v0 | {RESTORE}"
    assert "v_not_b32" not in sliced(code)
    assert "v_not_b32" in sliced(code + " | v_add_u32 v1, v2, v1")


def test_the_test_of_an_if_that_changes_nothing_is_left_out():
    code = f"{NARROW} | s_cbranch_execz L | v_mov_b32 %s, 1 | L: | {RESTORE}"
    assert {"v_cmp_lt_u32", "s_cbranch_execz"}.isdisjoint(sliced(code % "v2"))
    assert {"v_cmp_lt_u32", "s_cbranch_execz"} <= set(sliced(code % "v1"))


def test_lanes_beyond_the_workgroup_are_not_taken_to_be_on_at_launch():
    lines = [*NARROW.split("|"), "s_or_b64 exec, exec, -1", "s_nop 0", "s_endpgm"]
    exploration, place = explored(lines, size=40)
    seen = Seen(place)
    assert exploration.prove(seen, PRECISIONS[0])
    [(_, (_, *mask))] = seen.found
    assert exploration.values.whole_mask(*mask) is exploration.values.conditions.true
