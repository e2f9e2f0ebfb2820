"""Every lane loads a tile's data from one address."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.analysis.dataflow.results import takes_as_factor
from asmlint.isa.memory.buffer_descriptors import ADD_TID
from asmlint.isa.registers import members
from asmlint.program.definitions import first_cell
from asmlint.program.kernels import Kernel
from asmlint.program.partial_exec import under_partial_exec
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "memory/same-address",
    "Every lane loads a tile's data from one address",
    "A buffer load has neither `offen` nor `idxen`, and its descriptor does not add the lane's "
    "number. With every lane on, all get the same bytes, which are then multiplied as a matrix or "
    "staged in LDS as if each had its own.",
    """
      s_mov_b32 s7, 0x20000
    - buffer_load_dwordx2 v[2:3], off, s[4:7], 0
    + buffer_load_dwordx2 v[2:3], v1, s[4:7], 0 offen
      s_waitcnt vmcnt(0)
      v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[0:3]
    """,
    when_to_ignore="If one value is meant to fill the tile.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers = pointers_of(kernel)
    loads = (op for op in kernel.ops_where("mubuf load !atomic") if not op.registers("vaddr"))
    for index in pointers.chains.places(loads):
        if index not in under_partial_exec(kernel) and (use := _use(pointers, index)) is not None:
            message = (
                f"{context.mnemonic(index)} has no offset for each lane, so all load the same "
                f"bytes, which {context.naming(use)} takes for a tile"
            )
            yield Fault(index, 0, message, related=[(use, "it is used here")])


def _use(pointers: Pointers, index: int) -> int | None:
    op = pointers.chains.ops[index]
    base = first_cell(op, "srsrc")
    flags = None if base is None else pointers.constants.before(index, base + 3)
    if flags is None or flags & ADD_TID or op.writes.bit_count() < 2:
        return None
    uses = pointers.chains.fate(index, next(members(op.writes))).uses
    return next((at for at in uses if takes_as_factor(pointers.chains.ops[at], op.writes)), None)
