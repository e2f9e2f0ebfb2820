"""A load, a matrix result, a pointer or a descriptor is overwritten before it is used."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.dataflow.arguments import loaded_words, uses_past_copies
from asmlint.analysis.dataflow.pointers import ARGUMENTS, UNTRACED, Pointers, Word, pointers_of
from asmlint.analysis.dataflow.results import dead_results
from asmlint.isa.registers import EXEC, EXEC_LO, VECTOR, members, spell
from asmlint.isa.semantics.memory import is_coherent
from asmlint.program.arguments import argument_at, argument_name
from asmlint.program.definitions import LAUNCH, Definitions, first_cell
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.dataflow import name_overlap
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.values import Register

RULE = Rule(
    "dataflow/overwritten",
    "A load, a matrix result, a pointer or a descriptor is overwritten before it is used",
    "A value that nothing reads is common and harmless. This reports the shapes that mark a "
    "mistake. Part of a tuple, a pointer, a descriptor or a saved EXEC is replaced, and the whole "
    "is then used. A result is replaced, and its use takes the newcomer. Or a loop's matrix "
    "results are thrown away on every trip but the last. In compiled code, arguments and pointers "
    "are not checked.",
    """
      global_load_dwordx4 v[4:7], v1, s[0:1]
      s_waitcnt vmcnt(0)
    - v_add_u32 v7, 1024, v1
    - global_store_dwordx4 v7, v[4:7], s[0:1]
    + v_add_u32 v8, 1024, v1
    + global_store_dwordx4 v8, v[4:7], s[0:1]
    """,
    when_to_ignore="If the earlier value is not wanted, as with a load that only warms a cache.",
)


class _Loss(NamedTuple):
    at: int  # the instruction that overwrites
    registers: int
    what: str  # they held; empty for the result of `source`
    source: int | None
    use: int


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers = pointers_of(kernel)
    # A compiler reuses an argument's register where it knows that no lane or path still wants it.
    by_hand = not is_compiled(kernel)
    losses = (
        *_results(pointers.chains, dead_results(kernel)),
        *_reset_accumulators(pointers.chains),
        *(_float_arguments(kernel, pointers) if by_hand else ()),
        *(_pointer_halves(kernel, pointers) if by_hand else ()),
        *_descriptor_words(pointers),
        *_saved_masks(pointers.chains),
    )
    by_names = bool(losses) and name_overlap.RULE.code in context.enabled
    named = {fault.at for fault in name_overlap.overlaps(context, kernel)} if by_names else ()
    for at, registers, what, source, use in (one for one in losses if one.at not in named):
        related = [(use, "it is wanted here")]
        if source is not None and source != at:
            related.insert(0, (source, "this is lost"))
            what = what or f"the result of {context.naming(source)}"
        message = (
            f"{context.mnemonic(at)} overwrites {spell(registers)}, {what}, "
            f"before {context.naming(use)} uses it"
        )
        yield Fault(at, registers, message, related=related)


def _results(chains: Definitions, dead_parts: dict[int, int]) -> Iterator[_Loss]:
    for index, dead in dead_parts.items():
        op, cell = chains.ops[index], next(members(dead))
        ends = chains.fate(index, cell).ends
        if len(ends) != 1 or is_coherent(op.modifiers) or not chains.is_plain(end := ends[0]):
            continue
        find_use = _use_of_newcomer if dead == op.writes & VECTOR else _use_of_tuple
        if (use := find_use(chains, index, end, chains.direct_uses(end, cell))) is not None:
            yield _Loss(end, dead & chains.ops[end].writes, "", index, use)


def _reads_tuple(op: Op, registers: int) -> bool:
    operands = (op.operands.get(name) for name in op.operand_names("sources"))
    return any(isinstance(one, Register) and one.mask == registers for one in operands)


def _use_of_tuple(chains: Definitions, index: int, end: int, uses: list[int]) -> int | None:
    """Return what reads a whole result, of which a part has been given another job."""
    ops = chains.ops
    whole = ops[index].writes & VECTOR
    part = whole & ops[end].writes
    as_tuple = [at for at in uses if _reads_tuple(ops[at], whole)]
    has_other_job = as_tuple != uses or any(ops[at].registers("vaddr addr") & part for at in uses)
    if "load" in ops[end].desc.tags:
        # One that lies within the tuple fills rows that nothing wants. One across its edge slipped.
        has_other_job = bool(ops[end].writes & VECTOR & ~whole)
    if not has_other_job:
        return None
    kept = list(members(whole & ~part))
    return next((at for at in as_tuple if all(index in chains.reaching(at, c) for c in kept)), None)


def _use_of_newcomer(chains: Definitions, index: int, end: int, uses: list[int]) -> int | None:
    """Return what takes another value in place of a result that is all lost."""
    lost, newcomer = chains.ops[index], chains.ops[end]
    if not (uses and index < end < chains.blocks_at(index)[0].stop):
        return None
    if "load" not in lost.desc.tags:
        return uses[0]
    if lost.writes.bit_count() > 1:
        # A float that was worked out is no stray index: it is what its use was waiting for.
        return None if "float_arithmetic" in newcomer.desc.tags else uses[0]
    # Shipping kernels are full of dead loads of one dword, whose register then gets a new job.
    is_integer = newcomer.desc.tags.isdisjoint(("load", "on_floats"))
    data = (at for at in uses if _takes_as_data(chains.ops[at], lost.writes))
    return next(data, None) if is_integer else None


def _takes_as_data(op: Op, registers: int) -> bool:
    names = "src0 src1 src2" if "on_floats" in op.desc.tags else ""
    return bool(op.registers(f"vdata data0 data1 {names}") & registers)


def _reset_accumulators(chains: Definitions) -> Iterator[_Loss]:
    """Yield where a loop throws away a matrix result that only the code after it reads."""
    reported: set[Block] = set()
    for index in chains.where("multiplies_matrices"):
        loops, op = chains.blocks_at(index)[0].loops, chains.ops[index]
        if not loops or loops[-1] in reported or (cell := first_cell(op, "vdst")) is None:
            continue
        uses, ends = chains.fate(index, cell)
        inside = {at for at in (*uses, *ends) if loops[-1] in chains.blocks_at(at)[0].loops}
        if uses and inside and inside.isdisjoint(uses):
            reported.add(loops[-1])
            yield _Loss(min(inside), op.writes & VECTOR, "the last trip's product", index, uses[0])


def _float_arguments(kernel: Kernel, pointers: Pointers) -> Iterator[_Loss]:
    """Yield where an unread argument gives way to an integer, which is then taken for a float."""
    chains = pointers.chains
    for load, cell, offset in loaded_words(pointers):
        uses, ends = chains.fate(load, cell)
        if uses or len(ends) != 1 or not chains.is_plain(end := ends[0]):
            continue
        jobs = [(at, chains.ops[at].desc.tags) for at, _ in uses_past_copies(chains, end, cell)]
        as_float = [at for at, tags in jobs if "float_arithmetic" in tags]
        if as_float and any("on_floats" not in tags for _, tags in jobs):
            yield _Loss(end, 1 << cell, argument_name(kernel, offset), load, as_float[0])


def _pointer_halves(kernel: Kernel, pointers: Pointers) -> Iterator[_Loss]:
    """Yield where one half of a pointer is replaced, and the other is then used with it."""
    for (base, *writers), access in pointers.bases.items():
        for half, name in enumerate(("lower", "upper")):
            cell, other = base + half, 1 - half
            starts = _starts(kernel, pointers, writers[other], base + other, other)
            wanted = {start.next if half else start for start in starts}
            for writer in filter(pointers.chains.is_plain, writers[half] if starts else ()):
                if pointers.written(writer, cell).isdisjoint((*wanted, UNTRACED)):
                    source, offset = min(starts)
                    whose = argument_name(kernel, offset) if source == ARGUMENTS else "a pointer"
                    first = _before_updates(pointers.chains, writer, cell)
                    yield _Loss(first, 1 << cell, f"the {name} half of {whose}", None, access)


def _starts(
    kernel: Kernel, pointers: Pointers, writers: frozenset[int], cell: int, half: int
) -> set[Word]:
    """Return the lower words of the pointers of which every writer is sure to leave one half."""
    found: set[Word] = set()
    for words in (pointers.written(writer, cell) for writer in writers):
        own = {Word(w.source, w.offset - 4 * half) for w in words if _is_half(kernel, w, half)}
        if not own or UNTRACED in words:
            return set()
        found |= own
    return found


def _is_half(kernel: Kernel, word: Word, half: int) -> bool:
    """Without metadata, only an upper half is told by its place: a lower may be any number."""
    if word.source == ARGUMENTS and (argument := argument_at(kernel, word.offset)):
        return argument.is_pointer and word.offset - argument.offset == 4 * half
    return half == 1 and word.source != LAUNCH and word.offset % 8 == 4


def _before_updates(chains: Definitions, writer: int, cell: int) -> int:
    """Return what started a register's new life, if a writer only updates it."""
    while chains.ops[writer].reads >> cell & 1:
        earlier = min(chains.reaching(writer, cell))
        if not chains.is_plain(earlier) or earlier >= writer:
            break
        writer = earlier
    return writer


def _descriptor_words(pointers: Pointers) -> Iterator[_Loss]:
    """Yield where a descriptor's constant size or flags give way to a value with another job."""
    chains, seen = pointers.chains, set[tuple[int, int]]()
    for access in chains.where("mubuf|mtbuf load|store"):
        base = first_cell(chains.ops[access], "srsrc")
        for cell, what in () if base is None else ((base + 2, "size"), (base + 3, "flags")):
            for writer in filter(chains.is_plain, chains.reaching(access, cell)):
                if (writer, cell) in seen:
                    continue
                seen.add((writer, cell))
                first = _before_updates(chains, writer, cell)
                lost = None if chains.ops[first].reads >> cell & 1 else chains.only(first, cell)
                if lost is None or pointers.constants.written(lost, cell) is None:
                    continue
                jobs = _other_jobs(chains, writer, cell)
                counts = any("scalar_compare" in op.desc.tags for op in jobs)
                if (counts or (jobs and what == "flags")) and not _other_jobs(chains, lost, cell):
                    yield _Loss(first, 1 << cell, f"a buffer descriptor's {what}", lost, access)


def _other_jobs(chains: Definitions, writer: int, cell: int) -> list[Op]:
    """Return what reads a value, other than as part of a descriptor, or to update or save it."""
    readers = (chains.ops[at] for at in chains.fate(writer, cell).uses)
    uses = (op for op in readers if "scalar_move" not in op.desc.tags)
    return [op for op in uses if (op.reads & ~op.registers("srsrc") & ~op.writes) >> cell & 1]


def _saved_masks(chains: Definitions) -> Iterator[_Loss]:
    """Yield where a saved EXEC is replaced by what is no mask, and then restored."""
    for index in chains.where("saves_exec"):
        for cell in members(chains.ops[index].registers("sdst")):
            uses, ends = chains.fate(index, cell)
            for end in () if uses else filter(chains.is_plain, ends):
                if "salu" in chains.ops[end].desc.tags and chains.ops[end].reads & EXEC:
                    continue
                restores = (at for at in chains.fate(end, cell).uses if _restores(chains.ops[at]))
                use = next(restores, None)
                if use is not None and index in chains.reaching(use, EXEC_LO):
                    yield _Loss(end, 1 << cell, "a saved EXEC", index, use)


def _restores(op: Op) -> bool:
    return bool(op.writes & EXEC) and not op.desc.tags.isdisjoint(("scalar_move", "scalar_or"))
