"""Which lanes EXEC has at each place, relative to those that it has at the others.

Compilers do an `if` by turning lanes off, so most of their vector writes keep the old value in some
lanes. Seldom does anything read it there, and a slice that knows this is far smaller.

Each lane is given five imaginary flags. Where EXEC gets a value that earlier ones do not explain,
one flag is set anew to say which lanes are on. A *set* of lanes is a truth table over the flags,
which fits in a word, so the bitwise instructions work on sets as they do on masks.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.execution.cells import SAVED_EXECS
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC, EXEC_LO, SCALAR, members, span
from asmlint.isa.semantics.integers import Function
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, once_per_kernel
from asmlint.program.ops import Op
from asmlint.program.partial_exec import under_partial_exec
from asmlint.syntax.values import Register

ALL_LANES = ONES
# The lanes that have each flag. Flag n is bit n of a row's number in a truth table.
_WITH_FLAG = (0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00, 0xFFFF0000)

_Mask = tuple[int, int]  # the lanes that it is sure to have, and those that it may have
_Masks = Mapping[int, _Mask]  # by first register
_FULL, _EMPTY, _ANY = (ALL_LANES, ALL_LANES), (0, 0), (0, ALL_LANES)


class Stretch(NamedTuple):
    """Instructions `start` to `stop - 1` of a block, which all run with one EXEC."""

    start: int
    stop: int
    on: int = ALL_LANES
    flag: int | None = None  # that is set anew at its start
    # Its last instruction may turn lanes off, or bring back an EXEC from before. These are the
    # cells in which the old one is to be saved, and those that hold the new one.
    saved_in: int | None = None
    restored_from: int | None = None


def whatever_flag(lanes: int, flag: int) -> int:
    """Return the lanes that are in a set, or would be if they had a flag the other way."""
    having = _WITH_FLAG[flag]
    either = (lanes & having) >> (1 << flag) | lanes & ~having
    return either | either << (1 << flag)


@cache
def _forgetting(mask: _Mask, flag: int) -> _Mask:
    return ALL_LANES ^ whatever_flag(ALL_LANES ^ mask[0], flag), whatever_flag(mask[1], flag)


@cache
def _combined(function: Function, masks: tuple[_Mask, ...]) -> _Mask:
    must, may = ALL_LANES, 0
    for corner in product(*masks):
        must, may = must & (result := function(*corner)), may | result
    return must, may


def _join(one: _Masks, other: _Masks) -> _Masks:
    shared = ((at, mask, other[at]) for at, mask in one.items() if at in other)
    return {at: (a[0] & b[0], a[1] | b[1]) for at, a, b in shared}


class _Effect(NamedTuple):
    """What an instruction does to the masks in SGPRs."""

    lost: tuple[int, ...]  # the first registers of those that it may change
    # Each that it makes, with its sources: first registers, or constants.
    made: list[tuple[int, Function, tuple[int | _Mask, ...]]]


class _Follower:
    def __init__(self, kernel: Kernel) -> None:
        self._ops, self._subtarget = kernel.code.ops, kernel.code.subtarget
        self._width = self._subtarget.wave_size // 32
        self._effects = {op: self._effect(op) for op in kernel.distinct_ops if op.writes & SCALAR}
        self._flags: dict[tuple[Block, int], int] = {}
        self.stretches: dict[Block, list[Stretch]] = {}

    def _operand(self, op: Op, name: str) -> int | _Mask:
        value = op.operands.get(name)
        if name == "exec":
            return EXEC_LO
        if isinstance(value, Register):
            return value.first if value.mask == span(max(value.first, 0), self._width) else _ANY
        return {0: _EMPTY, -1: _FULL}.get(value, _ANY) if isinstance(value, int) else _ANY

    def _effect(self, op: Op) -> _Effect:
        written = members(op.writes & SCALAR)
        effect = _Effect(tuple({cell - n for cell in written for n in range(self._width)}), [])
        tags, exec_ = op.desc.tags, span(EXEC_LO, self._width)
        if "vopc" in tags and op.form:  # it leaves 0 for the lanes that are off
            ends = self._operand(op, "sdst"), EXEC_LO if op.writes & exec_ == exec_ else None
            effect.made.extend((at, words.both, (EXEC_LO, _ANY)) for at in ends if type(at) is int)
        elif "salu" in tags and op.form:
            results = words.results_on(self._subtarget.name, op.desc.opcode)
            for name, function, inputs, bits in results:
                meaning, at = words.MEANINGS.get(function), self._operand(op, name)
                if meaning and meaning.bitwise and bits == 32 * self._width and type(at) is int:
                    effect.made.append((at, function, tuple(self._operand(op, n) for n in inputs)))
        return effect

    def transfer(self, block: Block, before: _Masks) -> _Masks:
        masks, stretches = dict(before), list[Stretch]()
        start, on, flag = block.start, *self._name_lanes(masks, block, block.start)
        for index, op in enumerate(self._ops[block.start : block.stop], block.start):
            if effect := self._effects.get(op):
                made = [
                    (at, _combined(function, tuple([_read(masks, one) for one in sources])))
                    for at, function, sources in effect.made
                ]
                for at in effect.lost:
                    masks.pop(at, None)
                masks.update(made)
                if op.writes & EXEC:
                    ended = Stretch(start, index + 1, on, flag)
                    start, on, flag = index + 1, *self._name_lanes(masks, block, index + 1)
                    stretches.append(_with_saving(ended, masks, flag))
        self.stretches[block] = [*stretches, Stretch(start, block.stop, on, flag)]
        return {EXEC_LO: masks.get(EXEC_LO, _ANY)} if block.exits_to_unknown else masks

    def _name_lanes(self, masks: dict[int, _Mask], block: Block, at: int) -> tuple[int, int | None]:
        """Return the lanes that are on at a place, and the flag that it took to say so, if any."""
        mask, flag = masks.get(EXEC_LO, _ANY), None
        if mask[0] != mask[1]:
            free = (n for n in range(len(_WITH_FLAG)) if _forgetting(mask, n) == mask)
            flag = self._flags.setdefault((block, at), next(free, len(_WITH_FLAG) - 1))
            masks.update({first: _forgetting(one, flag) for first, one in masks.items()})
            must, may = _forgetting(mask, flag)
            mask = (must | may & _WITH_FLAG[flag],) * 2
        masks[EXEC_LO] = mask
        return mask[0], flag


def _with_saving(ended: Stretch, masks: dict[int, _Mask], flag: int | None) -> Stretch:
    """Save EXEC where a flag is set anew, and see whether one that was saved has come back."""
    if flag is not None:
        masks[SAVED_EXECS[flag]] = _forgetting((ended.on, ended.on), flag)
        return ended._replace(saved_in=SAVED_EXECS[flag])
    alike = (cell for cell in SAVED_EXECS if masks.get(cell) == masks[EXEC_LO])
    return ended._replace(restored_from=next(alike, None))


def _read(masks: _Masks, source: int | _Mask) -> _Mask:
    return masks.get(source, _ANY) if isinstance(source, int) else source


@once_per_kernel
def stretches_of(kernel: Kernel) -> Mapping[Block, list[Stretch]]:
    """Cut each block where EXEC changes."""
    if not under_partial_exec(kernel):
        return {block: [Stretch(block.start, block.stop)] for block in kernel.blocks}
    follower = _Follower(kernel)
    idle_lanes = prod(kernel.workgroup_size or (0,)) % kernel.code.subtarget.wave_size
    entry: _Masks = {EXEC_LO: _FULL if kernel.launched and not idle_lanes else _ANY}
    solve(kernel.blocks, entry, follower.transfer, _join)
    return follower.stretches
