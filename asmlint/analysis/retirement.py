"""What each wait ends and what it leaves in flight, in the code as it is written."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from asmlint.analysis.counters import Counters
from asmlint.analysis.tracker import Tracker
from asmlint.isa.counters import Queue
from asmlint.program.kernels import Program

Operation = tuple[int, Queue]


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
        counters = Counters(kernel, as_written=True)
        for index, state in (pair for block in kernel.blocks for pair in counters.at_waits(block)):
            tracker, own = Tracker(ops, state), found[index]
            tracker.wait(ops[index].waits or {})
            for queue, ages in state.queues.items():
                for at, age in ages.items():
                    if at in tracker.joined[queue]:
                        own.left[at, queue] = min(age, own.left.get((at, queue), age))
                        own.ended.pop((at, queue), None)
                    elif (at, queue) not in own.left:
                        own.ended[at, queue] = age
    return dict(found)
