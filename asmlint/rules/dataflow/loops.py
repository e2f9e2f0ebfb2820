"""Loops in which something that should change does not."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.loops import Loop, loops_of
from asmlint.analysis.dataflow.results import takes_as_factor
from asmlint.analysis.dataflow.stores import width_of
from asmlint.isa.registers import EXEC, SCC_INDEX, members, spell
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.program.definitions import LAUNCH, definitions_of, first_cell
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

ENDLESS = Rule(
    "dataflow/endless-loop",
    "A loop's condition cannot change, or is the wrong way round",
    "Nothing that the loop's exits test differs from one trip to the next, so it ends on its first "
    "trip or never. The step of the counter is missing, goes to another register, or is undone by "
    "setting the counter inside the loop. A loop that goes on only while its counter equals one "
    "value is reported too: it ends by its second trip.",
    """
      s_mov_b32 s4, 8
      loop:
    + s_sub_u32 s4, s4, 1
      s_cmp_lg_u32 s4, 0
      s_cbranch_scc1 loop
    """,
    when_to_ignore="If the wave is meant to spin until a debugger or a trap handler stops it.",
)
STUCK = Rule(
    "dataflow/stuck-address",
    "A loop multiplies data that its last trip loaded too",
    "A loop of matrix instructions loads one of their factors from global memory, and changes no "
    "part of the address. The step of a pointer is missing, or goes to another pointer twice. Or "
    "the step is smaller than the bytes that neighbouring lanes load together, as when it counts "
    "elements.",
    """
      loop: global_load_dwordx2 v[2:3], v1, s[4:5]
    + v_add_u32 v1, 512, v1
      s_waitcnt vmcnt(0)
      v_mfma_f32_16x16x4_f32 a[0:3], v2, v3, a[0:3]
      s_sub_u32 s8, s8, 1
      s_cbranch_scc0 loop
    """,
    when_to_ignore="If the same tile is meant for every trip, or trips are meant to overlap.",
)
_ADDRESS = "vaddr saddr srsrc soffset"


@checks_each_kernel(ENDLESS)
def check_conditions(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    for loop in loops_of(chains):
        tests = [block.stop - 1 for block in loop.exits]
        if not tests or not all("conditional" in chains.ops[at].desc.tags for at in tests):
            continue
        flags = ((at, cell) for at in tests for cell in members(chains.ops[at].reads))
        if not kernel.descriptor and all(chains.reaching(*one) == {LAUNCH} for one in flags):
            continue  # an excerpt, which leaves out how the loop ends
        if not (inputs := loop.inputs(tests)).is_invariant:
            yield from _wrong_way_round(context, loop)
            continue
        ops = [chains.ops[at] for at in (*tests, *inputs.steps)]
        if any(op.reads & EXEC and "salu" in op.desc.tags for op in ops):
            continue  # compilers branch on EXEC for a jump that is always or never taken
        read = 0
        for op in ops[len(tests) :] or ops:
            read |= op.reads & ~EXEC
        what = f"{spell(read)} the same" if read else "its test the same"
        message = f"this loop ends on its first trip or never: every trip finds {what}"
        yield Fault(
            tests[-1], 0, message, related=[(at, "this never differs") for at in inputs.steps[:1]]
        )


def _wrong_way_round(context: Context, loop: Loop) -> Iterator[Fault]:
    chains, (block, *others) = loop.chains, loop.exits
    test = block.stop - 1
    flag, jumps_if_set = BRANCHES.get(chains.ops[test].desc.opcode, ("", True))
    compare = chains.only(test, SCC_INDEX) if flag == "scc" and not others else None
    if compare is None or "tests_equality" not in (tags := chains.ops[compare].desc.tags):
        return
    stays_if_set = jumps_if_set == any(loop.head in after.loops for after in block.jumps)
    steps = [loop.step_of(cell) for cell in members(chains.ops[compare].reads)]
    counts = None not in steps and sum(map(bool, steps)) == 1
    if counts and stays_if_set == ("tests_equal" in tags):
        message = (
            f"this loop goes on only while {context.naming(compare)} finds its counter equal, "
            "so it ends by its second trip; is the branch the wrong way round?"
        )
        yield Fault(test, 0, message, related=[(compare, "the counter is tested here")])


@checks_each_kernel(STUCK)
def check_addresses(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    heads = {
        block.loops[-1]
        for at in chains.where("multiplies_matrices")
        for block in chains.blocks_at(at)
        if block.loops
    }
    loads = chains.where("load !atomic global|mubuf|flat") if heads else []
    if kernel.descriptor.get("private_segment_fixed_size"):  # what was spilled stays in one place
        spills = {op.registers("srsrc") for op in kernel.ops_where("mubuf store")}
        loads = [at for at in loads if chains.ops[at].registers("srsrc") not in spills]
    stepped: dict[int, int] = {}
    for loop in (loop for loop in loops_of(chains) if loop.head in heads):
        if any(block.loops[-1] is not loop.head for block in loop.blocks):
            continue  # each trip of an outer loop may well start from the same address
        own = (at for at in loads if chains.blocks_at(at)[0].loops[-1:] == (loop.head,))
        firsts = {
            _base(chains.ops[at]): at for at in reversed(list(own)) if _feeds_a_factor(loop, at)
        }
        for base, index in firsts.items():
            address = chains.ops[index].registers(_ADDRESS)
            if loop.inputs([index], address).is_invariant:
                message = (
                    f"{context.mnemonic(index)} reads the same address on every trip: "
                    f"the loop does not advance {spell(address)}"
                )
                yield Fault(index, base, message)
            elif step := _short_step(loop, index):
                stepped[index] = step
    yield from _overlapping_trips(context, kernel, stepped)


def _base(op: Op) -> int:
    return op.registers("saddr srsrc") or op.registers("vaddr")


def _short_step(loop: Loop, load: int) -> int | None:
    """Return the constant by which a trip moves a load on, if its lanes could span more."""
    op = loop.chains.ops[load]
    cells = (first_cell(op, name) for name in _ADDRESS.split())
    steps = [loop.step_of(cell) for cell in cells if cell is not None]
    step = None if None in steps else sum(one or 0 for one in steps)
    most = width_of(op) * loop.chains.kernel.code.subtarget.wave_size
    return step if step and 0 < step < most else None


def _overlapping_trips(context: Context, kernel: Kernel, steps: dict[int, int]) -> Iterator[Fault]:
    if not (steps and kernel.descriptor):
        return
    from asmlint.analysis.values.lane_addresses import lane_addresses

    ops = kernel.code.ops
    found = lane_addresses(kernel, {at: first_cell(ops[at], "vaddr") or 0 for at in steps})
    for index, cases in found.items():
        step, width = steps[index], width_of(ops[index])
        groups = ({at for at, _ in group} for case in cases for group in case.groups)
        if any(abs(one + step - other) < width for own in groups for one in own for other in own):
            message = (
                f"each trip moves {context.mnemonic(index)} on by {step} bytes, "
                "but its lanes load more than that in a row, so trips overlap"
            )
            yield Fault(index, _base(ops[index]), message)


def _feeds_a_factor(loop: Loop, load: int) -> bool:
    """Say whether a load's result goes straight to a matrix instruction, or to LDS."""
    chains, op = loop.chains, loop.chains.ops[load]
    if "lds_dma" in op.desc.tags:
        return True
    cell = next(members(op.writes), 0)
    uses = (chains.ops[at] for at in chains.fate(load, cell).uses if at in loop)
    return any(takes_as_factor(use, 1 << cell) for use in uses)
