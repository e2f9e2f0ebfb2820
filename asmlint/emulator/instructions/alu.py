"""Carry out an instruction that has a row of the semantics."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions.lane_moves import Dpp
from asmlint.emulator.instructions.operands import (
    Operands,
    Reader,
    fixed,
    with_sign,
)
from asmlint.emulator.values import value as values
from asmlint.emulator.values.evaluation import Evaluator
from asmlint.emulator.values.numbers import as_bits, dtype_of
from asmlint.emulator.values.value import Array, Value
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, VCC_LO
from asmlint.isa.semantics import mode
from asmlint.isa.semantics.expressions import Expression
from asmlint.isa.semantics.rows import SOURCES
from asmlint.isa.semantics.table import MIXED_PRECISION, Semantics
from asmlint.isa.semantics.types import TYPES, Type
from asmlint.program.decoding.selects import WHOLE, source_modifiers
from asmlint.program.decoding.tags import keeps_other_half
from asmlint.syntax.values import Name, Register

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

_MODE_BITS = {"ieee": mode.IEEE, "saturates": mode.FP16_OVERFLOW}
_TRUTHS = [Value(np.full((1, 1, 1), truth)) for truth in (False, True)]
_Writer = Callable[["Waves", Value, "Array | None"], None]


@cache
def _evaluator(results: tuple[tuple[str, Expression], ...]) -> Evaluator:
    return Evaluator(dict(results))


def _flushed(value: Value, type_: Type) -> Value:
    bits, sign = value.array, 1 << type_.bits - 1
    if not (tiny := (bits & sign - 1) - 1 < (1 << type_.fraction_bits) - 1).any():
        return value
    return Value(np.where(tiny, bits & sign, bits), value.undefined, value.origin)


class Alu:
    """One ALU instruction. A packed one has two `elements`, each with its own readers."""

    def __init__(self, operands: Operands, semantics: Semantics) -> None:
        self._operands, op = operands, operands.op
        self._op, self._is_vector = op, "valu" in op.desc.tags
        self._result = "vdst" if "vdst" in op.operands else "sdst"
        results = dict(semantics.results)
        clamped = results.pop("clamped", None)
        self._type = results["d"].type if "d" in results else TYPES["bool"]
        if "clamp" in op.modifiers and self._type.is_integer:
            if not clamped:
                raise UnsupportedError("has `clamp`")
            results["d"] = clamped
        if getattr(op.operands.get("sdst"), "name", "") == "null":
            results.pop("carry", None)
        self.evaluator = _evaluator(tuple(results.items()))
        self._dpp = Dpp(operands) if "dpp" in op.desc.tags else None
        self._packed = semantics.packed
        self.elements = [
            [self._reader(str(node.value), node.type, half) for node in self.evaluator.inputs]
            for half in range(1 + semantics.packed)
        ]
        self._writers = [self._writer(name) for name in results]
        self._rounds = any(
            node.type.kind == "float" and node.arguments for node in self.evaluator.nodes
        )
        self._factor = operands.number("mul") or 1 / (operands.number("div") or 1)

    def __call__(self, waves: Waves) -> None:
        self.write(waves, self.compute(waves))

    def inputs(self, waves: Waves, half: int = 0) -> list[Value]:
        """Return the inputs of the evaluator."""
        found = []
        for node, read in zip(self.evaluator.inputs, self.elements[half], strict=True):
            value = read(waves)
            if self._is_vector and value.undefined is not None:
                value = value.within(waves.lanes)
            if node.type.kind == "float" and not waves.mode & mode.KEEPS_SUBNORMALS[node.type.bits]:
                value = _flushed(value, node.type)
            found.append(value.viewed(dtype_of(node.type)))
        return found

    def compute(self, waves: Waves) -> tuple[list[Value], Array | None]:
        """Return the results, and the only lanes to take them."""
        if self._rounds and waves.mode & mode.ROUNDING:
            raise UnsupportedError("runs in a rounding mode other than to nearest")
        results = self._element(waves, 0)
        if self._packed:
            low, high = results[0], self._element(waves, 1)[0]
            is_wide = self._type.bits == 32
            results = [
                values.joined(low, high)
                if is_wide
                else values.inserted(values.extended(low, False), high, 16)
            ]
        return results, self._dpp.writing(waves) if self._dpp else None

    def write(self, waves: Waves, computed: tuple[list[Value], Array | None]) -> None:
        """Put the results in their registers."""
        for write, value in zip(self._writers, computed[0], strict=True):
            write(waves, value, computed[1])

    def _element(self, waves: Waves, half: int) -> list[Value]:
        inputs = self.inputs(waves, half)
        results = self.evaluator(inputs, waves.index, waves.machine.launch.follows_wraps)
        if self._type.kind == "float":
            results[0] = self._finished(waves, results[0], inputs)
        return results

    def _finished(self, waves: Waves, value: Value, inputs: list[Value]) -> Value:
        """Apply MODE, the output modifier and `clamp` to a float."""
        type_, generation = self._type, waves.machine.launch.subtarget.generation
        numbers = value.array.view(dtype_of(type_))
        flushes = not waves.mode & mode.KEEPS_SUBNORMALS[type_.bits] << 1
        if self._factor != 1 and (generation >= 12 or (flushes and not waves.mode & mode.IEEE)):
            numbers, flushes = numbers * self._factor + 0, True
        if "clamp" in self._op.modifiers:
            keeps_nan = generation < 12 and not waves.mode & mode.DX10_CLAMP
            numbers = np.minimum((np.maximum if keeps_nan else np.fmax)(numbers, 0), 1) + 0
        if type_.bits == 16 and waves.mode & mode.FP16_OVERFLOW:
            overflowed = np.isinf(numbers)
            for one in inputs:
                overflowed = overflowed & np.isfinite(one.array)
            numbers = np.where(overflowed, np.copysign(np.finfo(np.float16).max, numbers), numbers)
        value = Value(as_bits(numbers), value.undefined, value.origin)
        return _flushed(value, type_) if flushes else value

    def _reader(self, name: str, type_: Type, half: int) -> Reader:
        operands = self._operands
        if name in _MODE_BITS:
            return lambda waves: _TRUTHS[bool(waves.mode & _MODE_BITS[name])]
        if name in ("a_signed", "b_signed"):
            return fixed(_TRUTHS[operands.flag("neg_lo", name == "b_signed")])
        if name == "table":
            return fixed(values.constant(operands.number("bitop3")))
        if name == "lane":
            return lambda waves: Value(waves.lane_numbers)
        if name == "vcc":
            return lambda waves: waves.lane_mask(VCC_LO)
        if name == "scc":
            return lambda waves: waves.registers[SCC_INDEX].moved(lambda bits: bits & 1 != 0)
        if name == "exec":
            count = type_.bits // 32
            return lambda waves: (values.joined if count == 2 else lambda word: word)(
                *waves.registers[EXEC_LO : EXEC_LO + count]
            )
        if name == "k":
            return operands.source("imm" if "imm" in self._op.operands else "simm16", type_)
        source = self._result if name == "old" else SOURCES[name]
        if self._packed:
            return self._packed_source(source, type_, half)
        if self._op.desc.opcode in MIXED_PRECISION:
            return self._mixed_source(source)
        if "dot" in self._op.desc.tags and name != "old":
            return self._dot_source(source, type_)
        return operands.source(source, type_, self._moved(source))

    def _moved(self, source: str) -> Callable[[Waves, Value], Value] | None:
        return self._dpp.read if self._dpp and source == "src0" else None

    def _packed_source(self, source: str, type_: Type, half: int) -> Reader:
        operands, place = self._operands, int(source[3]) if source.startswith("src") else 3
        upper = operands.flag("op_sel_hi", place, 1) if half else operands.flag("op_sel", place)
        negated = bool(operands.flag("neg_hi" if half else "neg_lo", place))
        moved = self._moved(source) or (lambda _, value: value)
        if type_.bits == 16:
            raw = operands.raw(source, type_)
            return lambda waves: with_sign(
                values.field(moved(waves, raw(waves)), 16 * upper, 16), False, negated
            )
        if isinstance(self._op.operands[source], Register):
            words = operands.words(source)
            return lambda waves: with_sign(words(waves)[upper], False, negated)
        number = operands.constant(source, type_)
        return fixed(with_sign(values.constant(number >> 32 * upper), False, negated))

    def _mixed_source(self, source: str) -> Reader:
        operands, place = self._operands, int(source[3])
        modified = source_modifiers(self._op.operands[source])
        absolute = "abs" in modified or bool(operands.flag("neg_hi", place))
        negated = "neg" in modified or bool(operands.flag("neg_lo", place))
        is_half, offset = operands.flag("op_sel_hi", place), 16 * operands.flag("op_sel", place)
        raw = operands.raw(source, TYPES["f16" if is_half else "f32"])
        moved = self._moved(source)

        def read(waves: Waves) -> Value:
            value = moved(waves, raw(waves)) if moved else raw(waves)
            if is_half:
                part = values.field(value, offset, 16)
                wide = as_bits(part.array.view(np.float16).astype(np.float32))
                spoilt = (
                    None if part.undefined is None else (part.undefined != 0) * values.ONES.array
                )
                value = Value(wide, spoilt, part.origin)
            return with_sign(value, absolute, negated)

        return read

    def _dot_source(self, source: str, type_: Type) -> Reader:
        """A factor is a whole register, whose halves `neg_lo` and `neg_hi` negate."""
        operands, place, operand = self._operands, int(source[3]), self._op.operands[source]
        read = operands.source(source, type_, self._moved(source))
        if place < 2 and (
            operands.flag("op_sel", place) or not operands.flag("op_sel_hi", place, 1)
        ):
            raise UnsupportedError("has `op_sel` on a factor")
        if place < 2 and (isinstance(operand, float) or source_modifiers(operand)):
            raise UnsupportedError("has a float constant, `neg` or `abs` on a factor")
        if self._type.is_integer:
            return read
        low, high = (operands.flag(name, place) for name in ("neg_lo", "neg_hi"))
        if place == 2:
            return lambda waves: with_sign(read(waves), False, bool(low))

        def negated(waves: Waves) -> Value:
            value = read(waves)
            return Value(value.array ^ (low << 15 | high << 31), value.undefined, value.origin)

        return negated

    def _writer(self, name: str) -> _Writer:
        operands = self._operands
        if name == "scc":
            return lambda waves, bit, _: waves.write(
                SCC_INDEX, [bit.moved(lambda a: a.astype(np.uint32))]
            )
        if name == "exec":
            return lambda waves, mask, _: waves.write(
                EXEC_LO, values.halved(mask) if mask.array.itemsize == 8 else [mask]
            )
        if name == "carry" or self._type.kind == "bool":
            return self._mask_writer()
        target = "src0" if name == "swapped" else self._result
        return operands.writer(target, self._placement(target))

    def _mask_writer(self) -> _Writer:
        assert self._op.form
        named = self._operands.registers("sdst") if "sdst" in self._op.operands else range(0)
        firsts = {*named[:1], *([EXEC_LO] if "exec" in self._op.form.implicit_writes else [])}

        def write(waves: Waves, bits: Value, only: Array | None) -> None:
            on = waves.lane_mask(EXEC_LO).array
            on = on if only is None else on & only
            bits = bits if on.all() else bits.moved(lambda array: array & on)
            for first in firsts:
                waves.write_lane_mask(first, bits)

        return write

    def _placement(self, target: str) -> Callable[[Value, Value], Value] | None:
        """Return how a result that has less than 32 bits, or an SDWA result, joins the old word."""
        op, operands, bits = self._op, self._operands, self._type.bits
        if "sdwa" in op.desc.tags and (part := operands.sdwa("dst_sel")) != WHOLE:
            unused = op.modifiers.get("dst_unused", Name("UNUSED_PRESERVE"))

            def place(new: Value, old: Value) -> Value:
                narrow = values.field(new, 0, part[1])
                if unused == Name("UNUSED_PRESERVE"):
                    return values.inserted(old, narrow, part[0])
                return values.extended(narrow, unused == Name("UNUSED_SEXT")).moved(
                    lambda word: word << part[0]
                )

            return place
        if bits >= 32 or self._packed:
            return None
        if not (
            self._is_vector and op.form and keeps_other_half(op.form, operands.launch.subtarget)
        ):
            return lambda new, _: values.extended(new, False)
        half = MIXED_PRECISION.get(op.desc.opcode)
        offset = operands.part_offset(target, bits) if half is None else 16 * half
        return lambda new, old: values.inserted(old, new, offset)
