"""The rows compute the same with Python's numbers as with NumPy's."""

import random

import numpy as np
from row_checks import evaluate, sample

from asmlint.analysis.values.domain import words
from asmlint.emulator.values.numbers import dtype_of
from asmlint.isa.semantics.integers import is_integer, word_of
from asmlint.isa.semantics.table import ROWS, opcodes_of, semantics_of

ONES = 0xFFFFFFFF
SAMPLES = 40
INTEGER_OPCODES = [
    opcode
    for row in ROWS
    for opcode, _ in opcodes_of(row)
    for semantics in [semantics_of(opcode, (*row.targets, "gfx950")[0])]
    if all(map(is_integer, semantics.results.values()))
    if all(type_.kind != "float" for type_ in semantics.inputs.values())
]


def test_every_word_of_every_integer_row():
    chance = random.Random(0)
    assert len(INTEGER_OPCODES) > 300
    for opcode in INTEGER_OPCODES:
        semantics = semantics_of(opcode, "gfx950")
        types = semantics.inputs
        columns = {n: [sample(chance, n, t) for _ in range(SAMPLES)] for n, t in types.items()}
        arrays = {n: np.array([[column]], dtype_of(types[n])) for n, column in columns.items()}
        columns |= {f"{n}+": [x >> 32 for x in column] for n, column in columns.items()}
        for name, found in evaluate(semantics, arrays).items():
            node = semantics.results[name]
            wanted = np.broadcast_to(found, (1, 1, SAMPLES)).ravel().tolist()
            for shift in range(0, node.type.bits, 32):
                function, inputs, _ = word_of(node, upper=shift > 0)
                for at, number in enumerate(wanted):
                    given = [columns[one][at] & ONES for one in inputs]
                    difference = function(*given) - (int(number) >> shift)
                    assert difference % (1 << min(node.type.bits, 32)) == 0, (opcode, name, given)


def test_equal_arithmetic_is_one_function():
    opcodes = "s_add_i32", "s_addk_i32", "v_add_u32", "v_add_co_u32", "s_add_nc_u64"
    assert {words.results_on("gfx950", opcode)[0].function for opcode in opcodes} == {words.add}
