"""Launch a kernel in the emulator by the names of its arguments, to compare two versions of it.

The values need not mean much. A launch counts only if it runs to the end, and if its outputs change
when the loop loses an instruction.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import asmlint
from asmlint.program.arguments import arguments_of
from asmlint.program.kernels import Kernel
from asmlint.syntax.unit import Argument

_BUFFER_BYTES = 1 << 23
_ONE = 0x3F800000
# The first pattern that matches a whole name gives its value. Triton's arguments have no names.
_SCALARS = (
    ("alpha|scalar|sclg|log2e", _ONE),
    ("pad.*|beta|.*Type|activation.*|log2_k_split|lse|mask_.|OrigStagger.*|Wgm.*|Magic.*", 0),
    ("(Gemm|kernel) info|internalArgs|splitk|KS|gqa|GQA|ratio|SizesFree2|topk|batch", 1),
    ("kernel info.|Num.*|numWG|nhead.*|q_head_num|eprt|total_tgs|ps_deno", 1),
    ("msk_opt", 5),
    (".*head_dim.*", 128),
    (".*Seqs.*", 256),
    ("SizesSum0|Kdim|K|dim|.*seq_?len.*", 1024),
    ("stride.*|P[ABC]|Xs|GUs|Ds|Os|Qs", 2048),
    ("KVs|Ts", 1 << 12),
    ("Bs|.*[HB]A?s.*|size[ABC]", 1 << 19),
    ("", 512),
    (".*", 256),
)
_COUNTING, _LENGTHS, _ZEROS = "BT|STP", "CL|Xc|U", "SEP|Synchronizer"
_STARTS = "ptr_.*seq.*|QTP"


class Outcome(NamedTuple):
    """What a run left."""

    buffers: list[bytes]
    findings: set[str]


def _buffer(name: str, random: np.random.Generator) -> NDArray[np.generic]:
    words = np.arange(_BUFFER_BYTES // 4, dtype=np.uint32)
    for pattern, values in (
        (_COUNTING, words % 32),
        (_LENGTHS, words * 0 + 1024),
        (_ZEROS, words * 0),
        (_STARTS, words % 2 * 1024),
    ):
        if re.fullmatch(pattern, name):
            return values
    # With such bytes, floats of every width are finite and not far from 1.
    octets = np.array([sign | size for sign in (0, 0x80) for size in range(0x3A, 0x40)], np.uint8)
    return octets[random.integers(len(octets), size=_BUFFER_BYTES, dtype=np.uint8)]


def _value(argument: Argument, random: np.random.Generator) -> object:
    if argument.kind == "global_buffer":
        return _buffer(argument.name, random)
    number = next(value for pattern, value in _SCALARS if re.fullmatch(pattern, argument.name))
    if number == _ONE and argument.size == 8:
        return np.float64(1)
    return (number % 256**argument.size).to_bytes(argument.size, "little")


def outcome(text: str, kernel: Kernel) -> Outcome | None:
    """Run the first workgroup, and return None unless it gets to the end."""
    random = np.random.default_rng(0)
    declared = (one for one in arguments_of(kernel) if not one.kind.startswith("hidden_"))
    args = [_value(one, random) for one in declared]
    declares_lds = kernel.descriptor.get("group_segment_fixed_size", 0)
    try:
        result = asmlint.run(
            text,
            grid=1,
            args=args,
            workgroup_size=kernel.workgroup_size,
            kernel=kernel.name,
            dynamic_lds=0 if declares_lds else kernel.code.subtarget.lds_bytes,
            max_steps=200_000,
        )
    except asmlint.LaunchError:
        return None
    buffers = [one.tobytes() for one in args if isinstance(one, np.ndarray)]
    return Outcome(buffers, {one.code for one in result.findings}) if result.completed else None


def compare(old: str, new: Sequence[str], kernel: Kernel, vital_line: int) -> bool | None:
    """Say whether some versions do what the old one does, or return None if no launch can tell."""
    lines = old.split("\n")
    lines[vital_line - 1] = ""
    expected = outcome(old, kernel)
    damaged = expected and outcome("\n".join(lines), kernel)
    if not expected or (damaged and damaged.buffers == expected.buffers):
        return None
    found = (outcome(text, kernel) for text in new)
    return all(
        one and one.buffers == expected.buffers and one.findings <= expected.findings
        for one in found
    )
