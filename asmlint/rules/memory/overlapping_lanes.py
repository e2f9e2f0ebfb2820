"""Lanes of one store overlap."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from asmlint.analysis.dataflow.pointers import pointers_of
from asmlint.analysis.dataflow.stores import store_addresses, stores_result_of, width_of
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import DESCRIPTOR, ONE_WAVE, Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.rules.wording import counted

RULE = Rule(
    "memory/overlapping-lanes",
    "Lanes of one store overlap",
    "The lanes' addresses are closer together than the store is wide, so each overwrites part of "
    "another's data, in global memory or in LDS. The usual cause is a stride in elements, or one "
    "for a narrower store. Lanes with just the same address are reported if they store matrix "
    "results, which differ. Only overlaps that the text shows are reported, in kernels with a "
    "descriptor.",
    """
    - k: v_lshlrev_b32 v1, 1, v0
    + k: v_lshlrev_b32 v1, 2, v0
      global_store_dword v1, v0, s[0:1]
      s_endpgm"""
    + DESCRIPTOR,
    ONE_WAVE,
    when_to_ignore="If all the lanes store the same bytes, as when memory is cleared.",
)


class _Overlap(NamedTuple):
    lanes: tuple[int, int]
    distance: int
    width: int


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    for index, (lanes, distance, width) in (*_in_memory(kernel), *_in_lds(context, kernel)):
        apart = f"are only {counted(distance, 'byte')} apart" if distance else "have one address"
        message = (
            f"{context.mnemonic(index)} stores {width} bytes from each lane, "
            f"but lanes {lanes[0]} and {lanes[1]} {apart}"
        )
        yield Fault(index, kernel.code.ops[index].registers("vaddr addr"), message)


def _overlap(addresses: list[tuple[int, int]], width: int, least: int) -> _Overlap | None:
    """Return two of some ordered addresses, each with its lane, that are too near."""
    for (first, lane), (second, other) in pairwise(addresses):
        if least <= second - first < width:
            return _Overlap((lane, other), second - first, width)
    return None


def _in_memory(kernel: Kernel) -> Iterator[tuple[int, _Overlap]]:
    for index, cases in store_addresses(kernel).items():
        width = width_of(kernel.code.ops[index])
        least = 0 if stores_result_of(pointers_of(kernel), index, "multiplies_matrices") else 1
        each = (_overlap(group, width, least) for case in cases for group in case.groups)
        if overlap := next(filter(None, each), None):
            yield index, overlap


def _in_lds(context: Context, kernel: Kernel) -> Iterator[tuple[int, _Overlap]]:
    if not (kernel.descriptor and kernel.ops_where("ds store")):
        return
    for index, accesses in context.lds(kernel).accesses.items():
        first = next((one for one in accesses if one.certain), None)
        if first and first.shape.use is Use.WRITE and not (first.shape.dma or first.pattern.ranged):
            lanes = (
                (at, lane) for lane, at in enumerate(first.pattern.addresses) if at is not None
            )
            if overlap := _overlap(sorted(lanes), first.shape.width, 1):
                yield index, overlap
