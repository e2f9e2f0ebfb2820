"""Branches, calls, barriers, and the instructions that set MODE."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions.operands import Operands, Step
from asmlint.emulator.memory.global_memory import CODE
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Value, any_along
from asmlint.isa.registers import EXEC_LO, M0_INDEX, SCC_INDEX, VCC_LO
from asmlint.isa.semantics import mode
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.isa.semantics.types import U32, U64
from asmlint.program.decoding.immediates import hardware_field
from asmlint.syntax.values import Call, Name

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

_WORKGROUP_BARRIER = -1
_INDEXING_NAMES = {"SRC0": "src0", "SRC1": "src1", "SRC2": "src2", "DST": "vdst"}


class Stop(Enum):
    """Why the active waves do not simply go on."""

    END = auto()
    BARRIER = auto()
    SIGNAL = auto()  # the halves of a split barrier
    WAIT = auto()


class Jump(NamedTuple):
    """Where the active waves go: each index with its waves, or with None for them all."""

    targets: list[tuple[int, Array | None]]


def _target(operands: Operands) -> int:
    if not (targets := operands.launch.jumps.targets.get(operands.index)):
        raise UnsupportedError("goes where this file has no instruction")
    return targets[0]


def _branch(operands: Operands) -> Step:
    tested, when_set = BRANCHES[operands.op.desc.opcode]
    following = operands.index + 1

    def step(waves: Waves) -> Jump | None:
        bits = (
            waves.registers[SCC_INDEX]
            if tested == "scc"
            else waves.lane_mask(VCC_LO if tested == "vcc" else EXEC_LO)
        )
        is_set = any_along(bits.array, axis=2, keepdims=True)
        if bits.undefined is not None:  # one bit that is sure to be set settles it
            unsure = any_along(bits.undefined, axis=2, keepdims=True) & ~(
                bits.array & ~bits.undefined
            ).any(axis=2, keepdims=True)
            waves.require_defined(
                Value(is_set, unsure, bits.origin), waves.active, "branches on a value"
            )
        taken = is_set if when_set else ~is_set
        outcomes = waves.chosen(taken, waves.active)
        if not outcomes.any():
            return None
        target = _target(operands)
        return Jump([(target, None)] if outcomes.all() else [(target, taken), (following, ~taken)])

    return step


def _jump(operands: Operands) -> Step:
    """For a jump or a call, to a label or to an address."""
    code = operands.launch.code
    read = operands.raw("src0", U64) if operands.has("src0") else None
    link = operands.writer("sdst") if operands.has("sdst") else None

    def step(waves: Waves) -> Jump:
        targets: list[tuple[int, Array | None]] = [] if read else [(_target(operands), None)]
        if read:
            waves.require_defined(address := read(waves), waves.active, "jumps to an address")
            places = np.unique(waves.chosen(address.array, waves.active)).tolist()
            for place in places:
                if (index := code.index_at(place - CODE)) is None:
                    raise UnsupportedError(
                        f"goes to {place:#x}, where this file has no instruction"
                    )
                targets.append((index, address.array == place if places[1:] else None))
        if link:
            link(waves, operands.next_address(), None)
        return Jump(targets)

    return step


def _get_pc(operands: Operands) -> Step:
    write, address = operands.writer("sdst"), operands.next_address()
    return lambda waves: write(waves, address, None)


def _split_barrier(stop: Stop) -> Callable[[Operands], Step]:
    def make(operands: Operands) -> Step:
        barrier = next(iter(operands.op.operands.values()))
        if not isinstance(barrier, int) or barrier & 0xFFFF != _WORKGROUP_BARRIER & 0xFFFF:
            raise UnsupportedError("is for a named barrier")
        return lambda _: stop

    return make


def _set_mode(waves: Waves, offset: int, size: int, value: Value) -> None:
    numbers = np.unique(waves.chosen(value.array & (1 << size) - 1, waves.active))
    if len(numbers) > 1:
        raise UnsupportedError("sets MODE differently in different waves")
    waves.mode = waves.mode & ~((1 << size) - 1 << offset) | int(numbers[0]) << offset
    if waves.mode & mode.VSKIP:
        raise UnsupportedError("turns VSKIP on")


def _hardware_register(operands: Operands) -> Step:
    register, offset, size = hardware_field(operands.op.operands["simm16"], 0)
    if register != mode.REGISTER:
        raise UnsupportedError("uses a hardware register other than MODE")
    if "getreg" in operands.op.desc.tags:
        write = operands.writer("sdst")
        return lambda waves: write(
            waves, values.constant(waves.mode >> offset & (1 << size) - 1), None
        )
    read = operands.raw("imm" if operands.has("imm") else "sdst")
    return lambda waves: _set_mode(waves, offset, size, read(waves))


def _mode_field(operands: Operands) -> Step:
    value = values.constant(operands.constant("simm16", U32))
    return lambda waves: _set_mode(waves, *mode.SETTERS[operands.op.desc.opcode], value)


def _indexing(operands: Operands) -> Step:
    """For `s_set_gpr_idx_*`, which keep the index and its operands in M0."""
    tags, given = operands.op.desc.tags, [*operands.op.operands.values()]
    read = operands.raw("src0") if "indexing_on" in tags or "indexing_index" in tags else None
    chosen = None
    if "indexing_mode" in tags and isinstance(named := given[-1], Call):
        names = (_INDEXING_NAMES[one.text] for one in named.arguments if isinstance(one, Name))
        chosen = sum(mode.INDEXED_OPERANDS[name] for name in names)
    elif "indexing_mode" in tags and isinstance(given[-1], int):
        chosen = given[-1] << 12

    def step(waves: Waves) -> None:
        m0 = waves.registers[M0_INDEX]
        if read:
            m0 = values.inserted(m0, values.field(read(waves), 0, 8), 0)
        if chosen is not None:
            m0 = values.inserted(m0, values.constant(chosen >> 8, 1), 8)
        waves.write(M0_INDEX, [m0])
        if "indexing_on" in tags or "indexing_off" in tags:
            waves.mode = waves.mode & ~mode.INDEXING | (
                mode.INDEXING if "indexing_on" in tags else 0
            )

    return step


# By tag. The first that an instruction has decides.
STEPS: dict[str, Callable[[Operands], Step]] = {
    **dict.fromkeys(BRANCHES, _branch),
    **dict.fromkeys(("plain_branch", "sets_pc", "call"), _jump),
    "gets_pc": _get_pc,
    "end": lambda _: lambda _: Stop.END,
    "whole_barrier": lambda _: lambda _: Stop.BARRIER,
    "plain_signal": _split_barrier(Stop.SIGNAL),
    "barrier_wait": _split_barrier(Stop.WAIT),
    **dict.fromkeys(("getreg", "setreg"), _hardware_register),
    **dict.fromkeys(mode.SETTERS, _mode_field),
    **dict.fromkeys(("indexing_mode", "indexing_index", "indexing_off"), _indexing),
}
