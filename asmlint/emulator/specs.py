"""Arguments as they are written on the command line and in launch files."""

from __future__ import annotations

import math
import os
import re
from tokenize import TokenError

import numpy as np

from asmlint.emulator.arguments import check_segment
from asmlint.emulator.errors import LaunchError
from asmlint.emulator.memory.buffers import Buffer
from asmlint.emulator.values import numbers
from asmlint.emulator.values.value import Array
from asmlint.isa.semantics.types import TYPES, Type

_TYPE_NAMES = "u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64 bf16 fp8 bf8 fp8_fnuz bf8_fnuz".split()  # noqa: SIM905
_FORMS = (
    "FILE.npy, zeros:TYPE:SHAPE, random:TYPE:SHAPE[:LIMIT], sparse:SIZE, TYPE:NUMBER or pad:BYTES"
)
_USUAL_LIMIT = 100


def argument(spec: str, folder: str, seed: tuple[int, int]) -> object:
    """Make an argument afresh. A file's name starts at `folder`."""
    try:
        if spec.lower().endswith(".npy"):
            return load_array(os.path.join(folder, spec))
        match spec.lower().split(":"):
            case ["zeros", name, shape]:
                return np.zeros(_shape(shape), numbers.dtype_of(_type(name)))
            case ["random", name, shape, *limit] if len(limit) < 2:
                return _random(_type(name), _shape(shape), seed, *map(float, limit))
            case ["sparse", size] if found := re.fullmatch(r"(\d+)(?:([kmgt])(?:i?b)?)?", size):
                return Buffer(int(found[1]) << 10 * " kmgt".index(found[2] or " "))
            case ["pad", size]:
                check_segment(int(size))
                return bytes(int(size))
            case [name, number] if name != "sparse":
                type_ = _type(name)
                return _of_type(
                    np.array([int(number, 0) if type_.is_integer else float(number)], object), type_
                )[0]
    except (ValueError, OverflowError, MemoryError) as error:
        raise LaunchError(f"cannot make the argument {spec!r}: {error}") from error
    raise LaunchError(f"{spec!r} is no argument; write {_FORMS}")


def load_array(path: str) -> Array:
    """Read a `.npy` file."""
    try:
        with open(path, "rb") as stream:
            return np.array(np.lib.format.read_array(stream), ndmin=1)
    except (SyntaxError, TokenError, TypeError, IndexError, RecursionError) as error:
        raise LaunchError(f"cannot read {path}: its header is corrupt") from error
    except (OSError, ValueError, EOFError, OverflowError, MemoryError) as error:
        raise LaunchError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def _type(name: str) -> Type:
    if name not in _TYPE_NAMES:
        raise ValueError(f"{name} is none of {', '.join(_TYPE_NAMES)}")
    return TYPES[name]


def _shape(text: str) -> tuple[int, ...]:
    return tuple(int(length) for length in text.split("x"))


def _of_type(values: Array, type_: Type) -> Array:
    if type_.kind == "stored":
        return numbers.encoded(values.astype(np.float32), type_)
    return values.astype(numbers.dtype_of(type_))


def _random(type_: Type, shape: tuple[int, ...], seed: tuple[int, int], limit: float = 0) -> Array:
    """Integers are from 0 up to the limit, and floats are within it on either side."""
    generator = np.random.default_rng(seed)
    if type_.is_integer:
        return generator.integers(
            math.ceil(limit) or _USUAL_LIMIT, size=shape, dtype=numbers.dtype_of(type_)
        )
    return _of_type(generator.uniform(-1, 1, shape) * (limit or 1), type_)
