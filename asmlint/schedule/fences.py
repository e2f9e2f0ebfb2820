"""The instructions that stay where they are, and that nothing passes."""

from __future__ import annotations

from functools import cached_property

from asmlint.analysis.counters import queues_of
from asmlint.analysis.surplus import is_obscure, open_entries
from asmlint.isa import registers
from asmlint.program.jumps import TRANSFERS
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Place
from asmlint.rules.locations import statement_start
from asmlint.rules.obstacles import Obstacles
from asmlint.schedule.surroundings import Surroundings
from asmlint.syntax import values
from asmlint.syntax.values import Name, Register

# Their values live for a few instructions, so streams take turns at them.
SHARED = registers.SCC | registers.VCC | registers.M0
# Instructions read these without naming them.
_UNNAMED = registers.HWREGS | registers.span(registers.FLAT_SCRATCH_LO, 4)
_SCALE_PREFIX = "v_mfma_ld_scale_b32"  # the first half of the instruction after it


def is_nop(op: Op) -> bool:
    """Say whether an instruction does nothing but pass wait states."""
    return op.kind.opcode == "s_nop"


def is_derived(op: Op) -> bool:
    """Say whether an instruction is a nop or a wait, which are worked out anew."""
    return is_nop(op) or op.waits is not None


def _has_other_effects(op: Op) -> bool:
    """Say whether an instruction does more than its registers and memory accesses tell."""
    tags, form = op.kind.tags, op.form
    if form is None or is_obscure(op) or tags & TRANSFERS or op.statement.size:
        return True
    if is_derived(op):
        return False
    if op.writes & _UNNAMED or op.reads & registers.HWREGS or "mode" in form.implicit_writes:
        return True
    for operand in op.operands.values():
        if isinstance(operand, Register) and not operand.mask:
            return True
    if tags.isdisjoint(("ds", "vmem", "smem")):
        return not op.writes or op.kind.opcode in ("s_getpc_b64", "s_setvskip")
    plain = not tags.isdisjoint(("load", "store")) or ("ds" in tags and bool(op.writes))
    odd = not tags.isdisjoint(("gds", "gws", "mimg")) or op.modifiers.keys() & {"tfe", "lwe"}
    return bool(odd or op.writes & SHARED) or not (plain and queues_of(op.kind))


class Fences:
    """Says why an instruction cannot move."""

    def __init__(self, around: Surroundings) -> None:
        self._around, self._code = around, around.program.code
        self._obstacles = Obstacles(around.program)
        self._of_ops: dict[Op, bool] = {}
        self._of_kernels: dict[Kernel, bool] = {}

    def reason(self, index: int) -> str:
        """Return the end of a sentence about an instruction's line, or nothing if it can move."""
        op, holders = self._code.ops[index], self._around.holders(index)
        if op not in self._of_ops:
            self._of_ops[op] = _has_other_effects(op) or self._names_a_place(op)
        if self._of_ops[op] or (index and self._code.ops[index - 1].kind.opcode == _SCALE_PREFIX):
            return "has an effect beyond its registers and memory"
        if not holders:
            return "is never run"
        if index in self._indexed or any(self._hides_registers(kernel) for kernel, _ in holders):
            return "may use other registers than it names"
        if self._obstacles.is_fixed([Place(index), Place(index, below=True)]) or any(
            first <= index < stop for first, stop in self._under_offsets
        ):
            return "is inside a distance that the code relies on"
        return ""

    def _names_a_place(self, op: Op) -> bool:
        """Say whether an operand is an address, which is encoded relative to the instruction."""
        if not (op.statement.uses and op.form):
            return False
        numbers = (op.operands.get(s.name, 0) for s in op.form.slots if "literal" in s.accepts)
        return any(isinstance(part, Name) for number in numbers for part in values.parts(number))

    def _hides_registers(self, kernel: Kernel) -> bool:
        """Say whether its vector instructions may be skipped, indexed or aimed at AGPRs."""
        if kernel not in self._of_kernels:
            split = kernel.descriptor.get("accum_offset", 256)
            beyond = kernel.registers & registers.VGPRS & ~registers.span(registers.VGPR0, split)
            tags = {tag for kind in {op.kind for op in kernel.distinct_ops} for tag in kind.tags}
            leaks = "s_set_gpr_idx_on" in tags and any(
                block.stop - 1 in self._indexed for block in kernel.blocks
            )
            skips = not tags.isdisjoint(("s_setvskip", "sets_vskip"))
            aliased = bool(beyond and kernel.registers & registers.AGPRS)
            self._of_kernels[kernel] = leaks or skips or aliased
        return self._of_kernels[kernel]

    @cached_property
    def _indexed(self) -> set[int]:
        found, on = set(), False
        for index, op in enumerate(self._code.ops):
            opcode = op.kind.opcode
            if on := opcode == "s_set_gpr_idx_on" or (on and opcode != "s_set_gpr_idx_off"):
                found.add(index)
        return found

    @cached_property
    def _under_offsets(self) -> list[tuple[int, int]]:
        """The stretches whose size matters to a numeric branch that cannot be corrected."""
        code, found = self._code, []
        for branch, target in self._around.program.jumps.numeric.items():
            low, high = sorted((branch, target))
            origin, statement = code.origins[branch], code.ops[branch].statement
            plain = not (origin.parent or statement.uses or statement.size)
            if code.is_padded_between(low, high):
                found.append((0, high))
            elif not plain or statement_start(origin, statement) is None:
                found.append((low, high))
        return found

    @cached_property
    def doubtful(self) -> set[int]:
        """The instructions that may share a hazard with code that cannot be seen."""
        ops, ways = self._code.ops, self._around.ways
        found: set[int] = set()
        for kernel in self._around.program.kernels:
            near = kernel.indices_of(filter(is_obscure, kernel.distinct_ops))
            near += [block.start for block in open_entries(kernel)]
            for block in kernel.blocks:
                last = block.stop - 1
                near += [last] * (block.leaves or "indirect" in ops[last].kind.tags)
                if not (block.fallthrough or ops[last].kind.tags & TRANSFERS):
                    while last >= block.start and is_nop(ops[last]):  # a fragment ends in them
                        found.add(last)
                        last -= 1
            for index in near:
                found.update([index], *ways(index, False), *ways(index + 1, True))
        return found
