"""The two halves of a 64-bit sum that do not belong together."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import (
    ARGUMENTS,
    UNTRACED,
    Definition,
    Pointers,
    Word,
    pointers_of,
)
from asmlint.isa.registers import SCC, SCC_INDEX, spell
from asmlint.isa.spellings import WITH_CARRY
from asmlint.program.arguments import argument_name
from asmlint.program.definitions import Definitions, definitions_of, first_cell
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.values import Register

WRONG_CARRY = Rule(
    "dataflow/wrong-carry",
    "The upper half of a sum takes a carry that is not its lower half's",
    "The carry travels in SCC or a lane mask, so anything that writes that between the two halves "
    "replaces it. s_add_i32 sets SCC for a signed overflow, which is no carry. The result is off "
    "by 4 GiB, but only when a buffer happens to cross such a boundary.",
    """
    - s_add_i32 s4, s4, s8
    + s_add_u32 s4, s4, s8
      s_addc_u32 s5, s5, 0
      s_load_dword s6, s[4:5], 0
    """,
    when_to_ignore="If the two registers only happen to be neighbours, and the flag that is added "
    "is the one that is meant.",
)
MISSING_CARRY = Rule(
    "dataflow/missing-carry",
    "A pointer's lower half is added to, and the upper half gets no carry",
    "The address is right until the buffer crosses a multiple of 4 GiB, which depends on where it "
    "was allocated and not on its size. Tests seldom meet that.",
    """
      s_load_dwordx2 s[4:5], s[0:1], 0
      s_waitcnt lgkmcnt(0)
      s_add_u32 s4, s4, s2
    + s_addc_u32 s5, s5, 0
      s_load_dword s6, s[4:5], 0
    """,
    when_to_ignore="If the buffer is aligned so that the sum cannot cross a multiple of 4 GiB.",
)
_PAGE = 4096
_LOWER_HALVES = frozenset(("gives_carry", "gives_overflow", "drops_carry"))


def _carry_out(op: Op) -> int | None:
    return (
        SCC_INDEX if op.writes & SCC else first_cell(op, "sdst") if "valu" in op.desc.tags else None
    )


def _is_carry_read(chains: Definitions, index: int) -> bool:
    cell = _carry_out(chains.ops[index])
    return cell is not None and bool(chains.fate(index, cell).uses)


@checks_each_kernel(WRONG_CARRY)
def check_carries(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    for upper in chains.where("takes_carry"):
        op = chains.ops[upper]
        cell = first_cell(op, "vdst sdst")
        flag = SCC_INDEX if op.reads & SCC else first_cell(op, "src2")
        if not cell or flag is None or (giver := chains.only(upper, flag)) is None:
            continue
        lower = chains.writer_in(cell - 1, chains.blocks_at(upper)[0].start, upper)
        if lower is None or not (tags := chains.ops[lower].desc.tags) & _LOWER_HALVES:
            continue
        agree = ("subtracts" in tags) == ("subtracts" in op.desc.tags)
        is_right = giver == lower and agree and "gives_carry" in tags
        if is_right or (giver != lower and _is_carry_read(chains, lower)):
            continue
        if not _are_used_as_a_pair(chains, lower, upper, cell):
            continue
        if giver != lower:
            yield _replaced(context, lower, giver, upper)
        elif "gives_overflow" in tags:
            yield _overflow(context, lower, upper, agree)
        else:
            message = (
                f"{context.mnemonic(upper)} finishes what {context.naming(lower)} began, "
                "but one adds and the other subtracts"
            )
            yield Fault(upper, 0, message, related=[(lower, "the lower half")])


def _are_used_as_a_pair(chains: Definitions, lower: int, upper: int, cell: int) -> bool:
    """Say whether two results are read as one 64-bit operand, or each updates its own register."""
    pair = 3 << cell - 1
    for use in chains.direct_uses(upper, cell):
        operands = (one for one in chains.ops[use].operands.values() if isinstance(one, Register))
        wide = any(one.mask & pair == pair and (cell - one.first) % 2 for one in operands)
        if wide and lower in chains.reaching(use, cell - 1) and not _is_data(chains.ops[use], pair):
            return True
    in_place = chains.ops[lower].reads >> cell - 1 & chains.ops[upper].reads >> cell & 1
    return bool(in_place and cell % 2 and "gives_carry" in chains.ops[lower].desc.tags)


def _is_data(op: Op, registers: int) -> bool:
    return bool(op.registers("vdata data0 data1") & registers)


def _replaced(context: Context, lower: int, giver: int, upper: int) -> Fault:
    message = (
        f"{context.mnemonic(upper)} takes its carry from {context.naming(giver)}, "
        f"and not from its lower half, {context.naming(lower)}"
    )
    return Fault(upper, 0, message, related=[(lower, "the lower half"), (giver, "the carry")])


def _overflow(context: Context, lower: int, upper: int, agree: bool) -> Fault:
    statement = context.code.ops[lower].statement
    message = (
        f"{statement.mnemonic} sets SCC for a signed overflow, "
        f"but {context.naming(upper)} takes that for the carry"
    )
    mnemonic = WITH_CARRY.get(statement.mnemonic) if agree else None
    text = mnemonic + statement.text[len(statement.mnemonic) :] if mnemonic else None
    return Fault(lower, 0, message, related=[(upper, "the upper half")], replacement=text)


@checks_each_kernel(MISSING_CARRY)
def check_pointers(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, seen = pointers_of(kernel), set[int]()
    for (cell, lowers, _), access in pointers.bases.items():
        for lower in _uncarried_additions(pointers, access, [(one, cell) for one in lowers], seen):
            word = pointers.of_access(access)[0]
            name = argument_name(kernel, word.offset) if word.source == ARGUMENTS else ""
            message = (
                f"{context.mnemonic(lower)} adds to the lower half of {name or 'a pointer'}, and "
                f"no carry reaches {spell(2 << cell)} before {context.naming(access)} uses both"
            )
            yield Fault(lower, 0, message, related=[(access, "the address is used here")])


def _is_still_a_pointer(pointers: Pointers, result: Definition, starts: set[Word]) -> bool:
    """Say whether one of some pointers gets to a result other than by way of its alignment."""
    work, seen = [result], {result}
    for step in work:
        if (word := pointers.given(*step)) in starts:
            return True
        if word is None and not _tells_alignment(pointers.chains.writing_half(*step)):
            work += (one for one in pointers.sources(*step) if one not in seen)
            seen.update(work)
    return False


def _tells_alignment(op: Op) -> bool:
    """Say whether a result is a pointer's negative or its low bits."""
    if "masks" in op.desc.tags:
        return any(isinstance(one, int) and 0 <= one < _PAGE for one in op.operands.values())
    return "subtracts" in op.desc.tags and op.operands.get("src0") == 0


def _uncarried_additions(
    pointers: Pointers, access: int, work: list[tuple[int, int]], seen: set[int]
) -> Iterator[int]:
    """Yield the additions to a pointer, on the way to an access, whose carry nothing takes."""
    chains, own = pointers.chains, set(pointers.of_access(access))
    cell = work[0][1] if work else 0
    if UNTRACED in pointers.before(access, cell + 1):
        return
    for writer, written in work:
        if writer in seen or not chains.is_plain(writer):
            continue
        if own.isdisjoint(pointers.written(writer, written)):
            continue
        seen.add(writer)
        work += pointers.sources(writer, written)
        op = chains.writing_half(writer, written)
        if op.desc.tags & _LOWER_HALVES and not _is_carry_read(chains, writer):
            block = chains.blocks_at(writer)[0]
            upper = chains.writer_in(
                written + 1,
                writer,
                block.stop if access < writer or access >= block.stop else access,
            )
            is_carried = upper is not None and "takes_carry" in chains.ops[upper].desc.tags
            if not is_carried and _is_still_a_pointer(pointers, (writer, written), own):
                yield writer
