"""LDS accesses and barriers that could not be checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from asmlint.analysis.lds.barriers import CLUSTER, Role, barrier_id, role_of
from asmlint.analysis.lds.polling import polling_read
from asmlint.isa import lds
from asmlint.isa.effects import Hidden
from asmlint.isa.registers import M0, SGPRS, spell
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.walls import hidden_lds_accesses
from asmlint.program.writers import scalar_inputs
from asmlint.rules.context import Context
from asmlint.rules.coverage.unchecked import RELATED_SHOWN, unchecked
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks, for_each_kernel
from asmlint.rules.wording import counted

WORKGROUP_SIZE = Rule(
    "coverage/workgroup-size",
    "The workgroup size is unknown, so barriers were not checked",
    "Pass --workgroup-size, or add an `; asmlint: workgroup-size=...` comment or "
    "`.reqd_workgroup_size` to the metadata. `.max_flat_workgroup_size` serves for a kernel of one "
    "dimension, unless it is 1024, which compilers write when they know nothing. Bank conflicts "
    "are still checked, for a first wave whose work-items differ only in x.",
    """
    + ; asmlint: workgroup-size=256
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
    """,
    when_to_ignore="If the kernel always runs as one wave, though stating a size of 64 says so "
    "better.",
)
LDS_ADDRESS = Rule(
    "coverage/lds-address",
    "Some LDS accesses were not checked for races and bank conflicts",
    "Addresses are recovered by running the code for each wave. An unknown base, or an index of "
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
    "The search of a kernel's paths was cut short",
    "The kernel has so many paths, or such long loops, that some LDS accesses may have been seen "
    "in only some of their states. Check it with smaller counts, through -D or "
    "`; asmlint: assume`.",
    """
    - .set ROWS, 128
    + .set ROWS, 2
      v_lshlrev_b32 v1, 2, v0
      s_mov_b32 s4, 0
      row: s_mov_b32 s5, 0
      column: ds_write_b32 v1, v0
      s_add_u32 s5, s5, 1
      s_cmp_lt_u32 s5, 128
      s_cbranch_scc1 column
      s_add_u32 s4, s4, 1
      s_cmp_lt_u32 s4, ROWS
      s_cbranch_scc1 row
      s_endpgm
    """,
    "target=gfx942 workgroup-size=1024",
    when_to_ignore="If the kernel cannot be checked with smaller counts. What was reported still "
    "holds, but silence means less.",
)


def _spans_cluster(op: Op) -> bool:
    multicast = "lds_dma" in op.desc.tags and "multicast" in op.desc.tags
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
    if not everything:
        return
    if kernel.launched and kernel.workgroup_size is None and behaviour.writes:
        message = "barriers were not checked, because the workgroup size is unknown; "
        message += "pass --workgroup-size"
        if takes_comments:
            message += " or add a comment such as `; asmlint: workgroup-size=256`"
        yield unchecked(context, WORKGROUP_SIZE, everything[:1], message)
    yield from _other_barriers(context, kernel)
    if behaviour.writes and not behaviour.unfollowed and (poll := polling_read(kernel)) is not None:
        message = "barriers were not checked, because the waves seem to wait on this flag instead"
        yield unchecked(context, LDS_FLAGS, [poll], message)
    elif behaviour.writes and (hidden := hidden_lds_accesses(kernel)):
        count = counted(len(hidden), "LDS access")
        message = (
            f"{count} went unchecked, because {context.mnemonic(hidden[0])} {Hidden.LDS.value}"
        )
        yield unchecked(context, LDS_ADDRESS, hidden, message)
    if behaviour.cut_short:
        message = "the search of this kernel's paths was cut short, so races may have been missed"
        yield unchecked(context, PATH_BUDGET, everything[:1], message)
    seen = behaviour.unresolved.union(behaviour.accesses)
    unreached = "no path to them was found" if kernel.launched else "no kernel here leads to them"
    unpriced = [
        index
        for index, found in behaviour.accesses.items()
        if found and _is_unpriced(ops[index], found[0].shape)
    ]
    ranged = {i for i, found in behaviour.accesses.items() if any(a.pattern.ranged for a in found)}
    unpriced = [index for index in unpriced if index not in ranged]
    for indices, what_for, reason in (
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
            message = f"{share} went unchecked{what_for}, because {reason}"
            yield unchecked(context, LDS_ADDRESS, sorted(indices), message)
