"""gfx1250's `s_set_vgpr_msb`, after which `v4` may mean v260."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from operator import or_

from asmlint.isa.registers import HWREG0, HWREG_IDS, VGPR_WINDOW, WINDOW_FIELDS
from asmlint.isa.selectors import matches
from asmlint.program.code import Code
from asmlint.program.dataflow import modes_after
from asmlint.program.decoding.decoder import decoder_for
from asmlint.program.graph import Block
from asmlint.program.ops import Op
from asmlint.syntax.operands import Item
from asmlint.syntax.source import Problem
from asmlint.syntax.statements import Statement
from asmlint.syntax.values import Register

_MODE = 1 << HWREG0 + HWREG_IDS["MODE"]
_UNKNOWN = -1


class Windows:
    """Gives each instruction the registers that it really names. A kernel starts with none set."""

    def __init__(self, code: Code) -> None:
        self._code, self._decoder = code, decoder_for(code.subtarget)
        self._modes: dict[int, int] = {}
        self._doubtful: set[int] = set()

    def follow(self, blocks: list[Block]) -> None:
        """Rewrite the instructions of a kernel."""

        def step(at: int, modes: frozenset[int]) -> frozenset[int]:
            return frozenset(_mode_after(self._code.ops[at], mode) for mode in modes)

        if self._code.subtarget.vgprs > VGPR_WINDOW:
            for index, modes in modes_after(blocks, frozenset((0,)), step, or_).items():
                for mode in sorted(modes):
                    self._apply(index, mode)

    def _apply(self, index: int, mode: int) -> None:
        op = self._code.ops[index]
        if mode == _UNKNOWN:
            if any(_fields(op)):
                self._doubtful.add(index)
        elif index in self._modes:
            differing = mode ^ self._modes[index]
            if any(differing & field for field in _fields(op)):
                self._doubtful.add(index)
        else:
            self._modes[index] = mode
            if mode and op.form:
                self._code.ops[index] = self._decoder[_shifted(op, mode)]

    def problems(self) -> list[Problem]:
        """Say where the window is not the same on every path, or comes from a register."""
        message = (
            f"the VGPR window of {len(self._doubtful)} instructions, from this one on, differs "
            "between paths or is not known, so they were checked for only one; set it with "
            "s_set_vgpr_msb"
        )
        first = sorted(self._doubtful)[:1]
        return [
            Problem("coverage/indexed-registers", message, self._code.origins[i]) for i in first
        ]


def _mode_after(op: Op, mode: int) -> int:
    if "sets_window" in op.desc.tags:
        value = op.operands.get("simm16")
        return value & 0xFF if isinstance(value, int) else _UNKNOWN
    if op.writes & _MODE and "setreg_constant" in op.desc.tags:
        # Whatever field is named, bits 12 to 19 of the number set the window (LLVM 22).
        value = op.statement.items[1].value
        return value >> 14 & 0x3F | (value >> 12 & 3) << 6 if isinstance(value, int) else _UNKNOWN
    return mode


@lru_cache(maxsize=4096)
def _fields(op: Op) -> list[int]:
    """Return, for each item, the bits of the mode that choose its window."""
    fields = []
    for half in op.pair or (op,):
        names = next((n for selector, n in WINDOW_FIELDS if matches(selector, half.desc.tags)), ())
        slots = iter(half.form.slots if half.form else ())
        for item in half.statement.items:
            slot = None if item.key else next(slots, None)
            is_vector = isinstance(item.value, Register) and item.value.file == "v"
            if slot and is_vector and slot.name in names and slot.vgpr_limit != VGPR_WINDOW:
                fields.append(3 << 2 * names.index(slot.name))
            else:
                fields.append(0)
    return fields


@lru_cache(maxsize=4096)
def _shifted(op: Op, mode: int) -> Statement:
    def moved(item: Item, field: int) -> Item:
        if not (mode & field and isinstance(item.value, Register)):
            return item
        window = (mode & field) // (field // 3)
        return replace(
            item, value=replace(item.value, first=item.value.first + VGPR_WINDOW * window)
        )

    return replace(op.statement, items=tuple(map(moved, op.statement.items, _fields(op))))
