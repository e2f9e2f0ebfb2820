"""Write down assignments, and find the cell of each operand."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.threads import BY_THREAD, BY_WAVE
from asmlint.analysis.values.domain.values import Value
from asmlint.analysis.values.execution import operations as steps
from asmlint.analysis.values.execution.cells import (
    DISCARDED,
    TEMPORARIES,
    Assignment,
    Cells,
    Needs,
)
from asmlint.isa import registers
from asmlint.isa.constants import ONES, float_bits, is_inline, signed
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, VCC_LO
from asmlint.program.decoding.selects import (
    reads_half,
)
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Deferred, Name, Register

FIXED = {"scc": SCC_INDEX, "exec": EXEC_LO, "vcc": VCC_LO, "m0": registers.M0_INDEX}
_SIGN_MODIFIERS = (("abs", "a & 0x7FFFFFFF"), ("neg", "a ^ 0x80000000"))


class Emitter:
    """Gathers the assignments of one instruction at a time."""

    def __init__(self, kernel: Kernel) -> None:
        self._code, self._subtarget, self.cells = kernel.code, kernel.code.subtarget, Cells(kernel)
        self._start(0)

    def _start(self, index: int) -> None:
        self._index, self._out = index, list[Assignment]()
        self._temporaries, self._by_place = iter(TEMPORARIES), False

    def _here(self) -> int:
        """Return the instruction's index. What it is lowered to then holds only there."""
        self._by_place = True
        return self._index

    def _emit(
        self,
        destination: int | None,
        function: Callable[..., Value],
        sources: Iterable[int],
        needs: Needs = Needs.NOTHING,
    ) -> int:
        sources = tuple(sources)
        destination = next(self._temporaries) if destination is None else destination
        self._out.append(Assignment(destination, function, sources, needs))
        return destination

    def _anything(self, varies: int = BY_THREAD) -> int:
        return self._emit(None, partial(steps.unknown, len(self._out), varies), (), Needs.FRAME)

    def _cell(self, op: Op, name: str) -> int:
        """Return the cell of an operand, or with a trailing + of its upper half."""
        upper, name = name.endswith("+"), name.strip("=+")
        if name in FIXED:
            return FIXED[name] + upper
        if name == "lane":
            return self._emit(None, steps.lane_number, (), Needs.VALUES)
        name = "imm" if name == "simm16" and "imm" in op.operands else name
        value = op.operands[name] if name in op.operands else op.number(name)
        if isinstance(value, Register):
            return self._register(op, name, value, upper)
        assert op.form
        slot = next((slot for slot in op.form.slots if slot.name == name), None)
        bits = slot.bits if slot else 32
        literal = isinstance(value, int)  # it has 32 bits, and only a signed opcode extends them
        number: object = value
        if isinstance(value, float):
            number = float_bits(value, bits)
        elif isinstance(value, Name | Deferred) and "salu" in op.desc.tags:
            number = self._code.literal(value, self._here())
        if not isinstance(number, int):
            key = value, upper, self._here()
            return self._emit(None, partial(steps.symbol, key), (), Needs.FRAME)
        if name == "simm16" and op.desc.opcode.endswith("_i32"):
            number = signed(number, 16)
        if bits == 64 and literal and not (is_inline(number, 64) or self._subtarget.wide_literals):
            number = signed(number) if op.desc.opcode.endswith("_i64") else number & ONES
            number <<= 32 * op.desc.opcode.endswith("_f64")
        return self.cells.of_number(number >> 32 * upper)

    def _register(self, op: Op, name: str, register: Register, upper: bool) -> int:
        if register.name == "null":
            return DISCARDED + upper if name.endswith("dst") else self.cells.of_number(0)
        if register.name in ("shared_base", "shared_limit", "private_base", "private_limit"):
            return self._emit(None, partial(steps.symbol, (register, upper)), (), Needs.FRAME)
        is_vector = register.first >= registers.VGPR0 or "reads_lds_direct" in op.desc.tags
        if register.count <= upper or "sext" in register.modified:
            return self._anything(BY_THREAD if is_vector else BY_WAVE)
        cell = register.first + upper
        if register.modified and reads_half(op, name):
            return self._anything()
        for modifier, formula in _SIGN_MODIFIERS if register.count == 1 + upper else ():
            if modifier in register.modified:
                cell = self._emit(None, words.formula(formula), (cell,))
        return cell
