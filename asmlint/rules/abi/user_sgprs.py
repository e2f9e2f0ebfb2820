"""The user SGPRs that a descriptor asks for do not match their use."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.isa.abi import launch
from asmlint.isa.registers import VGPR0, spell
from asmlint.program.definitions import LAUNCH
from asmlint.program.kernels import Kernel, unpacks_ids
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "abi/user-sgprs",
    "The user SGPRs do not match their use",
    "The launch fills SGPRs from s0 on, in a fixed order, with what the descriptor turns on. One "
    "more setting moves all the later ones, the pointer to the arguments and the workgroup's ids "
    "among them. This reports a load through registers that hold no pointer or the wrong one, a "
    "read of a user SGPR that nothing fills, and a work-item id that is turned off.",
    """
      k: s_load_dwordx2 s[4:5], s[0:1], 0
      s_waitcnt lgkmcnt(0)
      global_store_byte v0, v0, s[4:5]
      s_endpgm
      .amdhsa_kernel k
    - .amdhsa_user_sgpr_dispatch_ptr 1
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """,
    when_to_ignore="If your own launcher fills the user SGPRs in another way than HSA's.",
)
_IN_PACKET = 32, 40, 56  # where the dispatch packet has pointers


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if (kernel.name, "") not in kernel.code.unit.descriptor_lines:
        return
    pointers, fields = pointers_of(kernel), kernel.descriptor
    arguments, reported = launch.user_sgpr(fields, launch.ARGUMENT_POINTER), set[int]()
    where = "does not ask for" if arguments is None else f"has in {spell(3 << arguments)}"
    used = {
        word.source for access in pointers.bases.values() for word in pointers.of_access(access)
    }
    for load in pointers.chains.where("scalar_load"):
        cell, offset = pointers.launch_pointer(load)
        if (
            cell is not None
            and cell not in reported
            and (held := _wrong(kernel, cell, offset, load in used))
        ):
            reported.add(cell)
            message = (
                f"{context.mnemonic(load)} loads through {spell(3 << cell)}, which at launch holds "
                f"{held}; this is no pointer to the arguments, which the descriptor {where}"
            )
            yield Fault(load, 3 << cell, message, "error")
    yield from _unfilled(context, kernel, pointers)
    yield from _ids_turned_off(context, kernel, pointers)


def _wrong(kernel: Kernel, cell: int, offset: int | None, gives_pointer: bool) -> str:
    """Name what a register holds at launch, if a load cannot be meant to go through it."""
    fields = kernel.descriptor
    setting = launch.settings_by_sgpr(fields).get(cell, "")
    if not setting or setting == launch.PRELOAD_LENGTH:
        return ""
    is_start = setting in launch.POINTERS[1:] and launch.user_sgpr(fields, setting) == cell
    if setting == launch.DISPATCH_POINTER and is_start:
        beyond = (offset or 0) >= launch.DISPATCH_PACKET_BYTES
        is_start = not (beyond or (gives_pointer and offset not in _IN_PACKET))
    elif setting == launch.QUEUE_POINTER and is_start:
        is_start = not (gives_pointer and offset == 0)
    return "" if is_start else f"`{setting}`"


def _unfilled(context: Context, kernel: Kernel, pointers: Pointers) -> Iterator[Fault]:
    count, settings = (
        kernel.descriptor.get("user_sgpr_count", 0),
        launch.settings_by_sgpr(kernel.descriptor),
    )
    for cell in (
        cell for cell in range(min(count, launch.MOST_USER_SGPRS_GFX125)) if cell not in settings
    ):
        uses = (
            at
            for at in pointers.chains.fate(LAUNCH, cell).uses
            if pointers.chains.reaching(at, cell) == {LAUNCH}
        )
        if (use := next(filter(pointers.chains.is_plain, uses), None)) is not None:
            message = (
                f"{context.mnemonic(use)} reads s{cell}, which no setting fills: "
                f"with .amdhsa_user_sgpr_count {count}, the workgroup's ids start at s{count}"
            )
            yield Fault(use, 1 << cell, message)
            return


def _ids_turned_off(context: Context, kernel: Kernel, pointers: Pointers) -> Iterator[Fault]:
    """Yield a read of the work-item's y, from a packed v0 that has none."""
    size, chains = kernel.workgroup_size or (1, 1, 1), pointers.chains
    if (
        size[1] > 1
        and kernel.code.subtarget.packed_ids
        and not kernel.descriptor.get("system_vgpr_workitem_id")
    ):
        for use in chains.direct_uses(LAUNCH, VGPR0):
            if unpacks_ids(chains.ops[use]):
                message = (
                    f"{context.mnemonic(use)} takes a work-item's y or z from v0, but they are "
                    "turned off; set .amdhsa_system_vgpr_workitem_id"
                )
                yield Fault(use, 1 << VGPR0, message)
                return
