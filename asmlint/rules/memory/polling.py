"""The side of a hand-over between workgroups that waits for a flag, and then reads the data."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.flags import Poll, polls_in
from asmlint.analysis.dataflow.pointers import Pointers, pointers_of
from asmlint.isa.memory.model import MemoryModel, lacking, memory_model
from asmlint.isa.registers import members
from asmlint.isa.selectors import matches
from asmlint.program.definitions import Definitions
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op, address_of
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

CACHED_POLL = Rule(
    "memory/cached-poll",
    "A loop polls a flag with a load that may hit its own cache for ever",
    "The first caches are not coherent between compute units. A load without the target's bits for "
    "device scope keeps finding the value that it brought in, so the loop never sees another "
    "workgroup's store. On gfx942 and gfx950 that bit is sc1; sc0 is only workgroup scope.",
    """
    - poll: global_load_dword v3, v2, s[8:9]
    + poll: global_load_dword v3, v2, s[8:9] sc1
      s_waitcnt vmcnt(0)
      v_cmp_eq_u32 vcc, 0, v3
      s_cbranch_vccnz poll
    """,
    when_to_ignore="If a wave of the same workgroup sets the flag.",
)
MISSING_ACQUIRE = Rule(
    "memory/missing-acquire",
    "Data that a flag announces is read with no invalidate",
    "Once the flag is seen, the data may still be in this compute unit's cache as it was before. "
    "The memory model asks for an invalidate between the two, unless the load has device scope "
    "itself. The first load after the poll is checked; if the kernel sets the flag too, the first "
    "from a buffer that it stores to. One that starts a loop of compare-and-swap may be stale.",
    """
      poll: global_load_dword v3, v2, s[8:9] sc1
      s_waitcnt vmcnt(0)
      v_cmp_eq_u32 vcc, 0, v3
      s_cbranch_vccnz poll
    + buffer_inv sc1
      global_load_dword v4, v1, s[4:5]
    """,
    when_to_ignore="If no other workgroup writes what this loads, or no wave of this compute unit "
    "or XCD can have read its cache lines earlier in the launch.",
)
_STORES = "store smem|global|flat|mubuf !lds_dma"
_DATA_LOAD = "load !atomic global|flat|mubuf"


def _invalidates(op: Op, model: MemoryModel, scalar: bool = False) -> bool:
    if "invalidates" not in op.desc.tags or scalar != ("smem" in op.desc.tags):
        return False
    wanted = tuple(model.invalidate[0].split()[1:])
    return scalar or not lacking(wanted, op.modifiers)


@checks_each_kernel(CACHED_POLL)
def check_polls(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains, model = pointers_of(kernel).chains, memory_model(kernel.code.subtarget.name)
    for load, loop in polls_in(chains):
        op = chains.ops[load]
        scalar = "smem" in op.desc.tags
        missing = " ".join(lacking(model.load(scalar), op.modifiers))
        fresh = any(_invalidates(chains.ops[at], model, scalar) for at in loop.indices())
        if missing and not fresh and "atomic" not in op.desc.tags:
            message = (
                f"this loop waits for a value that {context.mnemonic(load)} may read from its own "
                f"cache for ever; on {context.target.name} it needs `{missing}`"
            )
            text = None if "scope" in op.modifiers else f"{op.statement.text} {missing}"
            yield Fault(load, 0, message, replacement=text)


@checks_each_kernel(MISSING_ACQUIRE)
def check_loads(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, model = pointers_of(kernel), memory_model(kernel.code.subtarget.name)
    for poll in polls_in(pointers.chains):
        op = pointers.chains.ops[poll.load]
        if "atomic" not in op.desc.tags and lacking(
            model.load("smem" in op.desc.tags), op.modifiers
        ):
            continue  # it is no poll of another workgroup's flag, or has its own finding
        from asmlint.analysis.values.routes import may_follow

        for load in _first_loads(pointers, poll, model):
            is_cached = lacking(model.vector_load, pointers.chains.ops[load].modifiers)
            if is_cached and may_follow(kernel, poll.load, load):
                message = (
                    f"{context.mnemonic(load)} may read stale data from its cache after the poll "
                    f"by {context.naming(poll.load)}; {context.target.name} needs "
                    f"`{'; '.join(model.invalidate)}` between them"
                )
                related = [(poll.load, "the flag is read here")]
                yield Fault(load, 0, message, related=related, above=model.invalidate)
                break


def _first_loads(pointers: Pointers, poll: Poll, model: MemoryModel) -> Iterator[int]:
    """Yield the first load on each path from a poll, if that comes before any invalidate."""
    chains = pointers.chains
    if any(_invalidates(chains.ops[at], model) for at in poll.loop.indices() if at > poll.load):
        return
    flags = set(pointers.of_access(poll.load))
    stored = {word for at in chains.where(_STORES) for word in pointers.of_access(at)}
    # A kernel that sets the flag too has stored whatever that announces.
    announced = stored - flags if stored & flags else None
    work = [after for block in poll.loop.exits for after in block.successors]
    seen = set(poll.loop.blocks)
    for block in (block for block in work if block not in seen):
        seen.add(block)
        for index in range(block.start, block.stop):
            op = chains.ops[index]
            if _invalidates(op, model) or index in chains.opaque:
                break
            if matches(_DATA_LOAD, op.desc.tags):
                own = set(pointers.of_access(index))
                is_flag = own & flags and not lacking(model.vector_load, op.modifiers)
                is_data = not is_flag and (announced is None or own & announced)
                if is_data and not _is_first_guess(pointers.chains, index):
                    yield index
                    break
        else:
            work += block.successors


def _is_first_guess(chains: Definitions, load: int) -> bool:
    """Say whether a load starts a loop of compare-and-swap, which tries again if it was stale."""
    op = chains.ops[load]
    uses = {use for cell in members(op.writes) for use in chains.fate(load, cell).uses}
    return any(
        "compares_and_swaps" in chains.ops[use].desc.tags
        and address_of(chains.ops[use]) == address_of(op)
        and all(block.loops for block in chains.blocks_at(use))
        for use in uses
    )
