"""Choose how each instruction is carried out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from asmlint.emulator.errors import UnsupportedError
from asmlint.emulator.instructions import control, lane_moves, transfers
from asmlint.emulator.instructions.alu import Alu
from asmlint.emulator.instructions.matrix import MatrixProduct
from asmlint.emulator.instructions.operands import Operands, Step
from asmlint.isa.registers import AGPR0, M0_INDEX, SGPRS, VGPR0
from asmlint.isa.semantics import mode
from asmlint.isa.semantics.matrix import shape_of
from asmlint.isa.semantics.table import RELATIVE_MOVES, semantics_of
from asmlint.program.decoding.rare_tags import all_tags
from asmlint.program.ops import Op
from asmlint.syntax.values import Register

if TYPE_CHECKING:
    from asmlint.emulator.launch import Launch
    from asmlint.emulator.waves import Waves

_STEPS = control.STEPS | lane_moves.STEPS
_NO_EFFECT = frozenset(
    (
        "nop",
        "any_wait",
        "starts_clause",
        "delays_alu",
        "timing_hint",
        "cache_control",
        "inert",
        "deallocates",
    )
)


def step_of(launch: Launch, op: Op, index: int) -> Step:
    """Return what carries out an instruction. Raise UnsupportedError if nothing does."""
    if not op.form:
        raise UnsupportedError("could not be decoded")
    operands, tags, opcode = Operands(launch, op, index), op.desc.tags, op.desc.opcode
    if op.pair:
        return _dual(launch, op.pair, index)
    if opcode in RELATIVE_MOVES:
        return _relative_move(operands)
    if semantics := semantics_of(opcode, launch.subtarget.name):
        return Alu(operands, semantics)
    if not _NO_EFFECT.isdisjoint(all_tags(op)):
        return lambda _: None
    if tag := next((tag for tag in _STEPS if tag in tags), None):
        return _STEPS[tag](operands)
    if not tags.isdisjoint(("mfma", "wmma")):
        if shape := shape_of(opcode, launch.subtarget, len(operands.registers("vdst"))):
            return MatrixProduct(operands, shape)
    elif not tags.isdisjoint(("ds", "vmem", "smem")) and (step := transfers.step_of(operands)):
        return step
    raise UnsupportedError("is not emulated")


def _dual(launch: Launch, halves: Iterable[Op], index: int) -> Step:
    """Both halves read before either writes."""
    steps = [step_of(launch, half, index) for half in halves]

    def step(waves: Waves) -> None:
        parts = [(one, one.compute(waves)) for one in steps if isinstance(one, Alu)]
        for one, computed in parts:
            one.write(waves, computed)

    return step


def _shifted(op: Op, names: Iterable[str], by: int) -> Op:
    operands = dict(op.operands)
    for name in names:
        if isinstance(register := operands.get(name), Register):
            moved = operands[name] = replace(register, first=register.first + by)
            is_inside = (
                moved.first + moved.count <= AGPR0 + 256
                if register.first >= VGPR0
                else not moved.mask & ~SGPRS
            )
            if not is_inside:
                raise UnsupportedError(f"has the index {by}, which is beyond the registers")
    return replace(op, operands=operands)


def _by_m0(waves: Waves, mask: int) -> Iterable[int]:
    m0 = waves.registers[M0_INDEX].moved(lambda bits: bits & mask)
    waves.require_defined(m0, waves.active, "uses an index")
    return waves.each_value_of(m0.array)


def _relative_move(operands: Operands) -> Step:
    op, launch = operands.op, operands.launch
    opcode, names = RELATIVE_MOVES[op.desc.opcode]
    move = replace(op, desc=replace(op.desc, opcode=opcode))
    at = cache(lambda by: step_of(launch, _shifted(move, names, by), operands.index))

    def step(waves: Waves) -> None:
        for by in _by_m0(waves, 0xFFFFFFFF):
            at(by)(waves)

    return step


def run_indexed(waves: Waves) -> None:
    """Carry out a VALU instruction while `s_set_gpr_idx_on` is in force."""
    op = waves.machine.launch.code.ops[waves.index]
    for m0 in _by_m0(waves, 0xF0FF):
        chosen = (name for name, bit in mode.INDEXED_OPERANDS.items() if m0 & bit)
        names = [name for name in chosen if getattr(op.operands.get(name), "file", "s") != "s"]
        step_of(waves.machine.launch, _shifted(op, names, m0 & 0xFF), waves.index)(waves)
