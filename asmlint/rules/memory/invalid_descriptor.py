"""A buffer descriptor that is made of constants cannot work."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.isa.memory.buffer_descriptors import BAD_FLAGS, SIZE_IN_THIRD_WORD, USUAL_FLAGS
from asmlint.program.definitions import first_cell
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "memory/invalid-descriptor",
    "A buffer descriptor that is made of constants cannot work",
    "An access through it raises no fault: a load gives 0 and a store is dropped. The last word is "
    "checked for its type and data format, and on RDNA for the range check that a word copied from "
    "CDNA selects. The size is checked against the access's constant offset. A last word of 0 is "
    "left alone if the kernel also selects 0 into that register, to turn the buffer off.",
    """
      s_mov_b32 s6, -1
    - s_mov_b32 s7, 0
    + s_mov_b32 s7, 0x20000
      buffer_load_dword v2, v1, s[4:7], 0 offen
    """,
    when_to_ignore="If the access is meant to do nothing, as for an argument that is left out.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, name = pointers_of(kernel), kernel.code.subtarget.name
    chains, seen = pointers.chains, set[object]()
    for access in chains.where("mubuf load|store !cache_control"):
        op = chains.ops[access]
        if (base := first_cell(op, "srsrc")) is None:
            continue
        related = [(access, "the descriptor is used here")]
        writers = chains.reaching(access, base + 3)
        if (writers, base) not in seen:
            seen.add((writers, base))
            flags = pointers.constants.before(access, base + 3)
            if flags is not None and (why := _fault_of(pointers, access, base, flags)):
                message = (
                    f"{flags:#x} is no last word for a buffer descriptor on {context.target.name}: "
                    f"{why}; a raw buffer has {USUAL_FLAGS[name]:#x}"
                )
                yield Fault(min(writers), 8 << base, message, related=related)
        size = pointers.constants.before(access, base + 2) if name in SIZE_IN_THIRD_WORD else None
        if size is None or "idxen" in op.modifiers or (offset := op.number("offset") or 0) < size:
            continue
        if (writers := chains.reaching(access, base + 2)) not in seen:
            seen.add(writers)
            message = (
                f"this gives the buffer {size} bytes, so {context.naming(access)}, "
                f"at offset {offset} or more, is always out of range"
            )
            yield Fault(min(writers), 4 << base, message, related=related)


def _fault_of(pointers: Pointers, access: int, base: int, flags: int) -> str:
    op, name = pointers.chains.ops[access], pointers.chains.kernel.code.subtarget.name
    if flags == 0 and _is_a_switch(pointers, base + 3):
        return ""
    rows = (row for row in BAD_FLAGS if name in row.targets)
    for row in (row for row in rows if (flags & row.mask == row.value) == row.equal):
        is_raw = "idxen" not in op.modifiers and _has_no_stride(pointers, access, base)
        if is_raw or not row.raw_only:
            return row.fault
    return ""


def _is_a_switch(pointers: Pointers, cell: int) -> bool:
    """Say whether a kernel ever chooses between 0 and something else for a register."""
    ops = (pointers.chains.ops[at] for at in pointers.chains.writers(cell))
    return any("scalar_select" in op.desc.tags and 0 in op.operands.values() for op in ops)


def _has_no_stride(pointers: Pointers, access: int, base: int) -> bool:
    """Say whether the second word is a pointer's upper half, with no bits set above that."""
    chains = pointers.chains
    roots = (pointers.root(writer, base + 1)[0] for writer in chains.reaching(access, base + 1))
    plain = frozenset(("scalar_load", "scalar_and", "takes_carry"))
    return all(chains.is_plain(root) and chains.ops[root].desc.tags & plain for root in roots)
