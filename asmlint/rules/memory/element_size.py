"""A stride or a size counts elements of the wrong size."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.arguments import bare_argument
from asmlint.analysis.dataflow.pointers import Pointers, Word, pointers_of
from asmlint.analysis.dataflow.stores import store_addresses, stores_result_of
from asmlint.isa.memory.buffer_descriptors import SIZE_IN_THIRD_WORD
from asmlint.isa.registers import members
from asmlint.isa.semantics.memory import is_coherent
from asmlint.program.arguments import argument_name
from asmlint.program.definitions import first_cell
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, ONE_WAVE, Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "memory/element-size",
    "A stride or a size counts elements of the wrong size",
    "Two shapes are reported, both of which come of changing a type. 32-bit floats are stored at "
    "offsets that were scaled for 16-bit elements. Or a descriptor's size is the bare product of "
    "two arguments, while the offsets into it are made of an argument that is scaled to bytes.",
    """
      k: v_mul_lo_u32 v1, s2, v0
    - v_lshlrev_b32 v1, 1, v1
    + v_lshlrev_b32 v1, 2, v1
      v_mul_f32 v2, v0, v0
      global_store_dword v1, v2, s[0:1]
      s_endpgm"""
    + DESCRIPTOR,
    ONE_WAVE,
    when_to_ignore="If the argument counts pairs of bytes, or the size is passed in bytes.",
)
_MOST_STEPS = 24  # back from an offset


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers = pointers_of(kernel)
    for index, cases in store_addresses(kernel).items():
        op = kernel.code.ops[index]
        # An odd offset turns a lane off, and so does the sum of two such, which is even.
        has_odd = any(one.step == 1 for one in cases)
        in_range = (one for one in cases if one.groups or not has_odd)
        by_halves = any(one.step == 2 for one in in_range) and "d16" not in op.desc.tags
        is_wide = not op.desc.opcode.endswith(("short", "byte"))
        if is_coherent(op.modifiers):
            continue  # partial sums for other workgroups, in a layout that is theirs alone
        if by_halves and is_wide and stores_result_of(pointers, index, "gives_f32"):
            message = (
                f"{context.mnemonic(index)} stores 32-bit floats, but its offsets are only "
                "multiples of 2 bytes, as for 16-bit elements"
            )
            yield Fault(index, op.registers("vaddr"), message)
    if kernel.code.subtarget.name in SIZE_IN_THIRD_WORD:
        yield from _sizes_in_elements(context, kernel, pointers)


def _sizes_in_elements(context: Context, kernel: Kernel, pointers: Pointers) -> Iterator[Fault]:
    chains, seen = pointers.chains, set[int | None]((None,))
    for access in chains.where("mubuf load|store"):
        base = first_cell(chains.ops[access], "srsrc")
        size = None if base is None else chains.only(access, base + 2)
        if size is None or size in seen or "idxen" in chains.ops[access].modifiers:
            continue
        seen.add(size)
        factors = [bare_argument(pointers, size, name) for name in ("src0", "src1")]
        if "low_of_32" not in chains.ops[size].desc.tags or None in factors:
            continue
        if stride := _scaled_stride(pointers, access):
            first, second, third = (
                argument_name(kernel, one.offset) for one in (*factors, stride) if one
            )
            message = (
                f"this makes a buffer's size {first} times {second}, with nothing for the bytes of "
                f"an element, but {context.naming(access)} steps through it by {third} in bytes"
            )
            yield Fault(size, 0, message, related=[(access, "the descriptor is used here")])


def _scaled_stride(pointers: Pointers, access: int) -> Word | None:
    """Return an argument that is scaled to bytes, and then multiplied, on the way to an offset."""
    chains = pointers.chains
    work = [(access, cell) for cell in members(chains.ops[access].registers("vaddr"))]
    for index, cell in work:
        if len(work) > _MOST_STEPS or (writer := chains.only(index, cell)) is None:
            continue
        tags = chains.ops[writer].desc.tags
        is_factor = "low_product" in chains.ops[index].desc.tags
        if is_factor and {"salu", "shifts_left"} <= tags:
            word = bare_argument(pointers, writer, "src0")
            if word and chains.ops[writer].operands.get("src1") in (1, 2, 3):  # more is a tile
                return word
        elif "load" not in tags:
            work += (
                (writer, one) for one in members(chains.ops[writer].registers("src0 src1 src2"))
            )
    return None
