"""Seeded random expressions and macro programs must mean what they mean to llvm-mc."""

import random

import pytest
from snippets import llvm_mc

import asmlint

OPERATORS = ["*", "<<", ">>", "|", "&", "^", "!", "+", "-", "==", "!=", "<", "<=", ">", "&&", "||"]


def expression(draw, depth, names=("x", "y")):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice([*names, "0", "1", "7", "017", "0x2a", "0b101", "63"])
    left, right = (expression(draw, depth - 1, names) for _ in range(2))
    blank, operator = draw.choice(["", " "]), draw.choice(OPERATORS)
    if operator in ("<<", ">>"):
        right = f"({right}&31)"
    return draw.choice(
        [
            f"{left}{blank}{operator}{blank}{right}",
            f"({left}{blank}{operator}{blank}{right})",
            f"{draw.choice('-~!')}({left})",
            f"{left}{draw.choice('/%')}{draw.randint(1, 9)}",
        ]
    )


def statements(draw, depth, macros, names):
    lines = []
    for _ in range(draw.randint(1, 4)):
        value = expression(draw, 2, names)
        kind = draw.choice(
            ["set", "move", "move", "call", "call", "if", "rept", "irp"][: 8 if depth else 5]
        )
        if kind == "set":
            lines.append(f"{draw.choice(['x =', '.set y,'])} ({value}) & 255")
        elif kind == "call" and macros:
            first, second = (expression(draw, 1, names).replace("%", "+") for _ in range(2))
            arguments = [
                f"{first}, {second}",
                f"({first}) ({second})",
                f",{second}",
                f"b={first}",
                "",
            ]
            lines.append(f"{draw.choice(macros)} {draw.choice(arguments)}")
        elif kind == "if":
            test = draw.choice([".if", ".ifeq", ".ifgt", ".ifle"])
            arms = [statements(draw, depth - 1, macros, names) for _ in range(3)]
            leave = [".exitm"] * ("\\a" in names and draw.random() < 0.2)
            lines += [f"{test} {value}", *arms[0], *leave, ".elseif x&1", *arms[1], ".else"]
            lines += [*arms[2], ".endif"]
        elif kind == "rept":
            lines += [f".rept ({value}) & 3", *statements(draw, depth - 1, macros, names), ".endr"]
        elif kind == "irp":
            body = statements(draw, depth - 1, macros, (*names, f"\\r{depth}"))
            lines += [f".irp r{depth}, 1 + 2 4, x", *body, ".endr"]
        else:
            lines.append(f"v_mov_b32 v[({value}) & 63], ({expression(draw, 2, names)}) & 0xffffff")
    return lines


def machine_code(text):
    done = llvm_mc(text, "gfx942", "-filetype=obj", "-o", "-")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def assert_same_code(lines):
    # Local symbols stay out of the object file, so that whole files can be compared.
    text = "\n".join(lines).replace("x", ".Lx").replace("y", ".Ly") + "\n"
    text = text.replace("0.Lx", "0x").replace(".e.Lxitm", ".exitm")
    result = asmlint.expand(text, target="gfx942")
    assert result.findings == []
    assert ".Lx" not in result.text
    assert machine_code(result.text) == machine_code(text)


@pytest.mark.parametrize("seed", range(3))
def test_expressions(llvm, seed):
    draw = random.Random(seed)
    lines = ["x = -5", "y = 1000"]
    for _ in range(300):
        lines += [f".Lz = {expression(draw, 4)}", ".quad .Lz"]
    assert_same_code(lines)


@pytest.mark.parametrize("seed", range(25))
def test_macro_programs(llvm, seed):
    draw = random.Random(seed)
    lines, macros = ["x = 3", "y = 8"], []
    for name in ("m0_", "m1_", "m2_"):
        body = statements(draw, 2, macros, ("x", "y", "\\a", "\\b", "\\@"))
        lines += [f".macro {name} a=1+2, b=6", *body, ".endm"]
        macros.append(name)
    assert_same_code([*lines, *statements(draw, 2, macros, ("x", "y")), "m2_"])
