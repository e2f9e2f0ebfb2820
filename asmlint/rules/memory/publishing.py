"""The side of a hand-over between workgroups that stores data, and then sets a flag."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.dataflow.flags import polls_in
from asmlint.analysis.dataflow.pointers import Pointers, Word, pointers_of
from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import WaitEvent, wait_instructions
from asmlint.isa.memory.model import MemoryModel, lacking, memory_model
from asmlint.isa.registers import members
from asmlint.isa.semantics.memory import is_coherent
from asmlint.program.dataflow import solve
from asmlint.program.definitions import first_cell
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "memory/missing-release",
    "A flag is set before the data that it announces is sure to be visible",
    "Stores to different addresses can land in any order. The memory model asks for a wait until "
    "the data's stores have ended. gfx942, gfx950 and gfx1250 also need a write-back before that "
    "wait, unless the data is stored with device scope. A flag is a store or atomic to a buffer "
    "that the kernel polls, one that follows a write-back, or in code that no compiler made a "
    "store of a constant with device scope. In compiled code, or where some data is stored "
    "with device scope, another buffer that a polling kernel never reads is taken for its output, "
    "which no flag announces.",
    """
      global_store_dword v1, v3, s[4:5]
      v_mov_b32 v2, 0
      v_mov_b32 v4, 1
    + buffer_wbl2 sc1
    + s_waitcnt vmcnt(0)
      global_store_dword v2, v4, s[6:7] sc1
    """,
    when_to_ignore="If no workgroup reads the earlier stores before the kernel ends.",
)
_STORES = "store smem|global|flat|mubuf !lds_dma|cache_control"
_LOADS = "load smem|global|flat|mubuf"
_FARTHEST = 12  # instructions from an atomic to the branch on its result


class _Unpublished(NamedTuple):
    """The latest stores that others may not see yet."""

    cached: int | None = None  # one that no write-back has followed
    in_flight: tuple[int, int] | None = None  # one that no wait has ended, with its age

    @property
    def latest(self) -> int | None:
        """The one to name."""
        return self.in_flight[0] if self.cached is None and self.in_flight else self.cached


def _joined(one: _Unpublished, other: _Unpublished) -> _Unpublished:
    flights = sorted(filter(None, (one.in_flight, other.in_flight)), key=lambda pair: pair[::-1])
    cached = [at for at in (one.cached, other.cached) if at is not None]
    return _Unpublished(max(cached, default=None), flights[0] if flights else None)


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, model = pointers_of(kernel), memory_model(kernel.code.subtarget.name)
    ops, stores = kernel.code.ops, pointers.chains.where(_STORES)
    if not (flags := _flags(kernel, pointers, model, stores)):
        return
    data = {at for at in stores if at not in flags and "smem" not in ops[at].desc.tags}
    data -= _outputs(kernel, pointers, data)
    if is_compiled(kernel):  # clearing some flags and setting others is how a library sets up
        flag_buffers = {word for flag in flags for word in pointers.of_access(flag)}
        data -= {at for at in data if _clears(pointers, at, flag_buffers)}
    if not data:
        return
    from asmlint.analysis.values.routes import may_follow

    event = ops[min(data)].desc.wait_events[0]
    event = next(
        (one for at in data if not ops[at].writes for one in ops[at].desc.wait_events), event
    )
    for flag, left in _unpublished(kernel, model, event, data, flags).items():
        possible = set(data)
        while (store := left.latest) is not None and not may_follow(kernel, store, flag):
            possible.remove(store)
            left = _unpublished(kernel, model, event, possible, flags)[flag]
        if store is not None:
            steps = (
                *model.write_back * (left.cached is not None),
                *wait_instructions({event.counter: 0}),
            )
            message = (
                f"{context.mnemonic(flag)} sets a flag, but what {context.naming(store)} wrote may "
                f"not be visible yet; {context.target.name} needs `{'; '.join(steps)}` first"
            )
            yield Fault(flag, 0, message, related=[(store, "the data")], above=steps)


def _outputs(kernel: Kernel, pointers: Pointers, stores: set[int]) -> set[int]:
    """Return those that the workgroups which poll are not to read."""
    chains = pointers.chains
    marked = [at for at in stores if is_coherent(chains.ops[at].modifiers)]
    if not ((marked or is_compiled(kernel)) and any(polls_in(chains))):
        return set()  # the reader is another kernel, which may want any of them
    loads = (at for at in chains.where(_LOADS) if _returns(chains.ops[at]))
    shared = {word for at in (*marked, *loads) for word in pointers.of_access(at)}
    buffers = {at: pointers.of_access(at) for at in stores}
    return {at for at, words in buffers.items() if words and shared.isdisjoint(words)}


def _number_stored(pointers: Pointers, store: int) -> int | None:
    """Return the first word of a store's data, if that is a constant."""
    cell = first_cell(pointers.chains.ops[store], "vdata sdata sdst")
    return None if cell is None else pointers.constants.before(store, cell)


def _clears(pointers: Pointers, store: int, buffers: set[Word]) -> bool:
    is_zero = _number_stored(pointers, store) == 0
    return is_zero and not buffers.isdisjoint(pointers.of_access(store))


def _returns(op: Op) -> bool:
    return "atomic" not in op.desc.tags or bool(op.writes)


def _flags(kernel: Kernel, pointers: Pointers, model: MemoryModel, stores: list[int]) -> set[int]:
    chains = pointers.chains
    polled: set[Word] = {w for poll in polls_in(chains) for w in pointers.of_access(poll.load)}
    write_backs = chains.where("writes_back")
    by_hand = not is_compiled(kernel)
    found = set()
    for index in stores:
        op = chains.ops[index]
        is_scoped = is_coherent(op.modifiers) or "atomic" in op.desc.tags
        if op.registers("vdata sdata sdst").bit_count() > 2 or not (is_scoped or polled):
            continue
        number = _number_stored(pointers, index)
        if polled.intersection(pointers.of_access(index)):
            clears = "counts_down" in op.desc.tags if "atomic" in op.desc.tags else number == 0
            is_flag = not clears  # for the next time
        elif not (is_scoped and by_hand and number):
            is_flag = False
        elif "atomic" in op.desc.tags:
            start = chains.blocks_at(index)[0].start
            is_flag = any(start <= at < index for at in write_backs) or _elects(pointers, index)
        else:
            is_flag = "smem" in op.desc.tags or not lacking(model.through, op.modifiers)
        found.update([index] * is_flag)
    return found


def _elects(pointers: Pointers, atomic: int) -> bool:
    """Say whether a counter's result is tested for one value, to find the last workgroup."""
    chains, work = pointers.chains, [atomic]
    for index in work:  # Grows as copies of the result are met.
        for cell in members(chains.ops[index].writes):
            for use in chains.fate(index, cell).uses:
                if "tests_equality" in chains.ops[use].desc.tags:
                    return True
                work += [use] * ("copies" in chains.ops[use].desc.tags and len(work) < _FARTHEST)
    return False


def _unpublished(
    kernel: Kernel, model: MemoryModel, event: WaitEvent, data: set[int], flags: set[int]
) -> dict[int, _Unpublished]:
    """Return what each flag leaves unpublished. It is then taken to have been repaired."""
    found: dict[Block, dict[int, _Unpublished]] = {}
    scope = tuple(word for line in model.write_back for word in line.split()[1:])

    def is_cached(op: Op) -> bool:
        return "atomic" not in op.desc.tags and bool(lacking(model.through, op.modifiers))

    def transfer(block: Block, state: _Unpublished) -> _Unpublished:
        cached, found[block] = state.cached, {}
        board = Scoreboard[int]({event: dict([state.in_flight] if state.in_flight else [])})

        def now() -> _Unpublished:
            ages = ((store, board.age(event, store)) for store in board.issued[event])
            return _Unpublished(cached, min(ages, key=lambda pair: pair[::-1], default=None))

        for index, op in enumerate(kernel.code.ops[block.start : block.stop], block.start):
            if index in flags:
                found[block][index], cached, board = now(), None, Scoreboard[int]({})
            board.retire(op.waits or {})
            writes_back = "writes_back" in op.desc.tags and not lacking(scope, op.modifiers)
            if (store := index if index in data else cached if writes_back else None) is not None:
                board.issue(store, [event] * (event in op.desc.wait_events))
            else:
                board.overtake([event] * (event in op.desc.wait_events))
            cached = index if index in data and is_cached(op) else None if writes_back else cached
        return now()

    solve(kernel.blocks, _Unpublished(), transfer, _joined)
    return {flag: state for own in found.values() for flag, state in own.items()}
