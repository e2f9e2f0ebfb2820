"""What each instruction takes wherever it stands: its rows of the timing tables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from asmlint.isa.counters import WaitEvent
from asmlint.isa.registers import SCALAR, SCC
from asmlint.isa.selectors import matches
from asmlint.isa.timing.rows import WHOLE, Basis, Link, Rate, Timing, Unit
from asmlint.program.decoding.rare_tags import all_tags
from asmlint.program.ops import Op

_ANY_REGISTER = -1
_VECTOR_UNITS = (Unit.VALU, Unit.TRANSCENDENTAL, Unit.MATRIX)


@dataclass(eq=False, slots=True)
class Cost:
    """One instruction text on one target."""

    op: Op
    name: str  # of its class
    issue: int
    holds: tuple[tuple[Unit, int], ...]  # see `Rate`
    is_modelled: bool
    # The delays that it starts: each one's bit, the cycles from its own start, and the registers
    # of which a consumer must read one.
    produces: tuple[tuple[int, int, int], ...] = ()
    consumes: int = 0  # a bit for each delay that can hold it up
    reads: int = 0  # never 0, so that it meets a delay that needs no link
    events: tuple[WaitEvent, ...] = ()  # those of its counters that a wait takes time for
    is_nop: bool = False
    is_barrier: bool = False


@cache
def _rows(timing: Timing, tags: frozenset[str]) -> tuple[Rate | None, list[int], int]:
    """Return an instruction's rate, the delays that it can start, and those that it can meet."""
    rate = next((one for one in timing.rates if matches(one.selector, tags)), None)
    delays = list(enumerate(timing.delays))
    produced = [number for number, one in delays if matches(one.producer, tags)]
    return rate, produced, sum(1 << n for n, one in delays if matches(one.consumer, tags))


def cost_of(op: Op, timing: Timing, wave_size: int) -> Cost:
    """Look an instruction up."""
    tags = all_tags(op) if op.dependencies else op.desc.tags
    rate, produced, consumes = _rows(timing, tags)
    if op.form is None or rate is None:  # what a bad line seems to be would only distort the rest
        return Cost(op, "other", timing.issue_cycles, (), is_modelled=False)
    halves = wave_size // timing.lanes if "valu" in tags else 1
    whole = op.desc.passes * timing.pass_cycles
    holds = tuple(
        (unit, whole if cycles == WHOLE else cycles * halves) for unit, cycles in rate.holds.items()
    )
    is_nop = "nop" in tags
    issue = rate.issue * (op.wait_states if is_nop else halves)
    work = holds[0][1] if holds and holds[0][0] in _VECTOR_UNITS else issue
    linked = {
        Link.NOTHING: _ANY_REGISTER,
        Link.SCALAR_RESULT: _ANY_REGISTER if op.writes & SCALAR & ~SCC else 0,
        Link.RESULT: op.writes,
    }
    each = ((1 << number, timing.delays[number]) for number in produced)
    return Cost(
        op,
        "nop" if is_nop else rate.name,
        issue,
        holds,
        rate.basis is not Basis.UNKNOWN,
        tuple((bit, work + one.cycles, linked[one.link]) for bit, one in each if linked[one.link]),
        consumes,
        op.reads or 1 << SCALAR.bit_length(),
        tuple(event for event in op.desc.wait_events if not event.holds_sources),
        is_nop,
        matches("whole_barrier|barrier_wait", tags),
    )
