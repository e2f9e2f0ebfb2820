"""A store was copied, and its address was not changed."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.registers import EXEC
from asmlint.isa.semantics.memory import is_coherent
from asmlint.program.definitions import definitions_of
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "memory/repeated-store",
    "A store replaces the one before it, at the same address",
    "Two stores have the same address, offset and lanes, but other data, and nothing between them "
    "could have read the first. One was copied from the other, and its own place is never written.",
    """
      global_store_dword v1, v2, s[0:1]
    - global_store_dword v1, v3, s[0:1]
    + global_store_dword v1, v3, s[0:1] offset:256
    """,
    when_to_ignore="If the first store is only a default, or both are out of range on purpose.",
)
_STORES = "store !atomic|lds_dma global|flat|mubuf"
_MAY_READ = "load|atomic global|flat|mubuf|smem, signal"


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if is_compiled(kernel):
        return
    chains, last = definitions_of(kernel), dict[object, int]()
    readers = (*chains.where(_MAY_READ), *chains.opaque)
    for index in chains.where(_STORES):
        op = chains.ops[index]
        address = [one for name, one in op.operands.items() if name != "vdata"]
        key = chains.blocks_at(index)[0], op.desc, *address, *op.modifiers.items()
        earlier, last[key] = last.get(key), index
        data = op.registers("vdata")
        if earlier is None or is_coherent(op.modifiers):
            continue
        is_same_place = chains.are_kept(op.reads & ~data | EXEC, earlier, index)
        if not is_same_place or data == chains.ops[earlier].registers("vdata"):
            continue
        if not any(earlier < at < index for at in readers):
            message = (
                f"{context.mnemonic(index)} stores to the same address as "
                f"{context.naming(earlier)}, whose data is lost"
            )
            yield Fault(index, op.registers("vaddr"), message, related=[(earlier, "this is lost")])
