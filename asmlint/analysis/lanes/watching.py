"""The values that one register has at one instruction."""

from __future__ import annotations

from contextlib import suppress

from asmlint.analysis.lanes.explorer import run_with
from asmlint.analysis.lanes.lowering import Assignment
from asmlint.analysis.lanes.values import Value
from asmlint.analysis.lanes.wave import Wave
from asmlint.program.kernels import Kernel

Sample = tuple[int | None, ...]  # one for each lane, or None where the text does not give it


class _EnoughError(Exception):
    """The register has been seen with as many values as are wanted."""


def watch(kernel: Kernel, index: int, register: int, after: bool, most: int) -> list[Sample]:
    """Return the first distinct values before or after an instruction, wave 0's first."""
    seen: dict[Sample, None] = {}

    def record(wave: Wave, value: Value) -> Value:
        lanes = wave.values.items(value)
        seen[tuple(one if isinstance(one, int) else None for one in lanes)] = None
        if len(seen) >= most:
            raise _EnoughError
        return value

    with suppress(_EnoughError):
        if kernel.launched:
            run_with(kernel, index, after, Assignment(register, record, (register,), on_wave=True))
    return list(seen)
