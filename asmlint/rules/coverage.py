"""`coverage/`: what could not be checked, and what would let it be."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from asmlint.analysis.lanes.accesses import shape_of
from asmlint.analysis.lds.barriers import CLUSTER, Role, barrier_id, role_of
from asmlint.analysis.lds.polling import polling_read
from asmlint.isa import lds
from asmlint.isa.effects import Hidden
from asmlint.isa.registers import M0, SGPRS, spell
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.walls import hidden_lds_accesses, indexing_places
from asmlint.program.writers import scalar_inputs
from asmlint.rules.context import Context
from asmlint.rules.coverage_docs import (
    INDEXED,
    LDS_ADDRESS,
    LDS_FLAGS,
    MACHINE_CODE,
    OTHER_BARRIER,
    PATH_BUDGET,
    UNKNOWN_JUMP,
    WORKGROUP_SIZE,
)
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule
from asmlint.rules.wording import counted

_RELATED_SHOWN = 5


def check(context: Context) -> Iterator[RawFinding]:
    """Report the parts of each kernel that went unchecked."""
    wants_lds = {
        WORKGROUP_SIZE.code,
        LDS_ADDRESS.code,
        LDS_FLAGS.code,
        OTHER_BARRIER.code,
        PATH_BUDGET.code,
    } & context.enabled
    for kernel in context.program.kernels:
        yield from _control_flow(context, kernel)
        if wants_lds:
            yield from _lds(context, kernel)


def _about(
    context: Context, rule: Rule, indices: Sequence[int], message: str, whole: bool = False
) -> RawFinding:
    others = (instruction_span(context.code, index) for index in indices[1 : 1 + _RELATED_SHOWN])
    finding = Finding(
        instruction_span(context.code, indices[0]),
        rule.code,
        "warning" if whole else "hint",
        message,
        tuple(Related(span, "also here") for span in others),
        {"lines": [context.code.origins[index].chain()[-1].line for index in indices]},
    )
    return RawFinding(indices[0], finding)


def _control_flow(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    ops = context.code.ops
    if words := kernel.indices_of(op for op in kernel.ops_where("opaque") if op.size):
        size = counted(sum(ops[index].size for index in words), "byte")
        reason = context.code.unit.undecoded_because
        why = reason or f"they are not instructions of {context.target.name}"
        message = f"{size} of machine code went unchecked: {why}"
        yield _about(
            context,
            MACHINE_CODE,
            words,
            message,
            bool(reason) or 2 * len(words) > len(kernel.indices),
        )
    if indexed := indexing_places(kernel):
        message = (
            f"registers are chosen at run time in {counted(len(indexed), 'place')}; hazards and "
            "waits were checked only for the registers that are named there"
        )
        yield _about(context, INDEXED, indexed, message)
    for block in kernel.blocks:
        if block.leaves and ops[block.stop - 1].form and not kernel.returns_from(block):
            message = (
                f"the target of {context.mnemonic(block.stop - 1)} is not known, so hazards, "
                "counters and LDS accesses were not followed through it"
            )
            yield _about(context, UNKNOWN_JUMP, [block.stop - 1], message)


def _spans_cluster(op: Op) -> bool:
    multicast = "lds_dma" in op.desc.tags and op.desc.opcode.startswith("cluster_")
    return multicast or (role_of(op) is Role.OTHER and barrier_id(op) == CLUSTER)


def _other_barriers(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    ops = context.code.ops
    if unfollowed := sorted(context.lds(kernel).unfollowed):
        why = (
            "the id, members or signals of this named barrier could not be matched up"
            if role_of(ops[unfollowed[0]]) is Role.OTHER
            else "the waves wait at a barrier that is kept in LDS"
        )
        message = f"barriers were not checked, because {why}"
        yield _about(context, OTHER_BARRIER, unfollowed, message)
    if spanning := kernel.indices_of(filter(_spans_cluster, kernel.distinct_ops)):
        message = "the order of LDS accesses between the workgroups of a cluster was not checked"
        yield _about(context, OTHER_BARRIER, spanning, message)


def _is_unpriced(op: Op, shape: lds.Shape) -> bool:
    scattered = shape.dma and not (shape.lane_stride or shape.tile)
    return scattered or op.desc.opcode in lds.UNPRICED_OPCODES or shape.use is lds.Use.ATOMIC


def _assume_advice(kernel: Kernel, accesses: Iterable[int]) -> str:
    """Name the SGPRs that the first few addresses come from, if a comment could help."""
    unknown = 0
    for index in sorted(accesses)[:_RELATED_SHOWN]:
        op = kernel.code.ops[index]
        shape = shape_of(op)
        if shape and shape.tile:
            unknown |= scalar_inputs(kernel, index, op.reads & SGPRS)
        elif shape:
            unknown |= scalar_inputs(
                kernel, index, M0 if shape.lane_stride else op.registers(shape.address)
            )
    for _, register, _ in kernel.code.unit.assumed:
        unknown &= ~(1 << register)
    if not unknown:
        return ""
    comment = f"`; asmlint: assume {spell(unknown & -unknown)}=128`"
    return f", from {spell(unknown)}; a comment such as {comment} can supply one"


def _lds(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    ops, behaviour = context.code.ops, context.lds(kernel)
    everything = behaviour.instructions
    takes_comments = not context.code.unit.assumptions.disassembled
    if flat := behaviour.flat:
        message = f"{counted(len(flat), 'flat access')} may reach LDS, and went unchecked"
        yield _about(context, LDS_ADDRESS, flat, message)
    if not everything:
        return
    if kernel.launched and kernel.workgroup_size is None and behaviour.writes:
        message = "barriers were not checked, because the workgroup size is unknown; "
        message += "pass --workgroup-size"
        message += " or add a comment such as `; asmlint: workgroup-size=256`" * takes_comments
        yield _about(context, WORKGROUP_SIZE, everything[:1], message)
    yield from _other_barriers(context, kernel)
    if behaviour.writes and not behaviour.unfollowed and (poll := polling_read(kernel)) is not None:
        message = "barriers were not checked, because the waves seem to wait on this flag instead"
        yield _about(context, LDS_FLAGS, [poll], message)
    elif behaviour.writes and (hidden := hidden_lds_accesses(kernel)):
        count = counted(len(hidden), "LDS access")
        message = (
            f"{count} went unchecked, because {context.mnemonic(hidden[0])} {Hidden.LDS.value}"
        )
        yield _about(context, LDS_ADDRESS, hidden, message)
    if behaviour.cut_short:
        message = "the search of this kernel's paths was cut short, so races may have been missed"
        yield _about(context, PATH_BUDGET, everything[:1], message)
    seen = behaviour.unresolved.union(behaviour.accesses)
    unreached = "no path to them was found" if kernel.launched else "no kernel here leads to them"
    unpriced = [
        index
        for index, found in behaviour.accesses.items()
        if found and _is_unpriced(ops[index], found[0].shape)
    ]
    ranged = {i for i, found in behaviour.accesses.items() if any(a.pattern.ranged for a in found)}
    unpriced = [index for index in unpriced if index not in ranged]
    for indices, checks, reason in (
        (
            behaviour.unresolved,
            "",
            "their addresses or lanes depend on values that the text does not give"
            + (_assume_advice(kernel, behaviour.unresolved) if takes_comments else ""),
        ),
        (set(everything) - seen, "", unreached),
        (behaviour.apart, " against the others", "they start from an unknown base"),
        (ranged, " for bank conflicts", "data gives their addresses"),
        (unpriced, " for bank conflicts", "their lane groups are not published"),
    ):
        if indices:
            share = f"{len(indices)} of {counted(len(everything), 'LDS access')}"
            message = f"{share} went unchecked{checks}, because {reason}"
            yield _about(context, LDS_ADDRESS, sorted(indices), message)
