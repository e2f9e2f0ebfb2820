"""EXEC is narrowed and never restored before code that needs every lane."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.loops import loops_of
from asmlint.isa.registers import EXEC, EXEC_LO, members
from asmlint.isa.selectors import matches
from asmlint.program.definitions import Definitions, definitions_of, first_cell
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "dataflow/exec-not-restored",
    "EXEC is narrowed, and not restored before code that needs every lane",
    "The lanes that a mask turned off stay off, so they load and store nothing more. That is "
    "reported if such code has a matrix instruction or a barrier, is the next trip of a loop, is "
    "where s_cbranch_execz jumps to, or saves the narrowed mask as if it were whole. A matrix "
    "instruction is reported even if EXEC is restored later, if its factor is loaded under a mask "
    "that is shown to split a wave. A loop that ends when the mask is empty keeps its finished "
    "lanes off on purpose, so its later trips are not reported.",
    """
      v_cmp_gt_u32 vcc, 8, v0
      s_and_saveexec_b64 s[4:5], vcc
      global_store_dword v2, v0, s[0:1]
    + s_mov_b64 exec, s[4:5]
      v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[2:3], 0
    """,
    when_to_ignore="If the mask only ever turns whole waves off, or the lanes that it turns off "
    "have no more to do.",
)
_NEEDS_EVERY_LANE = "multiplies_matrices"
_BARRIERS = "whole_barrier|barrier_wait"
_TESTS_A_MASK = "scalar_compare|scalar_and"
_WORK = f"{_NEEDS_EVERY_LANE}, load|store global|mubuf|flat|ds"


def _narrows(op: Op) -> bool:
    tags = op.desc.tags
    return "narrows_exec" in tags or ("scalar_and" in tags and bool(op.reads & op.writes & EXEC))


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    for index in chains.places(filter(_narrows, kernel.ops_where("narrows_exec|scalar_and"))):
        if (
            found := _after_skip(chains, index)
            or _unrestored(chains, index)
            or _part_of_a_tile(kernel, chains, index)
        ):
            at, why = found
            message = (
                f"{context.mnemonic(at)} {why} the lanes that {context.naming(index)} "
                "turned off, because EXEC is not restored before it"
            )
            yield Fault(at, 0, message, related=[(index, "EXEC is narrowed here")])


def _after_skip(chains: Definitions, index: int) -> tuple[int, str] | None:
    """Return the work that a wave with no lane left jumps to."""
    skip = index + 1
    if (
        skip >= chains.blocks_at(index)[0].stop
        or "skips_if_no_lane" not in chains.ops[skip].desc.tags
    ):
        return None
    for target in chains.blocks_at(skip)[0].jumps:
        for at in range(target.start, target.stop):
            if chains.ops[at].writes & EXEC or at in chains.opaque:
                break
            if matches(_WORK, chains.ops[at].desc.tags):
                return at, "runs without"
    return None


def _unrestored(chains: Definitions, index: int) -> tuple[int, str] | None:
    ops, (uses, ends) = chains.ops, chains.fate(index, EXEC_LO)
    saved = first_cell(ops[index], "sdst") if "saves_exec" in ops[index].desc.tags else None
    if saved is not None and chains.fate(index, saved).uses:
        return None
    if any("conditional" in ops[at].desc.tags or at in chains.opaque for at in uses):
        return None  # a branch on EXEC makes this an `if` or a loop, which whole waves may leave
    work = [at for at in uses if matches(_WORK, ops[at].desc.tags)]
    if index in ends and work and not _ends_its_loop(chains, index):
        return work[0], "runs on later trips without"
    if saved is not None:
        for end in (end for end in ends if "narrows_exec" in ops[end].desc.tags and work):
            again = first_cell(ops[end], "sdst") if "saves_exec" in ops[end].desc.tags else None
            if again is not None and any(
                ops[at].writes & EXEC for at in chains.fate(end, again).uses
            ):
                return end, "saves a mask that lacks"
    elif not all(_narrows(ops[end]) for end in ends):
        return None
    if matrix := [at for at in work if matches(_NEEDS_EVERY_LANE, ops[at].desc.tags)]:
        return min(matrix, key=lambda at: (at < index, at)), "runs without"
    barriers = (at for at in chains.where(_BARRIERS) if index in chains.reaching(at, EXEC_LO))
    after = next((at for barrier in barriers for at in work if at > barrier > index), None)
    return None if after is None else (after, "runs, after a barrier, without")


def _ends_its_loop(chains: Definitions, index: int) -> bool:
    """Say whether a way out of the loop tests the mask: its lanes then finish one by one."""
    op, heads = chains.ops[index], chains.blocks_at(index)[0].loops[-1:]
    given = () if "vector_compare" in op.desc.tags else members(op.reads & ~EXEC)
    masks = {index, *(writer for cell in given for writer in chains.reaching(index, cell))}

    def writers(at: int) -> set[int]:
        cells = members(chains.ops[at].reads & ~EXEC)
        return set(filter(chains.is_plain, (w for c in cells for w in chains.reaching(at, c))))

    for loop in (loop for loop in loops_of(chains) if loop.head in heads):
        direct = {writer for block in loop.exits for writer in writers(block.stop - 1)}
        tests = (at for at in direct if matches(_TESTS_A_MASK, chains.ops[at].desc.tags))
        if any(writer in loop for writer in masks & direct.union(*map(writers, tests))):
            return True
    return False


def _part_of_a_tile(kernel: Kernel, chains: Definitions, index: int) -> tuple[int, str] | None:
    """Return a matrix instruction whose factor was loaded with only some lanes of a wave on."""
    for at in chains.fate(index, EXEC_LO).uses:
        factor = first_cell(chains.ops[at], "src0")
        if _NEEDS_EVERY_LANE not in chains.ops[at].desc.tags or factor is None:
            continue
        load = chains.only(at, factor)
        if (
            load is not None
            and "load" in chains.ops[load].desc.tags
            and chains.reaching(load, EXEC_LO) == chains.reaching(at, EXEC_LO)
        ):
            from asmlint.analysis.values.watching import splits_a_wave

            return (at, "runs without") if splits_a_wave(kernel, at) else None
    return None
