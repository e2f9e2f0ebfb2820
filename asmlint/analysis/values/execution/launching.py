"""Where the waves of a workgroup start, how many there are, and with which registers."""

from __future__ import annotations

from math import prod

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.evaluation import apply
from asmlint.analysis.values.domain.terms import Plain
from asmlint.analysis.values.domain.threads import BY_THREAD, BY_WAVE, Known, Threads
from asmlint.analysis.values.domain.values import Value, Values
from asmlint.analysis.values.execution.cells import FIRST_SPILL
from asmlint.analysis.values.execution.inputs import Inputs
from asmlint.analysis.values.execution.runs import Run, Runs
from asmlint.isa.abi import launch
from asmlint.isa.abi.launch import CLUSTER_ID_BITS, CLUSTER_IDS, WAVE_ID, WAVE_ID_BITS
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, TTMP0, VGPR0
from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE, SIMDS
from asmlint.program.assumed import assumed_at_launch
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel

_IN_PLAIN_PROLOG = frozenset(("scalar_load", "any_wait", "nop", "plain_branch"))


def distinct_entries(kernel: Kernel) -> list[Block]:
    """Return the entries from which a kernel can behave differently.

    A compiler's prolog only loads the arguments that would have been preloaded, and then goes to
    the preload entry. Starting there shows nothing new.
    """
    block: Block = kernel.entries[0]
    while block is not kernel.entries[-1]:
        ops, after = kernel.code.ops[block.start : block.stop], block.successors
        plain = all(op.desc.tags & _IN_PLAIN_PROLOG for op in ops)
        if not (plain and len(after) == 1 and after[0].order > block.order):
            return kernel.entries
        block = after[0]
    return kernel.entries[:1]


def most_waves(kernel: Kernel) -> int:
    """Return the waves of a workgroup, or if its size is unknown the most that can be launched."""
    subtarget = kernel.code.subtarget
    if kernel.workgroup_size:
        return -(-prod(kernel.workgroup_size) // subtarget.wave_size)
    if not kernel.launched:
        return 1
    metadata = kernel.code.unit.metadata.get(kernel.name)
    largest = min((metadata and metadata.largest_size) or MAX_WORKGROUP_SIZE, MAX_WORKGROUP_SIZE)
    by_size = -(-largest // subtarget.wave_size)
    vgprs = kernel.descriptor.get("next_free_vgpr", 0)
    return max(min(by_size, SIMDS * (subtarget.vgpr_file // vgprs) if vgprs > 0 else by_size), 1)


def work_item_ids(kernel: Kernel, threads: Threads) -> dict[int, Known]:
    """Return the registers that hold them. A workgroup of unknown size has one dimension."""
    size = threads.wave_size
    x, y, _ = kernel.workgroup_size or (size * threads.waves, 1, 1)
    last_axis = kernel.descriptor.get("system_vgpr_workitem_id", 0 if kernel.descriptor else 2)
    items = threads.vector(tuple(range(n * size, n * size + size)) for n in range(threads.waves))
    if x >= size * threads.waves:
        ids = [items, 0, 0]
    else:
        formulas = (lambda n: n % x), (lambda n: n // x % y), (lambda n: n // (x * y))
        ids = [threads.apply(formula, items) for formula in formulas]
    ids = ids[: 1 + min(max(last_axis, 0), 2)]
    if kernel.code.subtarget.packed_ids:
        pack = words.formula("a | b << 10 | c << 20")
        ids = [threads.apply(pack, *[*ids, 0, 0][:3])] if any(ids[1:]) else ids[:1]
    return dict(enumerate(ids, VGPR0))


def first_registers(
    kernel: Kernel, values: Values, inputs: Inputs, runs: Runs, run: Run
) -> list[Value]:
    """Return the register list with which all waves start."""
    threads, subtarget, cells = values.threads, kernel.code.subtarget, runs.slice.lowerer.cells
    given: dict[int, Value] = {}
    if kernel.launched:
        items = prod(kernel.workgroup_size or (threads.wave_size, threads.waves))
        lanes = values.conditions.leaf((1 << items) - 1)
        given = {EXEC_LO + half: values.mask(lanes, half) for half in range(len(values.halves))}
        if kernel.workgroup_size or kernel.one_dimensional:
            given.update(work_item_ids(kernel, threads))
    given.update((cell, value & ONES) for cell, value in assumed_at_launch(kernel.code).items())
    by_wave, metadata = _set_for_each_wave(kernel), kernel.code.unit.metadata.get(kernel.name)
    registers: list[Value] = [*[0] * cells.count, *cells.constants]
    for cell in run.live:
        if cell in given:
            registers[cell] = given[cell]
        elif cell == WAVE_ID and kernel.launched and subtarget.wave_id_bit is not None:
            place = words.insert(subtarget.wave_id_bit, WAVE_ID_BITS)
            registers[cell] = apply(values, place, threads.wave, inputs.register(cell, 0))
        elif cell == CLUSTER_IDS and metadata and metadata.cluster_size:
            registers[cell] = _cluster_ids(values, inputs.register(cell, 0), metadata.cluster_size)
        elif cell == SCC_INDEX:
            registers[cell] = values.flag(values.truth(inputs.register(cell, 0)))
        else:
            varies = BY_THREAD if cell >= VGPR0 else BY_WAVE * (cell in by_wave)
            registers[cell] = inputs.register(cell, varies)
    return registers


def any_registers(values: Values, inputs: Inputs, runs: Runs, run: Run) -> list[Value]:
    """Return a register list that stands for every way of getting to a run."""
    cells = runs.slice.lowerer.cells
    registers: list[Value] = [*[0] * cells.count, *cells.constants]
    for cell in run.live:
        unknown = inputs.moment(BY_THREAD if cell in range(VGPR0, FIRST_SPILL) else BY_WAVE)
        registers[cell] = values.flag(values.truth(unknown)) if cell == SCC_INDEX else unknown
    return registers


def _cluster_ids(values: Values, unknown: Plain, size: tuple[int, ...]) -> Plain:
    """Keep of an unknown only the bits that the places in a cluster of some size can have."""
    free, known = ONES & -(1 << 2 * len(size) * CLUSTER_ID_BITS), 0
    for axis, count in enumerate(size):
        free |= (1 << (count - 1).bit_length()) - 1 << axis * CLUSTER_ID_BITS
        known |= count - 1 << (len(size) + axis) * CLUSTER_ID_BITS
    return values.terms.add(values.terms.bit_and(unknown, free), known)


def _set_for_each_wave(kernel: Kernel) -> set[int]:
    """Return the SGPRs that the hardware sets differently in the waves of a workgroup."""
    fields = launch.DEFAULTS | kernel.descriptor
    first = launch.user_sgprs(fields) + sum(bool(fields.get(n)) for n in launch.WORKGROUP_IDS)
    count = sum(bool(fields.get(name)) for name in launch.SYSTEM_SGPRS)
    return {WAVE_ID, *range(first, first + count)}


def fixed_bytes(kernel: Kernel) -> dict[tuple[int, int], int]:
    """Return the bytes from which a kernel can read its workgroup's size, by pointer and offset.

    Every workgroup is taken to have the stated size, the last of a grid too.
    """
    metadata, halves = kernel.code.unit.metadata.get(kernel.name), dict[tuple[int, int], int]()
    arguments = launch.user_sgpr(kernel.descriptor, launch.ARGUMENT_POINTER)
    packet = launch.user_sgpr(kernel.descriptor, launch.DISPATCH_POINTER)
    if packet is not None:
        halves[packet, launch.RESERVED_IN_DISPATCH_PACKET] = 0
    for number, (axis, size) in enumerate(zip("xyz", kernel.workgroup_size or (), strict=False)):
        if packet is not None:
            halves[packet, launch.SIZE_IN_DISPATCH_PACKET + 2 * number] = size
        for argument in (metadata and metadata.arguments) or ():
            is_size = argument.kind in [kind + axis for kind in launch.SIZE_ARGUMENTS]
            if is_size and arguments is not None:
                halves[arguments, argument.offset] = size
    return {
        (pointer, offset + n): size >> 8 * n & 255
        for (pointer, offset), size in halves.items()
        for n in (0, 1)
    }


def workgroup_id_registers(kernel: Kernel) -> dict[int, str]:
    """Return the registers that hold a workgroup's ids, each with its axes."""
    if kernel.code.subtarget.name in launch.IDS_IN_TTMPS:
        return {TTMP0 + 9: "x", TTMP0 + 7: "yz"}
    fields = launch.DEFAULTS | kernel.descriptor
    axes = (name[-1] for name in launch.WORKGROUP_IDS if fields.get(name))
    return dict(enumerate(axes, launch.user_sgprs(fields))) if kernel.descriptor else {}
