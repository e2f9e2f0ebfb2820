"""LDS accesses and barriers that could not be checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from asmlint.analysis.lds.barriers import CLUSTER, Role, barrier_id, role_of
from asmlint.analysis.lds.polling import polling_read
from asmlint.isa import lds
from asmlint.isa.effects import Hidden
from asmlint.isa.registers import M0, SGPRS, spell
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.definitions import scalar_inputs
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.walls import hidden_lds_accesses
from asmlint.rules.context import Context
from asmlint.rules.coverage.unchecked import RELATED_SHOWN, unchecked
from asmlint.rules.coverage.unproved import claim_of
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks, for_each_kernel
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.analysis.lds.races.verdicts import Verdict

WORKGROUP_SIZE = Rule(
    "coverage/workgroup-size",
    "The workgroup size is unknown, and barriers could not be proved for every size",
    "Pass --workgroup-size, give sizes by kernel name under `[workgroup-sizes]` in the "
    "configuration, or add an `; asmlint: workgroup-size=...` comment or `.reqd_workgroup_size` to "
    "the metadata. `.max_flat_workgroup_size` serves for a kernel of one dimension, unless it is "
    "1024, which compilers write when they know nothing. With no size, a kernel is checked for the "
    "largest workgroup that can be launched and that stays within its LDS, which covers the "
    "smaller ones. Bank conflicts are checked for a first wave whose work-items differ only in x.",
    """
    + ; asmlint: workgroup-size=256
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
      ds_write_b32 v1, v0 offset:1024
    """,
    when_to_ignore="If the kernel is never launched with more work-items than the message says are "
    "safe, though stating the size says so better.",
)
LDS_ADDRESS = Rule(
    "coverage/lds-address",
    "Some LDS accesses were not checked for races and bank conflicts",
    "Addresses are worked out for each lane of each wave. An unknown base, or an index of "
    "known range, is allowed for. Anything else that the text does not give can be supplied with "
    "`; asmlint: assume`. Flat accesses, lds_direct and v_interp are not followed.",
    """
    + ; asmlint: assume s4=132
      v_mul_u32_u24 v1, s4, v0
      ds_write_b32 v1, v0
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the addresses really depend on data, as in a histogram or a gather, and "
    "you have checked their barriers another way.",
)
LDS_FLAGS = Rule(
    "coverage/lds-flags",
    "The waves wait for each other through flags in LDS, so barriers were not checked",
    "Only barriers are understood as ordering waves. A kernel that spins on an LDS value has its "
    "own protocol, in which accesses with no barrier between them are expected.",
    """
      v_mov_b32 v1, 0
    - again: ds_read_b32 v2, v1
    - s_waitcnt lgkmcnt(0)
    - v_cmp_eq_u32 vcc, 0, v2
    - s_cbranch_vccnz again
    + s_barrier
      ds_write_b32 v1, v1 offset:4
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the flags are by design and their protocol is tested another way. No "
    "setting makes asmlint follow it.",
)
OTHER_BARRIER = Rule(
    "coverage/other-barrier",
    "Waves are ordered by a barrier that could not be followed",
    "A named barrier is followed if its id and member count are known, and each wait has just that "
    "many signals. A barrier that is kept in LDS is not. In such a kernel no races are reported. "
    "In a cluster, only the waves of one workgroup are checked against each other.",
    """
    + ; asmlint: assume s4=0x20001
      s_mov_b32 m0, s4
      s_barrier_join 1
      s_barrier_signal m0
      s_barrier_wait 1
      v_lshlrev_b32 v1, 2, v0
      ds_store_b32 v1, v0
    """,
    "target=gfx1250 workgroup-size=64",
    when_to_ignore="If the protocol is tested another way.",
)
PATH_BUDGET = Rule(
    "coverage/path-budget",
    "The analysis of a kernel's LDS accesses ran out of its budget",
    "The kernel has so many different states that no fixed point was reached, so none of its LDS "
    "accesses is proved safe. Check it with smaller counts, through -D or `; asmlint: assume`.",
    """
    - .set FLAGS, 450
    + .set FLAGS, 4
      v_lshlrev_b32 v1, 2, v0
      .set n, 0
      .rept FLAGS
      s_load_dword s4, s[0:1], 4 * n
      s_waitcnt lgkmcnt(0)
      s_cmp_eq_u32 s4, 0
      s_cbranch_scc1 done
      .set n, n + 1
      .endr
      ds_write_b32 v1, v0
      done: s_endpgm
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the kernel cannot be checked with smaller counts. What was reported still "
    "holds, but silence means nothing.",
)


def _spans_cluster(op: Op) -> bool:
    multicast = "lds_dma" in op.desc.tags and "multicast" in op.desc.tags
    return multicast or (role_of(op) is Role.OTHER and barrier_id(op) == CLUSTER)


def _other_barriers(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    ops = context.code.ops
    if unfollowed := sorted(context.verdict(kernel).unfollowed):
        why = (
            "the id, members or signals of this named barrier could not be matched up"
            if role_of(ops[unfollowed[0]]) is Role.OTHER
            else "the waves wait at a barrier that is kept in LDS"
        )
        message = f"barriers were not checked, because {why}"
        yield unchecked(context, OTHER_BARRIER, unfollowed, message)
    if spanning := kernel.indices_of(filter(_spans_cluster, kernel.distinct_ops)):
        message = "the order of LDS accesses between the workgroups of a cluster was not checked"
        yield unchecked(context, OTHER_BARRIER, spanning, message)


def _is_unpriced(op: Op, shape: lds.Shape) -> bool:
    scattered = shape.dma and not (shape.lane_stride or shape.tile)
    return scattered or op.desc.opcode in lds.UNPRICED_OPCODES or shape.use is lds.Use.ATOMIC


def _assume_advice(kernel: Kernel, accesses: Iterable[int]) -> str:
    """Name the SGPRs that the first few addresses come from, if a comment could help."""
    unknown = 0
    for index in sorted(accesses)[:RELATED_SHOWN]:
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


def _why_ranged(kernel: Kernel) -> str:
    """Say why no more than a range is known of some addresses."""
    if kernel.workgroup_size or kernel.one_dimensional:
        return "data gives their addresses"
    return "the workgroup's shape is unknown, and so are the work-item ids; pass --workgroup-size"


def _without_size(context: Context, kernel: Kernel, verdict: Verdict) -> Iterator[RawFinding]:
    """Say for which workgroups the barriers are proved, if not for all."""
    doubts = [doubt for doubt in verdict.doubts if doubt.fault.name != "OWN_DMA"]
    if not doubts:
        return
    first = min(doubts, key=lambda doubt: (doubt.safe_waves, doubt.indices[0]))
    safe = first.safe_waves * kernel.code.subtarget.wave_size
    message = f"the workgroup size is unknown, and beyond {safe} work-items it is not proved that "
    message += f"{claim_of(context, first).replace('this ', 'a ')}; pass --workgroup-size"
    if context.code.unit.assumptions.disassembled:
        message += " or name the kernel under `[workgroup-sizes]`"
    else:
        message += " or add a comment such as `; asmlint: workgroup-size=256`"
    indices = sorted({index for doubt in doubts for index in doubt.indices})
    found = unchecked(context, WORKGROUP_SIZE, context.lds(kernel).instructions[:1], message)
    lines = [context.code.origins[index].outermost.line for index in indices]
    yield replace(found, finding=replace(found.finding, data={"lines": lines, "safe_size": safe}))


@checks(WORKGROUP_SIZE, LDS_ADDRESS, LDS_FLAGS, OTHER_BARRIER, PATH_BUDGET)
@for_each_kernel
def check(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    """Report the LDS accesses and barriers that went unchecked."""
    ops, behaviour = context.code.ops, context.lds(kernel)
    everything = behaviour.instructions
    takes_comments = not context.code.unit.assumptions.disassembled
    if flat := behaviour.flat:
        message = f"{counted(len(flat), 'flat access')} may reach LDS, and went unchecked"
        yield unchecked(context, LDS_ADDRESS, flat, message)
    if not everything or context.program.is_dead(kernel):
        return
    verdict = context.verdict(kernel)
    if kernel.workgroup_size is None and polling_read(kernel) is None and not verdict.unfollowed:
        yield from _without_size(context, kernel, verdict)
    yield from _other_barriers(context, kernel)
    if behaviour.writes and not verdict.unfollowed and (poll := polling_read(kernel)) is not None:
        message = "barriers were not checked, because the waves seem to wait on this flag instead"
        yield unchecked(context, LDS_FLAGS, [poll], message)
    elif behaviour.writes and (hidden := hidden_lds_accesses(kernel)):
        count = counted(len(hidden), "LDS access")
        message = (
            f"{count} went unchecked, because {context.mnemonic(hidden[0])} {Hidden.LDS.value}"
        )
        yield unchecked(context, LDS_ADDRESS, hidden, message)
    if kernel.launched and not verdict.complete:
        message = "the analysis of this kernel ran out of its budget, so races may have been missed"
        yield unchecked(context, PATH_BUDGET, everything[:1], message)
    unpriced = [
        index
        for index, found in behaviour.accesses.items()
        if found and _is_unpriced(ops[index], found[0].shape)
    ]
    ranged = {i for i, found in behaviour.accesses.items() if any(a.pattern.ranged for a in found)}
    unknown, ranged = behaviour.unresolved - behaviour.from_data, ranged | behaviour.from_data
    unpriced = [index for index in unpriced if index not in ranged]
    for indices, what_for, reason in (
        (
            unknown,
            "",
            "their addresses or lanes depend on values that the text does not give"
            + (_assume_advice(kernel, unknown) if takes_comments else ""),
        ),
        (() if kernel.launched else everything, "", "no kernel here leads to them"),
        (verdict.beside_calls, " for races", "unknown code runs between the same barriers"),
        (ranged, " for bank conflicts", _why_ranged(kernel)),
        (unpriced, " for bank conflicts", "their lane groups are not published"),
    ):
        if indices:
            share = f"{len(indices)} of {counted(len(everything), 'LDS access')}"
            message = f"{share} went unchecked{what_for}, because {reason}"
            # Its line is only the first that is unchecked, which a better analysis moves.
            found = unchecked(context, LDS_ADDRESS, sorted(indices), message)
            yield replace(found, elsewhere=everything)
