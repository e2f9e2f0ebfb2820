"""Walls: the instructions whose effects are not fully known.

No proof that permits an edit reaches across one. Nothing moves past it, the nops near it and the
waits on either side of it stay, and so do the barriers of its kernel.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache

from asmlint.isa import effects, registers
from asmlint.isa.effects import Hidden
from asmlint.isa.instructions import Form
from asmlint.program.dataflow import modes_after
from asmlint.program.decoding.immediates import hardware_field
from asmlint.program.kernels import Kernel, Program, once_per_kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Call, Name

_MEMORY = frozenset(("ds", "vmem", "smem", "lds_dma"))
_MODE = registers.HWREG_IDS["MODE"]
_OTHER_HWREGS = registers.HWREGS & ~sum(
    1 << registers.HWREG0 + registers.HWREG_IDS[name] for name in effects.UNDERSTOOD_REGISTERS
)
_ON = (1 << len(effects.INDEXED_OPERANDS)) - 1  # a mode is in force, for any of the operands


@once_per_kernel
def walls_of(kernel: Kernel) -> Mapping[int, Hidden]:
    """Return a kernel's walls, each with what is not known of it."""
    ops, found = kernel.code.ops, dict[int, Hidden]()
    for hidden, indices in (
        (Hidden.SKIPPED, _under(kernel, "vskip_switch|sets_vskip", _vskip_after)),
        (Hidden.INDEXED, under_indexing(kernel)),
    ):
        # No mode changes what a nop or a wait does.
        found |= {i: hidden for i in indices if not _only_waits(ops[i])}
    by_op = _wall_ops(kernel)
    return found | {index: by_op[ops[index]] for index in kernel.indices_of(by_op)}


def walls_in(program: Program) -> Mapping[int, Hidden]:
    """Return the instructions that are a wall in any kernel."""
    return {i: hidden for kernel in program.kernels for i, hidden in walls_of(kernel).items()}


def hidden_lds_accesses(kernel: Kernel) -> list[int]:
    """Return the instructions that reach LDS at addresses which are not worked out."""
    return sorted(index for index, hidden in walls_of(kernel).items() if hidden is Hidden.LDS)


def indexing_places(kernel: Kernel) -> list[int]:
    """Return the instructions that index a register, or are sure to turn indexing on."""

    def indexes(op: Op) -> bool:
        if "setreg_constant" in op.desc.tags:
            return bool(_indexing_after(op, 0))
        return "indexes" in op.desc.tags

    ops, walls = kernel.code.ops, walls_of(kernel).items()
    return sorted(i for i, hidden in walls if hidden is Hidden.INDEXED and indexes(ops[i]))


def _only_waits(op: Op) -> bool:
    return "nop" in op.desc.tags or op.waits is not None


def _wall_ops(kernel: Kernel) -> dict[Op, Hidden]:
    """Return the instructions that are walls wherever in the kernel they stand."""
    ops = kernel.distinct_ops
    samples = {op.desc: op.form for op in ops}
    descs = {desc: h for desc, form in samples.items() if (h := _hidden_by(form, desc.tags))}
    found = {op: descs[op.desc] for op in ops if op.desc in descs} if descs else {}
    for op in kernel.ops_where("mubuf|mtbuf|mimg|setreg"):
        if op.writes & _OTHER_HWREGS or op.modifiers.keys() & effects.STATUS_MODIFIERS:
            found[op] = Hidden.ANYTHING
    split = min(max(kernel.descriptor.get("accum_offset", 256), 0), 256)
    beyond = registers.span(registers.VGPR0 + split, 256 - split)
    if beyond and kernel.registers & beyond and kernel.registers & registers.AGPRS:
        found |= {op: Hidden.ALIASED for op in ops if (op.reads | op.writes) & beyond}
    return found


@cache
def _hidden_by(form: Form | None, tags: frozenset[str]) -> Hidden | None:
    if form is None:
        return Hidden.ANYTHING
    names = tags.union(slot.name for slot in form.slots)

    def is_named(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in names)

    if row := next((row for row in effects.EFFECTS if is_named(row.pattern)), None):
        return row.hidden
    has_result = any(slot.writes for slot in form.slots) or {*form.implicit_writes} - {"mode"}
    if tags & _MEMORY or (has_result and "m0" not in form.implicit_reads):
        return None
    return None if is_named(effects.UNDERSTOOD) else Hidden.ANYTHING


def under_indexing(kernel: Kernel) -> dict[int, int]:
    """Return where VGPR indexing may be on, with a bit for each operand that it may apply to."""
    return _under(kernel, "indexing_on|setreg", _indexing_after)


def _under(kernel: Kernel, setters: str, after: Callable[[Op, int], int]) -> dict[int, int]:
    """Return the instructions that some path reaches with one of gfx9's modes on."""
    ops, is_gfx9 = kernel.code.ops, kernel.code.subtarget.generation < 10
    if not (is_gfx9 and any(op.form and after(op, 0) for op in kernel.ops_where(setters))):
        return {}

    def step(at: int, mode: int) -> int:
        return after(ops[at], mode) if ops[at].form and "salu" in ops[at].desc.tags else mode

    modes = modes_after(kernel.blocks, 0, step, lambda one, other: one if one == other else _ON)
    return {index: mode for index, mode in modes.items() if mode}


def _indexing_after(op: Op, mode: int) -> int:
    tags = op.desc.tags
    if "indexing_off" in tags:
        return 0
    if "indexing_mode" not in tags:
        # M0 holds the operands that are indexed, as well as the index.
        changes_operands = mode and op.writes & registers.M0 and "indexing_index" not in tags
        return _ON if changes_operands else _bit_after(op, effects.GPR_INDEX_BIT, mode)
    chosen = [*op.operands.values()][-1]
    if isinstance(chosen, Call):
        names = enumerate(effects.INDEXED_OPERANDS)
        chosen = sum(1 << bit for bit, name in names if Name(name) in chosen.arguments)
    return chosen if isinstance(chosen, int) and chosen else _ON


def _vskip_after(op: Op, mode: int) -> int:
    if "vskip_switch" not in op.desc.tags:
        return _bit_after(op, registers.VSKIP_BIT, mode)
    bits, which = op.operands.values()
    is_off = isinstance(bits, int) and isinstance(which, int) and not bits >> which % 32 & 1
    return 0 if is_off else _ON


def _bit_after(op: Op, bit: int, mode: int) -> int:
    """Return a mode after an instruction that may write its bit of the MODE register."""
    if not op.writes >> registers.HWREG0 + _MODE & 1:
        return mode
    field, value = hardware_field(op.statement.items[0].value, 0), op.statement.items[1].value
    if not 0 <= bit - field.offset < field.size:
        return mode
    return 0 if isinstance(value, int) and not value >> bit - field.offset & 1 else _ON
