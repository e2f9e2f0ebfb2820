"""Random changes to text, to bytes, and to the values in TOML and JSON."""

import json
import re
from collections.abc import Sequence
from random import Random

_TOKEN = re.compile(r"[\w.$]+|\s+|.", re.DOTALL)
_NUMBERS = (
    *("0", "1", "-1", "3", "63", "64", "255", "256", "1024", "65536", "0x7fffffff", "0xffffffff"),
    *("1<<40", "1<<62", "1<<63", "0x" + "f" * 18, "0x" + "f" * 5000, "9" * 5000, "09", "0x", "0b2"),
    *("1b", "1f", "1.5", "1e999", "0x1p99999", "1/0", "²", "٣", "''", "'a'", ".", "x", "[a]"),
)
_SIGNS = (
    *"()[]{}<>,:;=\"'\\%&|!~*+-@#?$ \t\r\n\0\f\x85\u2028\ufeff\udcff",
    *("/*", "*/", "//", "\\@", "\\()", "\\+", "\\a", '\\"', "v[", "abs(", "a:", "1+", "x+", "a,"),
    *("&a", "*a", "!!set", "---", "...", "<<:", "- ", "? ", "{a: "),
    *("; asmlint: ", " --", ".if 1\n", ".rept 2\n", ".macro m\n"),
)
_LENGTHS = (2, 30, 400, 3000, 60_000)  # the last shows what is quadratic
_VALUES: tuple[object, ...] = (
    *(0, 1, -1, 3, 1025, 1 << 31, 1 << 32, 1 << 63, 10**30, 10**400, 0.5, -1.0, 1e308, True),
    *("", " ", "\0", "\n", "*", "**/" * 30 + "x", "*a" * 30 + "b", "[", "!", "\\", ".", "x" * 5000),
    *("gfx942", "all", "error", "²", "9" * 5000, "a.npy", "a.s", "asmlint.toml", "1/0"),
    *("zeros:f32:0", "zeros:f32:-1", "zeros:u8:99999999999", "random:i8:4:999", "random:f16:4:nan"),
    *("u8:256", "bf16:1e99", "sparse:0", "sparse:99999999t", "pad:-1", "pad:0", "pad:3000000000"),
    *([], {}, [[]], [{}], [0], [1, 1, 1, 1], [[0, 0, 0, 0]], [["a"]], [[0.5]], {"a": []}),
)


def text(random: Random, given: str, others: Sequence[str]) -> str:
    """Change a few tokens or lines. `others` are texts to borrow from."""
    for _ in range(random.choice((1, 1, 2, 3, 6))):
        lines = given.splitlines(keepends=True) or [""]
        at = random.randrange(len(lines))
        borrowed = random.choice(random.choice(others).splitlines(keepends=True) or [""])
        match random.randrange(12):
            case 0:
                del lines[at : at + random.choice((1, 1, 5, len(lines)))]
            case 1:
                lines.insert(at, random.choice(lines))
            case 2 | 3:
                lines.insert(at, _line(random, borrowed, borrowed))
            case _:
                lines[at] = _line(random, lines[at], borrowed)
        given = "".join(lines)
    return given


def _line(random: Random, line: str, borrowed: str) -> str:
    tokens = _TOKEN.findall(line) or [""]
    at = random.randrange(len(tokens))
    numbers = [n for n, token in enumerate(tokens) if token[-1:].isdigit()] or [at]
    match random.randrange(9):
        case 0 | 1 | 2:
            at = random.choice(numbers)
            tokens[at] = re.sub(r"(0x)?\d*$", random.choice(_NUMBERS), tokens[at], count=1)
        case 3:
            tokens.insert(at, random.choice(_SIGNS))
        case 4:
            del tokens[at : at + random.choice((1, 2, len(tokens)))]
        case 5:
            tokens[at] = random.choice(_TOKEN.findall(borrowed) or [""])
        case 6:
            piece = random.choice(("".join(tokens[at : at + 2]), random.choice(_SIGNS)))
            tokens.insert(at, piece * (random.choice(_LENGTHS) // len(piece or " ") + 1))
        case 7:
            opening, closing = random.choice(("()", "[]", "{}", "||", ("-(", ")"), ("max(", ")")))
            at, depth = random.choice(numbers), random.choice(_LENGTHS)
            tokens[at] = opening * depth + tokens[at] + closing * depth
    return "".join(tokens)


def octets(random: Random, given: bytes) -> bytes:
    """Overwrite a few fields, mostly near bytes that are in use, or cut something out."""
    data = bytearray(given)
    used = [at for at, byte in enumerate(given) if byte] or [0]
    for _ in range(random.choice((1, 1, 2, 4))):
        at = random.choice(random.choice((used, used, used[:60], used[:200], used[-120:])))
        width = random.choice((1, 2, 4, 8))
        match random.randrange(12):
            case 0:
                del data[at : at + random.choice((width, len(data), len(data)))]
            case 1:
                digits = random.choice((b"-60", b"-1", b"0", b"9999999999", b"/9", b"#1/99"))
                data[at : at + len(digits)] = digits
            case 2 | 3 | 4:
                data[at : at + 1] = random.randbytes(1)
            case _:
                at, top = at - at % width, 1 << 8 * width
                old = int.from_bytes(data[at : at + width], "little")
                edges = 0, 1, -1, top // 2, top // 2 - 1, top >> 24, len(data), old + 1, old - 1
                new = random.choice((*edges, old * 2, random.randrange(20)))
                data[at : at + width] = (new % top).to_bytes(width, "little")
    return bytes(data)


def value(random: Random, given: object) -> object:
    """Replace, rename or drop one thing somewhere in lists and tables."""
    if isinstance(given, dict) and given and random.randrange(10):
        rest = dict(given)
        key = random.choice(list(rest))
        inner = rest.pop(key)
        if random.randrange(8):
            return rest | {key: value(random, inner)}
        return rest | random.choice(({}, {str(random.choice(_VALUES)): inner}))
    if isinstance(given, list) and given and random.randrange(4):
        at = random.randrange(len(given))
        return [*given[:at], value(random, given[at]), *given[at + 1 :]]
    if isinstance(given, str) and not random.randrange(3):
        return _line(random, given, given)
    alike = [one for one in _VALUES if type(one) is type(given)]
    return random.choice(random.choice((alike, alike, _VALUES)) or _VALUES)


def toml(given: object, top: bool = True) -> str:
    """Write a value as TOML."""
    if isinstance(given, dict):
        pairs = [f"{json.dumps(key)} = {toml(inner, False)}" for key, inner in given.items()]
        return "\n".join(pairs) if top else f"{{{', '.join(pairs)}}}"
    if isinstance(given, list):
        return f"[{', '.join(toml(inner, False) for inner in given)}]"
    return json.dumps(given)
