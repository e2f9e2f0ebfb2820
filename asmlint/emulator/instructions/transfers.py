"""Carry out loads, stores and atomics."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions import addresses
from asmlint.emulator.instructions.addresses import Locator, Parts
from asmlint.emulator.instructions.operands import Operands, Step
from asmlint.emulator.memory.access import Access, listed
from asmlint.emulator.memory.global_memory import CODE
from asmlint.emulator.values import value as values
from asmlint.emulator.values.evaluation import Evaluator
from asmlint.emulator.values.numbers import as_bits, dtype_of
from asmlint.emulator.values.value import Array, Value, merged
from asmlint.isa.registers import EXEC_LO, M0_INDEX
from asmlint.isa.semantics import memory
from asmlint.isa.semantics.memory import Transfer
from asmlint.isa.semantics.table import Semantics
from asmlint.program.code import GOT_SLOT

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves


def step_of(operands: Operands) -> Step | None:
    """Return the step of a memory instruction, or None if the tables do not have it."""
    op, subtarget = operands.op, operands.launch.subtarget
    if not {"tfe", "lwe"}.isdisjoint(op.modifiers):
        raise UnsupportedError("has `tfe`")
    if semantics := memory.atomic_of(op.desc.opcode, subtarget.name, subtarget.generation):
        return _atomic(operands, semantics)
    if not (transfer := memory.transfer_of(op.desc.opcode)) or "from_lds" in op.desc.tags:
        return None
    locate = _locator(operands, transfer.size, transfer.pair_unit)
    if "lds_dma" in op.desc.tags:
        return _dma(operands, transfer, locate)
    return (_load if "load" in op.desc.tags else _store)(operands, transfer, locate)


def _locator(operands: Operands, size: int, pair_unit: int = 0) -> Locator:
    tags = operands.op.desc.tags
    if "ds" in tags:
        return addresses.lds_locator(operands, size, pair_unit)
    if "smem" in tags:
        return addresses.scalar_locator(operands, size)
    if "mubuf" in tags:
        return addresses.buffer_locator(operands, size)
    return (addresses.scratch_locator if "scratch" in tags else addresses.global_locator)(
        operands, size
    )


def _first_of(operands: Operands, *names: str) -> str:
    return next(name for name in names if name in operands.op.operands)


def _gathered(waves: Waves, parts: Parts, loaded: list[Value], transfer: Transfer) -> list[Value]:
    """Return the words of what some parts have loaded. A lane that no part has gets 0."""
    words = [values.ZERO] * max(transfer.size * (2 if transfer.pair_unit else 1) // 4, 1)
    for (_, access, first), data in zip(parts, loaded, strict=True):
        is_whole = access.lanes is (waves.lanes if access.has_lanes else waves.active)
        for number, word in enumerate(values.unstacked(data), first):
            word = values.extended(word, transfer.signed) if access.size < 4 else word
            words[number] = merged(None if is_whole else access.lanes, word, words[number])
    return words


def _loaded(waves: Waves, locate: Locator, transfer: Transfer) -> list[Value]:
    parts = locate(waves)
    if "pointer_load" in waves.machine.tags(waves.index) and (slot := _offset_table_slot(waves)):
        return slot
    return _gathered(waves, parts, [space.load(access) for space, access, _ in parts], transfer)


def _offset_table_slot(waves: Waves) -> list[Value]:
    """Return a function's address, if a scalar load's base is its `label@gotpcrel`."""
    first = getattr(waves.machine.launch.code.ops[waves.index].operands["sbase"], "first", 0)
    low, high = waves.registers[first : first + 2]
    is_slot = (high.array == CODE >> 32) & (low.array & 3 == GOT_SLOT)
    return [Value(low.array - GOT_SLOT), high] if waves.chosen(is_slot, waves.active).all() else []


def _transposed(bits: int, array: Array) -> Array:
    """In each 16 lanes, deal the elements of lane after lane out to the lanes in turn."""
    octets = np.ascontiguousarray(array).view(np.uint8)
    rows = (*array.shape[:2], -1)
    if bits < 8:  # each lane has 16 elements
        each_bit = np.unpackbits(octets, axis=-1, bitorder="little")
        turned = each_bit.reshape(*rows, 16, 16, bits).swapaxes(3, 4)
        dealt = np.packbits(turned.reshape(each_bit.shape), axis=-1, bitorder="little")
    else:
        elements = octets.view(values.UNSIGNED[bits // 8])
        dealt = elements.reshape(*rows, 64 // bits, 16).swapaxes(3, 4)
    return np.ascontiguousarray(dealt).view(np.uint32).reshape(array.shape)


def _load(operands: Operands, transfer: Transfer, locate: Locator) -> Step:
    span = operands.registers(_first_of(operands, "vdst", "vdata", "sdst"))
    clears = operands.launch.subtarget.name in memory.D16_CLEARS

    def step(waves: Waves) -> None:
        words = _loaded(waves, locate, transfer)
        if transfer.half is not None:
            old = values.ZERO if clears else waves.registers[span.start]
            words = [values.inserted(old, values.field(words[0], 0, 16), 16 * transfer.half)]
        if transfer.transposed_bits:
            if not waves.chosen(waves.lane_mask(EXEC_LO).array, waves.active).all():
                raise UnsupportedError("runs with some lanes off, which the guide forbids")
            whole = values.stacked(words).moved(waves.in_every_lane)
            words = values.unstacked(whole.moved(partial(_transposed, transfer.transposed_bits)))
        if "smem" not in operands.op.desc.tags:
            waves.write_under_exec(span.start, words)
        elif span:
            waves.write(span.start, words)

    return step


def _store(operands: Operands, transfer: Transfer, locate: Locator) -> Step:
    readers = [
        operands.words(name) for name in ("vdata", "sdata", "data0", "data1") if operands.has(name)
    ]

    def step(waves: Waves) -> None:
        words = [word for read in readers for word in read(waves)]
        if transfer.size < 4:
            words = [values.field(words[0], 16 * (transfer.half or 0), 8 * transfer.size)]
        for space, access, first in locate(waves):
            space.store(access, values.stacked(words[first : first + max(access.size // 4, 1)]))

    return step


def _dma(operands: Operands, transfer: Transfer, locate: Locator) -> Step:
    """The instruction's offset is added to both addresses."""
    offset, apart = operands.number("offset"), memory.DMA_LANE_BYTES[transfer.size]

    def step(waves: Waves) -> None:
        data = values.stacked(_loaded(waves, locate, transfer))
        base = waves.registers[M0_INDEX].moved(lambda bits: bits & memory.DMA_BASE_MASK)
        waves.require_defined(base, waves.lanes, "uses an LDS address")
        places = base.array.astype(np.int64) + offset + apart * waves.lane_numbers & 0xFFFFFFFF
        waves.lds.store(Access(places, max(transfer.size, 4), waves.lanes), data, is_dma=True)

    return step


def _atomic(operands: Operands, semantics: Semantics) -> Step:
    op, evaluator = operands.op, Evaluator(semantics.results)
    type_ = semantics.results["d"].type
    size, dtype = type_.bits // 8, dtype_of(type_)
    locate, returns = _locator(operands, size), "returns" in op.desc.tags
    sources = [name for name in ("vdata", "sdata", "data0", "data1") if operands.has(name)] or [
        "sdst"
    ]
    readers = [operands.words(name) for name in sources]
    result = (
        operands.registers(_first_of(operands, "vdst", "vdata", "sdst")).start if returns else 0
    )
    exchanges = all(node.value != "a" for node in evaluator.inputs)

    def step(waves: Waves) -> None:
        parts = locate(waves)
        data = values.stacked([word for read in readers for word in read(waves)])
        shape = waves.shape if parts[0][1].has_lanes else (*waves.shape[:2], 1)
        given = np.ascontiguousarray(listed(data.array, None, shape)).view(dtype)

        def update(old: Array, lanes: Array) -> Array:
            known = {"a": old.view(dtype), "b": given[lanes, :1], "c": given[lanes, -1:]}
            inputs = [known[str(node.value)][None] for node in evaluator.inputs]
            new = evaluator.arrays(inputs)[evaluator.results["d"]]
            return np.ascontiguousarray(as_bits(new[0])).view(np.uint32)

        found = []
        for space, access, _ in parts:
            waves.require_defined(data, access.lanes, "stores a value")
            found.append(space.update(access, update, returns))
            if exchanges and space is waves.lds:
                waves.lds.define(access)
        if returns:
            write = waves.write if "smem" in op.desc.tags else waves.write_under_exec
            write(result, _gathered(waves, parts, found, Transfer(size)))

    return step
