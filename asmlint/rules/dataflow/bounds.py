"""A size among the arguments is taken for the last index, or gives too many trips."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from asmlint.analysis.dataflow.arguments import bare_argument, loaded_words, uses_past_copies
from asmlint.analysis.dataflow.loops import Loop, loops_of
from asmlint.analysis.dataflow.pointers import Pointers, Word, pointers_of
from asmlint.isa.registers import EXEC, VECTOR, members
from asmlint.isa.semantics.matrix import shape_of
from asmlint.program.arguments import argument_name
from asmlint.program.definitions import Definitions, first_cell
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

_WITH_ARGUMENTS = """
      s_endpgm
      .amdhsa_kernel k
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 16
      .amdhsa_next_free_vgpr 16
      .amdhsa_accum_offset 12
      .end_amdhsa_kernel
    """
OFF_BY_ONE = Rule(
    "dataflow/off-by-one",
    "A size is taken for the last index",
    "A guard keeps the lanes whose index is at most an argument, or a row is clamped to it. "
    "Elsewhere the kernel takes that argument for a size: it scales it, takes 1 from it, or keeps "
    "an index strictly below it. So one row or column past the end is let through. Compiled "
    "kernels are not checked.",
    """
      k: s_load_dwordx4 s[4:7], s[0:1], 0
      s_waitcnt lgkmcnt(0)
      s_mul_i32 s8, s6, s2
    - v_cmp_ge_u32 vcc, s6, v0
    + v_cmp_gt_u32 vcc, s6, v0
      s_and_b64 exec, exec, vcc
      v_add_u32 v1, s8, v0
      global_store_byte v1, v0, s[4:5]"""
    + _WITH_ARGUMENTS,
    when_to_ignore="If the array has one more element than its size says, as offsets of rows do.",
)
TRIP_COUNT = Rule(
    "dataflow/trip-count",
    "A loop's trip count is for a shallower tile than it multiplies",
    "The count is an argument shifted right, and each trip adds more steps of K to one accumulator "
    "than the shift divides by. The shift is usually left over from a smaller tile, and the loop "
    "runs past the end of K.",
    """
      k: s_load_dwordx4 s[4:7], s[0:1], 0
      v_lshlrev_b32 v1, 3, v0
      s_waitcnt lgkmcnt(0)
    - s_lshr_b32 s8, s6, 3
    + s_lshr_b32 s8, s6, 4
      v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, 0
      loop: global_load_dwordx2 v[2:3], v1, s[4:5]
      v_add_u32 v1, 512, v1
      s_waitcnt vmcnt(0)
      s_nop 7
      v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[2:3], a[0:3]
      s_sub_u32 s8, s8, 1
      s_cmp_lg_u32 s8, 0
      s_cbranch_scc1 loop"""
    + _WITH_ARGUMENTS,
    when_to_ignore="If the argument counts packs of several elements.",
)


@checks_each_kernel(OFF_BY_ONE)
def check_indices(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers = pointers_of(kernel)
    chains = pointers.chains
    for index in () if is_compiled(kernel) else chains.where("at_most|at_least|minimum"):
        op = chains.ops[index]
        is_clamp = "minimum" in op.desc.tags
        bound, other = ("src1", "src0") if "at_most" in op.desc.tags else ("src0", "src1")
        size = bare_argument(pointers, index, bound)
        if not (size and op.registers(other) & VECTOR):
            continue
        has_effect = _is_row_number(chains, index) if is_clamp else _is_guard(chains, index)
        if has_effect and (evidence := _use_as_size(pointers, size)) is not None:
            name = argument_name(kernel, size.offset)
            message = (
                f"{context.mnemonic(index)} lets an index be equal to {name}, "
                f"but {context.naming(evidence)} takes that for a size"
            )
            yield Fault(index, op.registers(bound), message, related=[(evidence, "a size here")])


def _is_guard(chains: Definitions, compare: int) -> bool:
    """Say whether the lanes that pass a compare are those that stay on."""
    uses = chains.fate(compare, next(members(chains.ops[compare].writes))).uses
    ops = (chains.ops[at] for at in (compare, *uses))
    return any(op.writes & EXEC and "keeps_lanes" in op.desc.tags for op in ops)


def _is_row_number(chains: Definitions, clamp: int) -> bool:
    """Say whether a clamped value is multiplied by a stride."""
    result = chains.ops[clamp].writes
    uses = (chains.ops[at] for at in chains.fate(clamp, next(members(result))).uses)
    products = (op for op in uses if "low_product" in op.desc.tags)
    return any(op.registers("src0 src1") & result for op in products)


def _use_as_size(pointers: Pointers, argument: Word) -> int | None:
    loads = (one[:2] for one in loaded_words(pointers) if one[2] == argument.offset)
    for use, cell in (use for load in loads for use in uses_past_copies(pointers.chains, *load)):
        op = pointers.chains.ops[use]
        tags, is_first = op.desc.tags, op.registers("src0") >> cell & 1
        less_one = "subtracts" in tags and is_first and op.operands.get("src1") == 1
        if less_one or "scales" in tags or ("above" if is_first else "below") in tags:
            return use
    return None


@checks_each_kernel(TRIP_COUNT)
def check_trips(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers = pointers_of(kernel)
    if is_compiled(kernel) or not kernel.ops_where("multiplies_matrices"):
        return
    for loop in loops_of(pointers.chains):
        for shift, size, amount in _counts(pointers, loop):
            if (depth := _depth(loop)) > 1 << amount:
                name = argument_name(kernel, size.offset)
                message = (
                    f"{context.mnemonic(shift)} gives the loop a trip for every {1 << amount} of "
                    f"{name}, but each trip multiplies {depth} steps of K"
                )
                yield Fault(shift, 0, message, related=[(loop.head.start, "the loop starts here")])


def _counts(pointers: Pointers, loop: Loop) -> Iterator[tuple[int, Word, int]]:
    """Yield each shift of an argument that starts a counter which goes down by one a trip."""
    chains = pointers.chains
    for step in (at for at in chains.where("salu subtracts") if at in loop):
        cell = first_cell(chains.ops[step], "sdst")
        if cell is None or loop.step_of(cell) != -1:
            continue
        for start in filter(chains.is_plain, chains.reaching(step, cell) - {step}):
            op = chains.ops[start]
            size = bare_argument(pointers, start, "src0") if "divides" in op.desc.tags else None
            if size and isinstance(amount := op.operands.get("src1"), int) and 0 < amount < 32:
                yield start, size, amount


def _depth(loop: Loop) -> int:
    """Return the most steps of K that one block is sure to add to a sum that outlives the trip."""
    chains = loop.chains
    factors: dict[tuple[object, int, int], list[set[object]]] = defaultdict(lambda: [set(), set()])
    for index in (at for at in chains.where("multiplies_matrices") if at in loop):
        op, block = chains.ops[index], chains.blocks_at(index)[0]
        total = op.registers("vdst")
        shape = shape_of(op.desc.opcode, chains.kernel.code.subtarget, total.bit_count())
        if not shape or shape.a.bits < 16:  # sizes of narrower types may well count bytes or packs
            continue
        inside = (at for at in chains.writers(next(members(total))) if at in loop)
        if all(chains.ops[at].registers("src2") == total for at in inside):
            # A fragment that is used again, for more precision, is no further step.
            for seen, name in zip(
                factors[block, total, shape.depth], ("src0", "src1"), strict=True
            ):
                cell = first_cell(op, name) or 0
                seen.add((cell, chains.reaching(index, cell)))
    return max((depth * min(map(len, seen)) for (*_, depth), seen in factors.items()), default=0)
