"""An argument is passed, but another does its job."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator

from asmlint.analysis.dataflow.arguments import loaded_words
from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.isa.registers import spell
from asmlint.program.arguments import argument_at, argument_name, arguments_of
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.abi.directives import END_WITH_ARGUMENTS
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.syntax.unit import Argument

RULE = Rule(
    "abi/unused-argument",
    "An argument goes unused, in a way that shows it was meant to be used",
    "Unused arguments are common, and so are dead loads of them. This reports one that is scaled "
    "in place and then never read, as when a stride was copied from the code for another matrix. "
    "It also reports one that is never loaded, while its neighbour is loaded into two registers.",
    """
      .p2align 8
      k: s_load_dword s4, s[0:1], 0
    - s_load_dword s5, s[0:1], 0
    + s_load_dword s5, s[0:1], 4
      s_load_dwordx2 s[6:7], s[0:1], 8
      s_waitcnt lgkmcnt(0)
      s_mul_i32 s4, s4, s5
      s_store_dword s4, s[6:7], 0"""
    + END_WITH_ARGUMENTS,
    when_to_ignore="If the two arguments are always equal, or one is kept only for the interface.",
)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    if not arguments_of(kernel) or is_compiled(kernel):
        return
    pointers, loads = pointers_of(kernel), defaultdict[int, list[tuple[int, int]]](list)
    for load, cell, offset in loaded_words(pointers):
        loads[offset].append((load, cell))
    for offset, own in loads.items():
        if len(own) == 1 and (scaling := _dead_scaling(pointers, *own[0])) is not None:
            message = (
                f"{context.mnemonic(scaling)} scales {argument_name(kernel, offset)}, "
                "which nothing then uses"
            )
            yield Fault(scaling, 0, message, related=[(own[0][0], "it is loaded here")])
        if (missing := _skipped_neighbour(kernel, offset, loads)) and _are_twins(pointers, own):
            (first, _), (second, cell) = own
            message = (
                f"{context.mnemonic(second)} loads {argument_name(kernel, offset)} a second time, "
                f"into {spell(1 << cell)}, while nothing loads "
                f"{argument_name(kernel, missing.offset)}"
            )
            yield Fault(second, 1 << cell, message, related=[(first, "the first time")])


def _dead_scaling(pointers: Pointers, load: int, cell: int) -> int | None:
    uses = pointers.chains.fate(load, cell).uses
    if len(uses) != 1:
        return None
    op = pointers.chains.ops[uses[0]]
    by_number = any(isinstance(one, int) for one in op.operands.values())
    in_place = "scales" in op.desc.tags and by_number and op.writes >> cell & 1
    return uses[0] if in_place and not pointers.chains.fate(uses[0], cell).uses else None


def _skipped_neighbour(kernel: Kernel, offset: int, loaded: Container[int]) -> Argument | None:
    """Return an argument that is never loaded, beside one of its kind that starts at an offset."""
    own = argument_at(kernel, offset)
    if not own or own.offset != offset or own.is_padding or not (own.is_pointer or own.size == 4):
        return None
    for start in (offset + own.size, offset - own.size):
        other = argument_at(kernel, start)
        is_alike = other and (other.size, other.kind) == (own.size, own.kind)
        if other and is_alike and not other.is_padding and start not in loaded:
            return other
    return None


def _are_twins(pointers: Pointers, loads: list[tuple[int, int]]) -> bool:
    """Say whether one block loads a word into two registers, and both are used."""
    chains = pointers.chains
    blocks = {chains.blocks_at(load)[0] for load, _ in loads}
    two = len(loads) == len({cell for _, cell in loads}) == 2
    return two and len(blocks) == 1 and all(chains.fate(*one).uses for one in loads)
