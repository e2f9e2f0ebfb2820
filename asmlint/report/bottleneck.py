"""What limits a kernel's hot loop, by how much, and what to try.

Work counts for as long as its unit is busy, and a stall for as long as it holds the wave up. The
largest is the limit, unless it is work that leaves its unit idle for much of the time: then the
largest stall is. Where the model can time a remedy, the advice gives that time.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from asmlint.analysis.lds.cures.places import lines
from asmlint.analysis.occupancy import Occupancy
from asmlint.analysis.timing.memory_costs import KNOWN
from asmlint.analysis.timing.timeline import Loop, Timeline, estimate
from asmlint.isa.timing import Unit
from asmlint.report import words
from asmlint.report.data import Bottleneck, BufferReport, SharedTrip
from asmlint.report.times import Times, indices_of, time_of, where
from asmlint.rules.wording import counted

_SATURATED = 0.8  # of a trip: a unit with a queue that is this busy is the limit, not its latency
_NEAR_PEAK = 0.9  # no order of the instructions can win much
_BUSY_MATRIX = 0.6
_WORTH_NAMING = 0.1
_WORK = {"matrix": Unit.MATRIX, "valu": Unit.VALU, "transcendental": Unit.TRANSCENDENTAL}
_QUEUED = {"lds_throughput": Unit.LDS, "memory_throughput": Unit.MEMORY}
_STALLS = ("lds", "memory", "delay", "barrier", "nops")  # as in `Cycles`
_CLASSES_NAMED = 2


def bottleneck_of(
    times: Times, buffers: Sequence[BufferReport], occupancy: Occupancy | None
) -> Bottleneck | None:
    """Return the answer for a kernel, unless it takes no time."""
    hot, loop = times.timeline.hot_loop, _subject(times.timeline)
    if loop is None or not loop.cycles:
        return None
    code, (limit, cycles), total = times.kernel.code, _limit(loop), loop.cycles
    if hot:
        function = times.names.function(hot.head)
        place = lines(code, [hot.head.start]) + (f", in {function}" if function else "")
        company = f", with {hot.waves} waves on each SIMD" if hot.waves > 1 else ""
        subject, whole = f"The hot loop ({place})", f"its {total} cycles a trip"
    else:
        company = ""
        subject, whole = "The code has no loop, and", f"the {total} cycles of all its blocks"
    advisor = _Advisor(times, loop, buffers)
    return Bottleneck(
        f"{subject} is limited by {words.LIMITS[limit]}: {cycles} of {whole} "
        f"({cycles / total:.0%}){company}; {advisor.advice(limit, cycles)}.",
        limit,
        cycles,
        total,
        round(cycles / total, 3),
        where(code, loop.head.start),
        _caveat(times, loop),
        _at_full_occupancy(times, hot, occupancy) if hot and occupancy else None,
    )


def _subject(timeline: Timeline, like: Loop | None = None) -> Loop | None:
    """Return the hot loop, or the one with the same head as another, or else all the blocks."""
    if timeline.loops:
        same = (loop for loop in timeline.loops if like and loop.head is like.head)
        return next(same, timeline.hot_loop)
    blocks = list(timeline.blocks)
    return Loop(blocks[0], blocks, blocks, list(timeline.blocks.values())) if blocks else None


def _limit(loop: Loop) -> tuple[str, int]:
    busy = {name: min(loop.busy.get(unit, 0), loop.cycles) for name, unit in _WORK.items()}
    queued = {name: min(loop.busy.get(unit, 0), loop.cycles) for name, unit in _QUEUED.items()}
    saturated = {name: n for name, n in queued.items() if n >= _SATURATED * loop.cycles}
    stalls = _stalls(loop)
    for name in saturated:  # to wait for such a unit is only the symptom
        del stalls[name.partition("_")[0]]
    candidates = busy | {"issue": loop.spent.issue} | saturated | stalls
    limit, cycles = max(candidates.items(), key=lambda pair: pair[1])
    stall = max(stalls.items(), key=lambda pair: pair[1])
    is_idle = cycles < (_BUSY_MATRIX * loop.cycles if limit == "matrix" else sum(stalls.values()))
    if limit in (*_WORK, "issue") and is_idle and stall[1] >= _WORTH_NAMING * loop.cycles:
        return stall
    return limit, cycles


def _stalls(loop: Loop) -> dict[str, int]:
    return {name: getattr(loop.spent, name) for name in _STALLS}


def _caveat(times: Times, loop: Loop) -> str:
    gaps = times.unmodelled(indices_of(loop))
    parts = [f"{label} at {counted(count, 'instruction')}" for label, count in gaps.items()]
    if any(len(block.loops) > len(loop.head.loops) for block in loop.path):
        parts.append("inner loops counted once")
    if loop.waves > 1 and _may_take_turns(times, loop):
        parts.append("the waves of a SIMD taken to run this one loop, at one priority")
    if times.kernel.workgroup_size is None and any(map(loop.busy.get, _QUEUED.values())):
        parts.append("workgroup size unknown, so no other wave uses the LDS or memory")
    return f"Not fully modelled there: {'; '.join(parts)}." if parts else ""


def _may_take_turns(times: Times, loop: Loop) -> bool:
    """Say whether a loop sets priorities or has a twin, as those of a ping-pong kernel do."""
    ops, others = times.kernel.code.ops, times.timeline.loops
    twins = (one for one in others if one.head.start != loop.head.start and one.matrix_busy)
    hinted = any("timing_hint" in ops[index].desc.tags for index in indices_of(loop))
    return hinted or any(one.matrix_busy == loop.matrix_busy for one in twins)


def _at_full_occupancy(times: Times, hot: Loop, occupancy: Occupancy) -> SharedTrip | None:
    if (waves := occupancy.resident.waves_per_simd) <= hot.waves:
        return None
    scenario = times.scenario._replace(waves_per_simd=waves)
    loop = _subject(estimate(times.kernel, times.lds, scenario), hot)
    assert loop
    each, (limit, cycles) = round(loop.cycles / waves), _limit(loop)
    gain = hot.cycles * waves / (hot.waves * loop.cycles)
    at_best = "" if times.kernel.workgroup_size else ", with the best size of workgroup,"
    sentence = (
        f"At full occupancy{at_best} the {waves} waves of a SIMD make a trip each in "
        f"{loop.cycles} cycles, which is {gain:.1f} times the throughput, "
        f"limited by {words.LIMITS[limit]} ({cycles / loop.cycles:.0%})."
    )
    return SharedTrip(waves, time_of(loop.spent), each, limit, round(loop.matrix_use, 3), sentence)


class _Advisor:
    """Says what to try, in clauses that end the first sentence."""

    def __init__(self, times: Times, loop: Loop, buffers: Sequence[BufferReport]) -> None:
        self._times, self._loop, self._buffers = times, loop, buffers
        self._indices = indices_of(loop)

    def advice(self, limit: str, cycles: int) -> str:
        if limit not in (*_WORK, "issue"):
            return self._against(limit)
        if limit == "matrix" and cycles >= _NEAR_PEAK * self._loop.cycles:
            return "only fewer or faster matrix instructions would gain much"
        stall, lost = max(_stalls(self._loop).items(), key=lambda pair: pair[1])
        fewer = self._fewer(_WORK.get(limit) if limit != "matrix" else None)
        if lost < _WORTH_NAMING * self._loop.cycles:
            spread = "spread the other work evenly between the matrix instructions"
            if limit == "matrix":
                return f"try to {spread}" + (f", or {fewer}" if fewer else "")
            return f"try {fewer or 'fewer instructions'}"
        also = f"{words.LIMITS[stall]} take {lost} cycles, so {self._against(stall)}"
        return f"try {fewer}. Besides, {also}" if fewer and limit != "matrix" else also

    def _fewer(self, unit: Unit | None) -> str:
        """Name the classes, of one unit or of any, that take most issue and could be cut."""
        work = (one for time in self._loop.times for one in time.work)
        names = {one.name for one in work if unit is None or unit in dict(one.uses)}
        names -= {"matrix", "nop"}
        ranked = [pair for pair in self._loop.issue_by_class.items() if pair[0] in names]
        if not (ranked := ranked[:_CLASSES_NAMED]):
            return ""
        classes, cycles = (words.listed(map(str, column)) for column in zip(*ranked, strict=True))
        each = " for each wave" if self._loop.waves > 1 else ""
        return f"fewer {classes} instructions, which take {cycles} cycles to issue{each}"

    def _against(self, limit: str) -> str:
        """Advise on a stall, or on a unit with a queue."""
        if limit.startswith("lds"):
            if conflicts := self._conflicts:
                return conflicts
            if limit == "lds" and self._is_at_the_queue(limit):
                return "try fewer or wider LDS accesses, or to spread them out: they fill its queue"
            if limit == "lds":
                return f"try to start LDS accesses earlier or wait for fewer{self._worst(limit)}"
            return "try to read or write less LDS, by keeping more in registers"
        if limit.startswith("memory"):
            if scattered := self._scattered():
                return scattered
            if limit == "memory" and self._is_at_the_queue(limit):
                return "try fewer or wider accesses, or to spread them out: they fill the queue"
            return self._latency() if limit == "memory" else self._traffic()
        unroll = ", or to unroll" if self._loop.head.loops else ""
        return {
            "delay": f"try to put independent work between dependent instructions{unroll}",
            "barrier": "try fewer barriers, as a second LDS buffer would allow",
            "nops": "try useful work in their place",
        }[limit] + self._worst(limit)

    def _losses(self, cause: str) -> list[tuple[int, int]]:
        """Return the cycles that each instruction loses to a cause, with its index."""
        steps = (getattr(step, cause) for time in self._loop.times for step in time.steps)
        return list(zip(steps, self._indices, strict=True))

    def _is_at_the_queue(self, cause: str) -> bool:
        """Say whether accesses themselves lose more than the waits for them do."""
        ops = self._times.kernel.code.ops
        return sum(-lost if ops[index].waits else lost for lost, index in self._losses(cause)) > 0

    def _worst(self, cause: str, remark: str = "") -> str:
        cycles, index = max(self._losses(cause), key=lambda pair: pair[0])
        return f" ({lines(self._times.kernel.code, [index])} loses {cycles}{remark})"

    @cached_property
    def _conflicts(self) -> str:
        """Advise on the layout, if a better one wins enough."""
        ideal = _subject(self._times.without_conflicts, self._loop)
        assert ideal
        if self._loop.cycles - ideal.cycles < _WORTH_NAMING * self._loop.cycles / 2:
            return ""
        own, costs = set(self._indices), self._times.timeline.lds
        outcome = f"it would take {ideal.cycles} with aligned accesses and no bank conflicts"
        if misaligned := [index for index in own if index in costs and costs[index].is_misaligned]:
            return f"try to align {lines(self._times.kernel.code, misaligned)}: {outcome}"
        outcome = f"without bank conflicts it would take {ideal.cycles}"
        for buffer in self._buffers:
            if buffer.advice and any(access.index in own for access in buffer.accesses):
                return f'try a layout from "LDS buffers": {outcome}'
        return f"try another LDS layout: {outcome}"

    def _scattered(self) -> str:
        """Advise on accesses that touch over twice the lines that they need, if that costs much."""
        memory, loop = self._times.timeline.memory, self._loop
        own = [(index, memory[index]) for index in self._indices if index in memory]
        poor = [(index, cost) for index, cost in own if cost.lines > 2 * cost.fewest_lines]
        if not poor or loop.busy[Unit.MEMORY] < loop.cycles / 2:
            return ""
        index, cost = max(poor, key=lambda pair: pair[1].lines - pair[1].fewest_lines)
        verb = "touches" if cost.basis == KNOWN else "is taken to touch"
        return (
            f"try to coalesce the lanes ({lines(self._times.kernel.code, [index])} {verb} "
            f"{cost.lines} cache lines where {cost.fewest_lines} would do)"
        )

    def _latency(self) -> str:
        latency = self._times.timeline.memory_latency
        when = "further ahead" if self._loop.head.loops else "earlier"
        return f"try to load {when}" + self._worst("memory", f", at a latency of {latency}")

    def _traffic(self) -> str:
        moved = self._times.global_bytes(self._loop)
        return f"try to move less than these {moved} bytes for each wave, or in wider accesses"
