"""Compare a row of the semantics with its reference, on edge cases and random inputs."""

import math
import random
from types import SimpleNamespace

import numpy as np
from references import reference_for, rounded

from asmlint.emulator.values.evaluation import Evaluator
from asmlint.emulator.values.numbers import dtype_of
from asmlint.isa.semantics.table import build, opcodes_of, semantics_of
from asmlint.isa.semantics.types import TYPES

SAMPLES = 160
NAMES = ("a", "b", "c", "k", "old", "exec", "scc", "vcc", "lane", "table")
FLAGS = ("a_signed", "b_signed", "ieee", "saturates")


def sample(chance, name, type_):
    n = type_.bits
    if name == "lane":
        return chance.randrange(64)
    if type_.kind == "float":
        limits = np.finfo(dtype_of(type_))
        edges = (
            0,
            0.25,
            0.5,
            1,
            1.5,
            2.5,
            math.inf,
            math.nan,
            limits.max,
            limits.tiny,
            limits.tiny / 4,
        )
        spread = chance.gauss(0, 2.0 ** chance.choice((-10, 0, 0, 3, 9, min(n + 2, 40) - 4)))
        size = float(chance.choice((chance.choice(edges), spread, spread)))
        return rounded(math.copysign(size, chance.choice((1, -1))), n)
    edges = 0, 1, -1, 1 << n - 1, (1 << n - 1) - 1, 1 << chance.randrange(n), chance.randint(-9, 70)
    small_bytes = int.from_bytes(bytes(chance.randrange(15) for _ in range(8)), "little")
    halves = np.array([chance.gauss(0, 4) for _ in range(4)], "f2").view("u8").item()
    number = chance.choice((*edges, small_bytes, halves, *[chance.getrandbits(n)] * 4))
    return (number - type_.least) % (1 << n) + type_.least


def evaluate(semantics, arrays):
    evaluator = Evaluator(semantics.results)
    with np.errstate(all="ignore"):
        found = evaluator.arrays([arrays[node.value] for node in evaluator.inputs])
    return {name: found[place] for name, place in evaluator.results.items()}


def agrees(got, wanted, type_):
    if type_.kind != "float":
        return (int(got) - int(wanted)) % (1 << type_.bits) == 0
    wanted = rounded(wanted, type_.bits)
    same = got == wanted and math.copysign(1, got) == math.copysign(1, wanted)
    return same or (math.isnan(got) and math.isnan(wanted))


def mistakes(row, formula=None):
    """Yield each input for which a row, or a formula in its place, differs from its reference."""
    target = (row.targets or ("gfx950",))[0]
    for opcode, alternative in opcodes_of(row):
        original = build(row.signature, row.formula, target, alternative)
        semantics = build(row.signature, formula or row.formula, target, alternative)
        chance, reference = random.Random(opcode), reference_for(opcode)
        types = original.inputs
        columns = {
            n: [sample(chance, n, type_) for _ in range(SAMPLES)] for n, type_ in types.items()
        }
        for name in ("b", "k"):  # some equal inputs
            if types.get(name) == types["a"]:
                columns[name][:20] = columns[
                    "a" if name == "b" or types["old"] != types["a"] else "old"
                ][:20]
        if opcode.startswith("v_div_scale"):
            yield from wrong_quotients(semantics, alternative)
            columns |= division_operands(chance, TYPES[alternative])
        arrays = {n: np.array([[column]], dtype_of(types[n])) for n, column in columns.items()}
        results, covered = evaluate(semantics, arrays), 0
        for at in range(SAMPLES):
            given = dict.fromkeys(NAMES + FLAGS, 0) | {
                n: column[at] for n, column in columns.items()
            }
            wanted = reference(SimpleNamespace(**given, n=types["old"].bits, target=target))
            covered += wanted is not None
            for name, node in original.results.items() if wanted is not None else ():
                got = np.broadcast_to(results[name], (1, 1, SAMPLES))[0, 0, at].item()
                if not agrees(got, wanted[name] if isinstance(wanted, dict) else wanted, node.type):
                    yield f"{opcode} {given}: {name} is {got}, not {wanted}"
        assert covered >= SAMPLES // 5, opcode


def division_operands(chance, type_):
    """Return floats whose exponents are at and around where the scaling changes."""
    far, top, low = (96 if type_.bits == 32 else 768), 2 * type_.bias, type_.fraction_bits
    columns = {"a": [], "b": [], "c": []}
    while len(columns["a"]) < SAMPLES:
        b = chance.choice((0, 1, top, low, type_.bias, chance.randrange(top)))
        c = chance.choice((b + far, b - far, low + 1, b)) + chance.randint(-1, 1)
        if 0 <= c <= top:
            codes = [exponent << low | chance.getrandbits(low) for exponent in (b, c)]
            for name, code in zip("abc", (chance.choice(codes), *codes), strict=True):
                columns[name].append(
                    np.array(code, f"u{type_.bits // 8}").view(dtype_of(type_)).item()
                )
    return columns


def wrong_quotients(scale, name):
    """Divide as compilers do, which must round correctly over the whole range."""
    kind, generator = dtype_of(TYPES[name]), np.random.default_rng(0)
    codes = generator.integers(0, 1 << 8 * kind.itemsize, (2, 1, 1, 4000), f"u{kind.itemsize}")
    codes[0, ..., :200] >>= 9 + 3 * (name == "f64")  # subnormals
    codes[1, ..., 100:300] >>= 9 + 3 * (name == "f64")
    codes[0, ..., 300:310] = codes[1, ..., 305:315] = 0
    top, bottom = codes.view(kind)

    def run(opcode, **arrays):
        return evaluate(semantics_of(f"v_{opcode}_{name}", "gfx950"), arrays)["d"]

    def fma(a, b, c):
        return run("fma", a=a, b=b, c=c + np.zeros_like(top))

    both = [evaluate(scale, {"a": first, "b": bottom, "c": top}) for first in (top, bottom)]
    numerator, divisor = (np.broadcast_to(one["d"], top.shape).view(kind) for one in both)
    with np.errstate(all="ignore"):
        inverse = 1 / divisor
        inverse = fma(fma(-divisor, inverse, 1), inverse, inverse)
        quotient = numerator * inverse
        quotient = fma(fma(-divisor, quotient, numerator), inverse, quotient)
        rest = fma(-divisor, quotient, numerator)
        scaled = run("div_fmas", a=rest, b=inverse, c=quotient, vcc=both[0]["carry"])
        got, wanted = run("div_fixup", a=scaled, b=bottom, c=top), top / bottom
        # A subnormal f64 quotient is rounded twice.
        slack = np.finfo(kind).smallest_subnormal * (name == "f64")
        right = (
            (got == wanted) | (np.abs(got - wanted) <= slack) | (np.isnan(got) & np.isnan(wanted))
        )
    for at in np.flatnonzero(~right)[:3]:
        yield f"{top.flat[at]} / {bottom.flat[at]} is {got.flat[at]}, not {wanted.flat[at]}"
