"""Move one wave through instructions, in any order, and say what each takes.

An instruction stalls until nothing holds it up, and the last thing to do so gets the blame. The
waves on the other SIMDs are taken to do the same at the same time, so each access to the LDS or to
memory counts once for each of them.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from asmlint.analysis.timing import cycles as cause
from asmlint.analysis.timing.costs import Cost, cost_of
from asmlint.analysis.timing.cycles import Cycles
from asmlint.analysis.timing.lds_costs import LdsCost, lds_cost, uses_lds, waves_of
from asmlint.analysis.timing.lds_queues import LdsQueues, Times, after, until_at_most
from asmlint.analysis.timing.memory_costs import MemoryCost, memory_costs
from asmlint.analysis.waitcnt.scoreboard import Scoreboard
from asmlint.isa.counters import Counter
from asmlint.isa.timing import TIMINGS, Unit
from asmlint.isa.timing.rows import FETCH_BYTES
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour

NO_INDEX = -1


class Scenario(NamedTuple):
    """What the text does not say. By default, one workgroup has its compute unit to itself."""

    memory_latency: int | None = None
    waves_per_simd: int | None = None


class _Holder(NamedTuple):
    """What has a unit."""

    until: int
    wave: int
    cause: int  # of a stall of that wave


@dataclass(slots=True)
class Simd:
    """What the waves of one SIMD share."""

    queues: LdsQueues
    units: list[_Holder] = field(default_factory=lambda: [_Holder(0, 0, cause.DELAY)] * len(Unit))
    memory: Times = ()  # when the memory unit is done with each instruction that it has


@dataclass(slots=True)
class WaveState:
    """A wave's clock, with what it has in flight."""

    simd: Simd
    number: int = 0  # among the waves of the SIMD
    clock: int = 0
    fetched: int = 0  # when the next instruction can have come
    address: int = 0  # of that
    next_line: int = 0  # when one that crosses into another line of the fetch can have
    # Each delay that is running: its end, its row's bit, and the registers that link it.
    delays: tuple[tuple[int, int, int], ...] = ()
    # An operation is known by when it ends, when it was issued, and the cause of a wait for it.
    counters: Scoreboard[tuple[int, int, int]] = field(default_factory=lambda: Scoreboard({}))

    def copy(self) -> WaveState:
        """Return a wave, with a SIMD of its own, that goes on separately from here."""
        simd = Simd(self.simd.queues.copy(), self.simd.units.copy(), self.simd.memory)
        own = self.number, self.clock, self.fetched, self.address, self.next_line, self.delays
        return WaveState(simd, *own, self.counters.copy())

    def outlook(self) -> Hashable:
        """Return all that bears on what follows, apart from the clock."""
        queues, clock = self.simd.queues, self.clock
        every = [queues.commands, queues.data, queues.waits, self.simd.memory, (self.next_line,)]
        every += ((one.until,) for one in self.simd.units)
        every += (tuple(sorted(key[0] for key in own)) for own in self.counters.issued.values())
        delays = tuple((end - clock, *rest) for end, *rest in self.delays if end > clock)
        return delays, *(tuple(time - clock for time in after(times, clock)) for times in every)


class WaveSimulator:
    """Knows the costs of one kernel's instructions. Its target must have timing figures."""

    def __init__(
        self, kernel: Kernel, lds: LdsBehaviour | None, scenario: Scenario | None = None
    ) -> None:
        """Without `lds`, every LDS access is aligned and has no bank conflict."""
        self._code, subtarget, scenario = kernel.code, kernel.code.subtarget, scenario or Scenario()
        self.timing = timing = TIMINGS[subtarget.name]
        self.workgroup_waves = -(-waves_of(kernel) // timing.simds)  # on one SIMD
        self.waves_per_simd = max(scenario.waves_per_simd or 0, self.workgroup_waves)
        is_alone = self.waves_per_simd == self.workgroup_waves
        self._simds = min(waves_of(kernel), timing.simds) if is_alone else timing.simds
        self._memory_users = -(-self._simds * timing.memory.simds // timing.simds)
        self._barrier = timing.barrier + timing.barrier_skew * (waves_of(kernel) > 1)
        given = scenario.memory_latency
        self.memory_latency = timing.memory.latency if given is None else given
        ops, accesses = kernel.code.ops, lds.accesses if lds else {}
        self.lds: dict[int, LdsCost] = {
            index: lds_cost(ops[index], accesses.get(index, ()), subtarget, timing.lds, self._simds)
            for index in kernel.indices
            if uses_lds(ops[index])
        }
        self.memory: dict[int, MemoryCost] = memory_costs(kernel)
        self._costs: dict[Op, Cost] = {}

    def start(self) -> WaveState:
        """Return a wave with nothing in flight."""
        return WaveState(Simd(LdsQueues(self.timing, self._simds)))

    def enter(self, block: Block, before: Block | None, state: WaveState) -> None:
        """Bring a wave from the end of one block to the start of another."""
        state.address = self._code.addresses[block.start]
        jumps = before is not None and block in before.jumps and block is not before.fallthrough
        state.fetched = state.clock + self.timing.taken_branch * jumps

    def cost(self, op: Op) -> Cost:
        """Return what the tables say of an instruction."""
        found = self._costs.get(op)
        if found is None:
            found = self._costs[op] = cost_of(op, self.timing, self._code.subtarget.wave_size)
        return found

    def uses(self, index: int) -> list[tuple[Unit, int]]:
        """Return the units that work on an instruction from its issue on, and for how long."""
        found = [one for one in self.cost(self._code.ops[index]).holds[:1] if one[0] < Unit.LDS]
        if lds := self.lds.get(index):
            sharers = LdsQueues(self.timing, self._simds).multiplier
            found.append((Unit.LDS, lds.request.data_cycles * sharers))
        if index in self.memory:
            found.append((Unit.MEMORY, self._memory_cycles(index)))
        return found

    def step(self, index: int, state: WaveState) -> Cycles:
        """Let one of the kernel's instructions issue, and return its time."""
        return self.issue(self._code.ops[index], state, index)

    def issue(self, op: Op, state: WaveState, index: int = NO_INDEX) -> Cycles:
        """Do the same for any instruction. Only one that accesses memory needs an index."""
        cost, spent = self._costs.get(op) or self.cost(op), [0] * len(Cycles._fields)
        stall, why = self.stall(cost, index, state)
        spent[why] = stall
        state.clock += stall
        self.commit(cost, index, state, spent)
        return tuple.__new__(Cycles, spent)

    def stall(self, cost: Cost, index: int, state: WaveState) -> tuple[int, int]:
        """Return how long an instruction is held up, and by what. It may be asked again then."""
        clock, op = state.clock, cost.op
        until, why = state.fetched, cause.DELAY
        if state.next_line > until and state.address % FETCH_BYTES + op.size > FETCH_BYTES:
            until = state.next_line
        if consumes := cost.consumes:
            for end, bit, registers in state.delays:
                if end > until and bit & consumes and registers & cost.reads:
                    until = end
        for unit, _ in cost.holds:
            end, wave, own = state.simd.units[unit]
            if end >= until:
                until, why = end, own if wave == state.number else cause.SHARED
        if (op.waits and op.form) or cost.events or index in self.lds:
            end, own = self._queued(cost, index, state)
            if end >= until:
                until, why = end, own
        return (until - clock, why) if until > clock else (0, why)

    def _ended(self, counts: Mapping[Counter, int], state: WaveState) -> tuple[int, int]:
        """Carry out a wait. Return the first issue slot in which all that it ends has ended."""
        ended = [key for _, keys in state.counters.retire(counts) for key in keys]
        end, _, why = max(ended, default=(0, 0, cause.DELAY))
        return end - (end - state.clock) % self.timing.issue_cycles, why

    def _queued(self, cost: Cost, index: int, state: WaveState) -> tuple[int, int]:
        """Return when a wait is over, or when there is room for an access."""
        if cost.op.waits:
            return self._ended(cost.op.waits, state)
        clock, simd, issued = state.clock, state.simd, state.counters.issued
        full = (one.counter for one in cost.events if len(issued[one]) >= one.counter.maximum)
        room = {counter: counter.maximum - 1 for counter in full}  # that stalls like a wait
        until, why = self._ended(room, state) if room else (0, cause.DELAY)
        if lds := self.lds.get(index):
            simd.queues.go_to(clock := max(clock, simd.units[Unit.LDS].until))
            is_dma = index in self.memory
            stall = simd.queues.command_stall() if is_dma else simd.queues.predict(lds.request)[0]
            until, why = max((until, why), (clock + stall, cause.LDS))
        if index in self.memory:
            slots = self.timing.memory.slots // self._memory_users
            stall = until_at_most(slots - 1, simd.memory, clock)
            until, why = max((until, why), (clock + stall, cause.MEMORY))
        return until - (until - clock) % self.timing.issue_cycles, why

    def commit(self, cost: Cost, index: int, state: WaveState, spent: list[int]) -> None:
        """Issue an instruction that nothing holds up, and add its time to some causes."""
        start, issue, simd = state.clock, cost.issue, state.simd
        if cost.events or index in self.lds:
            issue = self._send(cost, index, state)
        if cost.holds and cost.holds[0][0] < Unit.LDS:
            why = cause.MATRIX if cost.holds[0][0] is Unit.MATRIX else cause.DELAY
            for unit, cycles in cost.holds:
                if cycles:
                    simd.units[unit] = tuple.__new__(_Holder, (start + cycles, state.number, why))
        spent[cause.NOPS if cost.is_nop else cause.ISSUE] += issue
        end = start + issue
        if cost.is_barrier:
            spent[cause.BARRIER] += self._barrier
            end += self._barrier
        if cost.produces:
            running = [one for one in state.delays if one[0] > end]
            running += [(start + cycles, bit, linked) for bit, cycles, linked in cost.produces]
            state.delays = tuple(running)
        state.clock = state.fetched = end
        if state.address % FETCH_BYTES + cost.op.size > FETCH_BYTES:
            state.next_line = start + self.timing.straddling_fetch
        state.address += cost.op.size

    def _send(self, cost: Cost, index: int, state: WaveState) -> int:
        """Put an access in its queues and on its counters, and return its issue cycles."""
        simd, timing, issue = state.simd, self.timing, cost.issue
        done, why = state.clock + issue + timing.memory.scalar_latency, cause.MEMORY
        if lds := self.lds.get(index):
            # DMA takes its turn at the banks, but its data and its counter are those of memory.
            own = index not in self.memory
            sending = issue + own * simd.queues.predict(lds.request).extra
            if own:  # the SIMD that shares the way to the LDS sends while this one goes on
                issue = sending // simd.queues.multiplier
                simd.units[Unit.LDS] = _Holder(state.clock + sending, state.number, cause.LDS)
            simd.queues.go_to(state.clock + sending)
            done, why = simd.queues.enqueue(lds.request, has_data_slots=own), cause.LDS
        if index in self.memory:
            sent = cost.op.registers("vdata") & cost.op.reads
            issue = max(issue, sent.bit_count() * timing.lds.dword_cycles)
            simd.units[Unit.MEMORY] = _Holder(state.clock + issue, state.number, cause.MEMORY)
            waiting = after(simd.memory, state.clock)
            served = (waiting[-1] if waiting else state.clock) + self._memory_cycles(index)
            simd.memory, done, why = (*waiting, served), served + self.memory_latency, cause.MEMORY
        state.counters.issue((done, state.clock, why), cost.events)
        return issue

    def _memory_cycles(self, index: int) -> int:
        """Return the unit's time for all its SIMDs. Only so much can be on its way at once."""
        cost, figures = self.memory[index], self.timing.memory
        cycles, brought = cost.cycles, cost.lines * figures.line_bytes
        if figures.bytes_in_flight:
            cycles = max(cycles, brought * self.memory_latency // figures.bytes_in_flight)
        return cycles * self._memory_users
