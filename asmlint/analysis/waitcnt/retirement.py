"""What each wait ends and what it leaves in flight, in the code as it is written."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from asmlint.analysis.waitcnt.in_flight import KernelScoreboard
from asmlint.analysis.waitcnt.registers import RegisterScoreboard
from asmlint.isa.counters import WaitEvent
from asmlint.program.kernels import Program

Operation = tuple[int, WaitEvent]


@dataclass
class Retirement:
    """The operations that can be in flight at a wait, each with its fewest younger ones."""

    ended: dict[Operation, int] = field(default_factory=dict)  # on every path
    left: dict[Operation, int] = field(default_factory=dict)  # on at least one


def retirements(program: Program) -> dict[int, Retirement]:
    """Return one for each wait that some path reaches."""
    ops = program.code.ops
    found: dict[int, Retirement] = defaultdict(Retirement)
    for kernel in program.kernels:
        counters = KernelScoreboard(kernel, as_written=True)
        for index, state in (pair for block in kernel.blocks for pair in counters.at_waits(block)):
            scoreboard, own = RegisterScoreboard(ops, state), found[index]
            scoreboard.wait(ops[index].waits or {})
            for event, ages in state.events.items():
                for at, age in ages.items():
                    if at in scoreboard.issued[event]:
                        own.left[at, event] = min(age, own.left.get((at, event), age))
                        own.ended.pop((at, event), None)
                    elif (at, event) not in own.left:
                        own.ended[at, event] = age
    return dict(found)
