"""A matrix instruction was copied, and one of its registers was not changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from asmlint.analysis.dataflow.results import dead_results
from asmlint.isa.registers import members, spell
from asmlint.program.definitions import Definitions, definitions_of, first_cell
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "dataflow/repeated-fragment",
    "A loop multiplies a fragment twice, where another was meant",
    "A matrix instruction was copied, and one register was not changed. One accumulator gets the "
    "same fragment in two steps, while another fragment is never read or no other is repeated. Or "
    "two accumulators get the very same product, while the loop's other products all differ. An "
    "LDS read that was copied with its offset unchanged has the same effect.",
    """
      loop: global_load_dwordx4 v[4:7], v1, s[4:5]
      v_add_u32 v1, 1024, v1
      s_waitcnt vmcnt(0)
      v_mfma_f32_16x16x16_f16 a[0:3], v[8:9], v[4:5], a[0:3]
    - v_mfma_f32_16x16x16_f16 a[0:3], v[10:11], v[4:5], a[0:3]
    + v_mfma_f32_16x16x16_f16 a[0:3], v[10:11], v[6:7], a[0:3]
      s_sub_u32 s8, s8, 1
      s_cbranch_scc0 loop
    """,
    when_to_ignore="If it is meant, as when a value is split in two for more precision.",
)

_ENOUGH_STEPS = 4
_MAY_CHANGE_LDS = "whole_barrier|barrier_wait, ds !load"


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains = definitions_of(kernel)
    if found := list(_beside_dead_loads(context, kernel, chains)):
        yield from found
        return
    for earlier, later, fragment in _lone_repeats(chains):
        message = (
            f"{context.mnemonic(later)} multiplies {spell(fragment)} into this accumulator again, "
            "as the loop does with no other fragment"
        )
        yield Fault(later, fragment, message, related=[(earlier, "the first time")])
    for earlier, later in _equal_reads(chains):
        message = (
            f"{context.mnemonic(later)} reads the same bytes as {context.naming(earlier)}, "
            "and both go into one sum"
        )
        yield Fault(later, 0, message, related=[(earlier, "the first time")])
    for earlier, later in _equal_products(chains):
        message = (
            f"{context.mnemonic(later)} works out the same product as {context.naming(earlier)}"
        )
        yield Fault(later, 0, message, related=[(earlier, "the first time")])


def _equal_reads(chains: Definitions) -> Iterator[tuple[int, int]]:
    """Yield two LDS reads of a loop that differ only in where they put one sum's factors."""
    changes, last = chains.where(_MAY_CHANGE_LDS), dict[object, int]()
    for index in chains.where("ds load") if chains.where("multiplies_matrices") else ():
        op, block = chains.ops[index], chains.blocks_at(index)[0]
        others = [one for name, one in op.operands.items() if name != "vdst"]
        key = block, op.desc, *others, *op.modifiers.items()
        earlier, last[key] = last.get(key), index
        if earlier is None or not block.loops or op.writes == chains.ops[earlier].writes:
            continue
        if not chains.are_kept(op.reads, earlier, index):
            continue
        may_differ = any(earlier < at < index for at in changes)
        if not may_differ and _sums_fed(chains, earlier) & _sums_fed(chains, index):
            yield earlier, index


def _sums_fed(chains: Definitions, load: int) -> set[tuple[str, int]]:
    """Return the accumulators that a load is a factor of, each with the side that it is on."""
    cell = next(members(chains.ops[load].writes))
    users = (chains.ops[at] for at in chains.fate(load, cell).uses)
    return {
        (side, op.registers("vdst"))
        for op in users
        for side in ("src0", "src1")
        if "multiplies_matrices" in op.desc.tags
        and op.registers("src2") == op.registers("vdst")
        and op.registers(side) >> cell & 1
    }


def _equal_products(chains: Definitions) -> Iterator[tuple[int, int]]:
    """Yield the one pair of a block in a loop that multiplies the same values, if just one does."""
    first: dict[Block, dict[object, int]] = defaultdict(dict)
    pairs: dict[Block, list[tuple[int, int]]] = defaultdict(list)
    for index in chains.where("multiplies_matrices"):
        op, block = chains.ops[index], chains.blocks_at(index)[0]
        if block.loops:
            others = [one for name, one in op.operands.items() if name not in ("vdst", "src2")]
            key = *others, *op.modifiers.items()
            earlier, first[block][key] = first[block].get(key), index
            if earlier and chains.are_kept(op.reads & ~op.registers("src2"), earlier, index):
                pairs[block].append((earlier, index))
    return (own[0] for block, own in pairs.items() if len(own) == 1 and len(first[block]) > 2)


def _beside_dead_loads(context: Context, kernel: Kernel, chains: Definitions) -> Iterator[Fault]:
    loads = dead_results(kernel).items() if kernel.ops_where("multiplies_matrices") else ()
    repeats_in = cache(lambda loop: list(_repeats(chains, loop)))
    for load, dead in (pair for pair in loads if "load" in chains.ops[pair[0]].desc.tags):
        loops = chains.blocks_at(load)[0].loops
        repeats = repeats_in(loops[-1]) if loops else ()
        fitting = (one for one in repeats if dead.bit_count() % one[2].bit_count() == 0)
        if repeat := next(fitting, None):
            earlier, later, fragment = repeat
            message = (
                f"{context.mnemonic(later)} multiplies {spell(fragment)} into this accumulator "
                f"again, while {spell(dead)}, which {context.naming(load)} loads, is never used"
            )
            related = (earlier, "the first time"), (load, f"this loads {spell(dead)}")
            yield Fault(later, fragment, message, related=related)


def _lone_repeats(chains: Definitions) -> Iterator[tuple[int, int, int]]:
    """Yield a loop's repeat if it is the only one, among enough steps to make it stand out."""
    places = (chains.blocks_at(at)[0] for at in chains.where("multiplies_matrices"))
    for loop, steps in Counter(block.loops[-1] for block in places if block.loops).items():
        if steps >= _ENOUGH_STEPS and len(repeats := list(_repeats(chains, loop))) == 1:
            yield repeats[0]


def _repeats(chains: Definitions, loop: Block) -> Iterator[tuple[int, int, int]]:
    """Yield two steps of one sum in a loop that take one fragment, with its registers."""
    seen: dict[object, int] = {}
    for index in chains.where("multiplies_matrices"):
        op, block = chains.ops[index], chains.blocks_at(index)[0]
        if block.loops[-1:] != (loop,) or (sum_ := first_cell(op, "vdst")) is None:
            continue
        for fragment in map(op.registers, ("src0", "src1")):
            if fragment:
                key = block, sum_, fragment, chains.reaching(index, next(members(fragment)))
                accumulates = first_cell(op, "src2") == sum_
                if (earlier := seen.setdefault(key, index)) != index and accumulates:
                    yield earlier, index, fragment
