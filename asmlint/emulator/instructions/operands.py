"""Read an instruction's sources and write its results, as its modifiers say."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.memory.global_memory import CODE, PRIVATE, SHARED
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Value
from asmlint.isa.registers import EXEC_LO, VCC_LO, VGPR0
from asmlint.isa.semantics.types import U32, Type
from asmlint.program.decoding.selects import (
    WHOLE,
    Field,
    constant_bits,
    list_bit,
    part_offset,
    sdwa_field,
    source_modifiers,
)
from asmlint.program.ops import Op
from asmlint.syntax import values as syntax
from asmlint.syntax.values import Name, Register

if TYPE_CHECKING:
    from asmlint.emulator.launch import Launch
    from asmlint.emulator.waves import Waves

Reader = Callable[["Waves"], Value]
Step = Callable[["Waves"], object]  # carries out one instruction
_LAST_BYTE = 0xFFFFFFFF
_APERTURES = {
    "null": 0,
    "shared_base": SHARED,
    "shared_limit": SHARED + _LAST_BYTE,
    "private_base": PRIVATE,
    "private_limit": PRIVATE + _LAST_BYTE,
}
_ZERO_FLAGS = {"vccz": VCC_LO, "execz": EXEC_LO}


def fixed(value: Value) -> Reader:
    """Return a reader of a constant."""
    return lambda _: value


def with_sign(value: Value, absolute: bool, negated: bool) -> Value:
    """Apply the modifiers of a float to its top bit."""
    if not (absolute or negated):
        return value
    sign = 1 << 8 * value.array.itemsize - 1
    value = value.moved(lambda bits: bits & sign - 1) if absolute else value
    return Value(value.array ^ sign, value.undefined, value.origin) if negated else value


class Operands:
    """The operands of one instruction."""

    def __init__(self, launch: Launch, op: Op, index: int) -> None:
        self.launch, self.op, self.index = launch, op, index

    def flag(self, modifier: str, place: int, default: int = 0) -> int:
        """Return one bit of a list such as `op_sel`."""
        return list_bit(self.op, modifier, place, default)

    def number(self, modifier: str) -> int:
        """Return a numeric modifier, or 0 if it is left out."""
        if (
            found := self.launch.code.evaluate(self.op.modifiers.get(modifier, 0), self.index)
        ) is None:
            raise UnsupportedError(f"has a value of `{modifier}` that is not known")
        return found

    def has(self, name: str) -> bool:
        """Say whether an operand is there, and is not `off`."""
        return self.op.operands.get(name, Name("off")) != Name("off")

    def registers(self, name: str) -> range:
        """Return a register operand's places in a wave's list. AGPRs follow the VGPRs there."""
        operand = self.op.operands[name]
        assert isinstance(operand, Register)
        first = self.launch.place_of(operand.first)
        return range(first, first + operand.count)

    def words(self, name: str) -> Callable[[Waves], list[Value]]:
        """Return a reader of each register of an operand."""
        span = self.registers(name)
        return lambda waves: waves.registers[span.start : span.stop]

    def constant(self, name: str, type_: Type) -> int:
        """Return the bits of a constant: 64 for such a type, and otherwise 32."""
        operand = syntax.unmodified(self.op.operands[name])
        number = operand if isinstance(operand, int | float) else self._address(operand)
        return constant_bits(number, type_, name)

    def _address(self, operand: syntax.Value) -> int:
        """Evaluate a literal that names labels."""
        is_upper = "@hi" in syntax.spell(operand)
        lower = syntax.resolve(operand, lambda name: Name(name.replace("@hi", "@lo")))
        number = self.launch.code.literal(lower, self.index, self.launch.data.place_of)
        if number is None:
            raise UnsupportedError(
                f"uses `{syntax.spell(operand)}`, which this file does not define"
            )
        return number >> 32 if is_upper else number

    def raw(self, name: str, type_: Type = U32) -> Reader:
        """Return a reader of an operand's 32 or 64 bits, without its modifiers."""
        operand, size = self.op.operands[name], 8 if type_.bits == 64 else 4
        if not isinstance(operand, Register):
            return fixed(values.constant(self.constant(name, type_), size))
        if operand.name in _APERTURES:
            return fixed(values.constant(_APERTURES[operand.name] >> 32 * (size == 4), size))
        if operand.name in _ZERO_FLAGS:
            first, dtype = _ZERO_FLAGS[operand.name], values.UNSIGNED[size]
            return lambda waves: Value(
                (~waves.lane_mask(first).array.any(axis=2, keepdims=True)).astype(dtype)
            )
        if not operand.count:
            raise UnsupportedError(f"reads {operand.name}")
        first = self.registers(name).start
        if size == 4:
            return lambda waves: waves.registers[first]
        if operand.count == 1:
            return lambda waves: values.joined(waves.registers[first], values.ZERO)
        return lambda waves: values.joined(*waves.registers[first : first + 2])

    def lane_bits(self, name: str) -> Reader:
        """Return a reader of each lane's bit of a mask."""
        operand = self.op.operands[name]
        if isinstance(operand, Register) and operand.count:
            return lambda waves: waves.lane_mask(operand.first)
        number = 0 if isinstance(operand, Register) else self.constant(name, U32)
        bits = [bool(number >> lane & 1) for lane in range(self.launch.subtarget.wave_size)]
        return fixed(Value(np.array(bits).reshape(1, 1, -1)))

    def sdwa(self, selector: str) -> Field:
        """Return the bits that an SDWA selector names."""
        if (found := sdwa_field(self.op, selector)) is None:
            raise UnsupportedError(f"has a `{selector}` that is not a name")
        return found

    def part_offset(self, name: str, bits: int) -> int:
        """Return where a source or the result is in its register, if it has 8 or 16 bits."""
        return part_offset(self.op, name, bits, self.number("byte_sel"))

    def source(
        self, name: str, type_: Type, moved: Callable[[Waves, Value], Value] | None = None
    ) -> Reader:
        """Return a reader of a source in its own width. `moved` takes it from other lanes."""
        if type_.kind == "bool":
            return self.lane_bits(name)
        raw, modified = self.raw(name, type_), source_modifiers(self.op.operands[name])
        part = self.sdwa(f"{name}_sel") if "sdwa" in self.op.desc.tags else WHOLE
        offset = self.part_offset(name, type_.bits) if type_.bits < 32 else 0
        if not (moved or modified or part != WHOLE or type_.bits < 32):
            return raw

        def read(waves: Waves) -> Value:
            value = moved(waves, raw(waves)) if moved else raw(waves)
            if part != WHOLE:
                value = values.extended(values.field(value, *part), "sext" in modified)
            if type_.bits < 32:
                value = values.field(value, offset, type_.bits)
            return with_sign(value, "abs" in modified, "neg" in modified)

        return read

    def writer(
        self, name: str, placed: Callable[[Value, Value], Value] | None = None
    ) -> Callable[[Waves, Value, Array | None], None]:
        """Return what writes 32 or 64 bits in some lanes. `placed` also gets the old word."""
        span = self.registers(name)

        def write(waves: Waves, value: Value, only: Array | None) -> None:
            if placed:
                value = placed(value, waves.registers[span.start])
            words = values.halved(value) if value.array.itemsize == 8 else [value]
            if span.start >= VGPR0:
                waves.write_under_exec(span.start, words, only)
            elif span:
                waves.write(span.start, words)

        return write

    def next_address(self) -> Value:
        """Return the address of the instruction that follows."""
        return values.constant(CODE + self.launch.code.addresses[self.index] + self.op.size, 8)
