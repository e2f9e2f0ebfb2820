"""Carry out one launch of a launch file. NumPy is imported only once one is run."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from asmlint import Linter
from asmlint.emulator.errors import LaunchError

if TYPE_CHECKING:
    from asmlint.emulator.result import RunResult

_PASSED_ON = ("workgroup_size", "kernel", "dynamic_lds", "workgroups", "packed", "max_steps")


def located(launch: Mapping[str, Any], path: str) -> dict[str, Any]:
    """Return a launch whose files are looked for beside the launch file."""
    folder = os.path.dirname(path)
    expected = {n: os.path.join(folder, name) for n, name in launch.get("expect", {}).items()}
    return {**launch, "expect": expected, "folder": folder}


def run(
    linter: Linter,
    text: str,
    path: str,
    launch: Mapping[str, Any],
    progress: Callable[[int, int, int], None],
    watch: Mapping[int, str],
) -> tuple[RunResult, list[Any]]:
    """Run a kernel on fresh arguments, and return those too."""
    from asmlint.emulator.specs import argument

    specs = enumerate(launch.get("args", ()))
    args = [argument(spec, launch["folder"], (launch.get("seed", 0), n)) for n, spec in specs]
    keywords = {name: launch[name] for name in _PASSED_ON if name in launch}
    keywords |= {"path": path, "watch": watch, "progress": progress}
    return linter.run(text, launch["grid"], args, **keywords), args


def array(args: list[Any], number: str) -> Any:
    """Return the argument that a number names, which must be an array."""
    import numpy as np

    is_number = number.isdecimal() and len(number) < 10
    if not (is_number and int(number) < len(args) and isinstance(args[int(number)], np.ndarray)):
        raise LaunchError(f"argument {number} is not an array; the arguments count from 0")
    return args[int(number)]


def expectations(launch: Mapping[str, Any], args: list[Any]) -> list[tuple[int, Any, Any, str]]:
    """Return each argument that has an expected value: its number, both arrays, and the file."""
    from asmlint.emulator.specs import load_array

    found = []
    for number, path in launch["expect"].items():
        ours, theirs = array(args, number), load_array(path)
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            raise LaunchError(
                f"{path} is {theirs.dtype} {theirs.shape}, but argument {number} is "
                f"{ours.dtype} {ours.shape}"
            )
        found.append((int(number), ours, theirs, path))
    return found
