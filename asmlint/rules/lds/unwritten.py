"""A read of LDS bytes that no wave has written, and a write of bytes that none reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.isa.registers import members
from asmlint.program.definitions import definitions_of, first_cell
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.program.walls import hidden_lds_accesses
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, ONE_WAVE, Fault, checks_each_kernel
from asmlint.rules.findings import Severity
from asmlint.rules.rule import Rule
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour

RULE = Rule(
    "lds/unwritten",
    "A read of LDS bytes that no wave has written, whose value is used",
    "LDS holds what an earlier workgroup left there. Multiplying that by 0 does not help, since it "
    "may be a NaN. Every write that can happen before the next barrier counts, so a finding needs "
    "no guess at the order. It is a hint if no inputs are found that lead to the read, or if "
    "a compiled kernel may be launched without the wave that reads. A "
    "fragment with no descriptor is not checked.",
    """
      k: v_lshlrev_b32 v1, 1, v0
      ds_write_b16 v1, v0
    - ds_read_u16 v2, v1 offset:128
    + ds_read_u16 v2, v1
      s_waitcnt lgkmcnt(0)
      global_store_short v1, v2, s[0:1]
      s_endpgm"""
    + DESCRIPTOR,
    ONE_WAVE,
    when_to_ignore="If what those lanes compute is never stored, as with the rows that pad a tile.",
)
UNREAD = Rule(
    "lds/unread",
    "A loop writes a part of a tile to LDS that no wave reads",
    "A quarter or more of what a write in a loop leaves in LDS is outside every read of the "
    "kernel. A read has the wrong offset, base or stride, and multiplies some other part twice. "
    "In a kernel with no matrix instruction it is a hint unless all of the write is unread, since "
    "whole waves often write a filter's narrow border.",
    """
      k: v_lshlrev_b32 v1, 1, v0
      s_mov_b32 s4, 3
      loop: ds_write_b16 v1, v0
      ds_write_b16 v1, v0 offset:128
      ds_read_u16 v2, v1
    - ds_read_u16 v3, v1
    + ds_read_u16 v3, v1 offset:128
      s_sub_u32 s4, s4, 1
      s_waitcnt lgkmcnt(0)
      s_cbranch_scc0 loop
      s_endpgm"""
    + DESCRIPTOR,
    ONE_WAVE,
    when_to_ignore="If those bytes only pad the tile, or give idle lanes somewhere to write.",
)
_SHARE = 4  # a write is reported if one part in so many is unread


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if not (lds := _whole_behaviour(context, kernel)):
        return
    chains = definitions_of(kernel)
    for access, wave, unset, is_shown in lds.unwritten:
        op, first = chains.ops[access.index], (unset & -unset).bit_length() - 1
        cells = [cell for cell in members(op.writes) if chains.matters(access.index, cell)]
        uses = [at for cell in cells for at in chains.fate(access.index, cell).uses]
        if not all("takes_mask" in chains.ops[at].desc.tags for at in uses):  # a select may drop it
            message = (
                f"wave {wave}'s {context.mnemonic(access.index)} reads "
                f"{counted(unset.bit_count(), 'byte')} of LDS that no wave has written, from byte "
                f"{first} on"
            )
            related = [
                (min(uses, key=lambda at: (at < access.index, at)), "the value is used here")
            ]
            message += "" if is_shown else ", on a path that is neither shown nor ruled out"
            severity: Severity = "warning" if is_shown else "hint"
            if _may_be_absent(kernel, lds, wave):
                message, severity = f"{message}, if the workgroup has so many waves", "hint"
            yield Fault(access.index, op.registers("addr"), message, severity, related=related)


def _may_be_absent(kernel: Kernel, lds: LdsBehaviour, wave: int) -> bool:
    """A compiler's largest size is only a bound, which a library may give all of its kernels."""
    from asmlint.analysis.lds.sizes import needed_waves

    return is_compiled(kernel) and not kernel.size_is_stated and wave >= needed_waves(kernel, lds)


@checks_each_kernel(UNREAD)
def check_writes(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if not (kernel.workgroup_size and (lds := _whole_behaviour(context, kernel))):
        return
    from asmlint.analysis.lds.unwritten import unread_writes

    for index, unread, written in unread_writes(lds):
        in_loop = any(block.loops for block in kernel.blocks_at(index))
        if in_loop and _SHARE * unread.bit_count() >= written.bit_count():
            if _is_computed(kernel, index):
                continue
            message = (
                f"no wave reads {unread.bit_count()} of the {written.bit_count()} bytes of LDS "
                f"that {context.mnemonic(index)} writes, from byte "
                f"{(unread & -unread).bit_length() - 1} on"
            )
            is_tile = unread == written or kernel.ops_where("multiplies_matrices")
            severity: Severity = "warning" if is_tile else "hint"
            yield Fault(index, kernel.code.ops[index].registers("addr"), message, severity)


def _is_computed(kernel: Kernel, write: int) -> bool:
    """Say whether a write has a reduction's partial results, of which few lanes' are wanted."""
    chains = definitions_of(kernel)
    data = first_cell(chains.ops[write], "data0") or 0
    makers = filter(chains.is_plain, chains.reaching(write, data))
    return any("on_floats" in chains.ops[at].desc.tags for at in makers)


def _whole_behaviour(context: Context, kernel: Kernel) -> LdsBehaviour | None:
    """Return a kernel's LDS accesses, if it is no fragment and they are sure to be all."""
    if not kernel.descriptor or not kernel.ops_where("ds load"):
        return None
    lds = context.lds(kernel)
    hidden = lds.flat or definitions_of(kernel).opaque or hidden_lds_accesses(kernel)
    return lds if lds.complete and not hidden else None
