"""Run a kernel's LDS accesses for every input, with no more precision than it needs."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from asmlint.analysis.lds.accesses import shapes_in
from asmlint.analysis.lds.barriers import roles_in
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.races.gathering import Intervals
from asmlint.analysis.lds.races.timetables import Timetables
from asmlint.analysis.lds.races.visits import Visit, Visits, lds_question
from asmlint.analysis.lds.touches import Touch
from asmlint.analysis.lds.unwritten import unwritten_reads
from asmlint.analysis.values.domain.conditions import Condition
from asmlint.analysis.values.domain.terms import Origin, TermKind, split
from asmlint.analysis.values.exploration import PRECISIONS, Exploration
from asmlint.analysis.values.solver.searching import Goal
from asmlint.isa.lds import Use
from asmlint.isa.registers import members
from asmlint.program.kernels import Kernel

_MOST_SEARCHES = 3  # for inputs that lead to one read


def lds_limit(kernel: Kernel, start: int) -> int:
    """Return the size of the LDS that an access from some address on must stay within."""
    metadata = kernel.code.unit.metadata.get(kernel.name)
    declared = kernel.descriptor.get("group_segment_fixed_size", 0)
    # A compiler puts nothing above the declared size but the LDS that is given at launch.
    is_dynamic = metadata and (metadata.dynamic_lds or (metadata.compiled and start >= declared))
    return declared if declared and not is_dynamic else kernel.code.subtarget.lds_bytes


class FixedPoints:
    """The fixed points of one kernel, each more precise than the last."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, ops, shapes = kernel, kernel.code.ops, shapes_in(kernel)
        aperture = any("shared_base" in op.statement.text for op in kernel.distinct_ops)
        self.latest = self._blank = LdsBehaviour(
            kernel.indices_of(shapes),
            any(shape.use is not Use.READ for shape in shapes.values()),
            [index for index in kernel.indices if "flat" in ops[index].desc.tags]
            if aperture
            else [],
        )
        self.is_run = kernel.launched and bool(shapes or roles_in(kernel))
        self.with_data = frozenset[int]()  # the writes whose data is followed
        self.unfollowed_data = frozenset[int]()  # those for which that took too long
        self._level = -1

    @cached_property
    def timetables(self) -> Timetables:
        """What each run does to the counters."""
        return Timetables(self.kernel)

    @cached_property
    def visits(self) -> Visits:
        """What makes the touches, with the exploration that they belong to."""
        exploration = Exploration(self.kernel, lds_question(self.kernel, self.with_data))
        return Visits(exploration, self.timetables, self.with_data)

    @cached_property
    def behaviour(self) -> LdsBehaviour:
        """The first that has lost no address to a loop, or else the last."""
        while self.refine() and self._blames_loop():
            pass
        return self.latest

    def _blames_loop(self) -> bool:
        touches = (touch for found in self.latest.touches.values() for touch in found)
        lost = (touch for touch in touches if not touch.bounded and not touch.origins & Origin.DATA)
        return self.latest.cut_short or any(_is_from_loop(touch) for touch in lost)

    def follow_data(self, indices: frozenset[int]) -> None:
        """Start again, and follow the data that some writes store, if the budget allows."""
        level, latest, visits = self._level, self.latest, self.visits
        self.with_data, self._level, self.latest = indices, level - 1, self._blank
        del self.visits
        if self.refine(anyway=True) and self.latest.complete:
            visits.exploration.close()
        else:  # all else is still proved
            self.close()
            self.with_data, self.unfollowed_data = frozenset(), indices
            self._level, self.latest, self.visits = level, latest, visits

    def close(self) -> None:
        """Free what it took to make the fixed points so far."""
        self.visits.exploration.close()
        del self.visits

    def can_prune(self) -> bool:
        """Say whether the latest is of the first precision, and the second could prove more."""
        return self._level == 0 and self.visits.exploration.is_worth(PRECISIONS[1])

    def refine(self, anyway: bool = False) -> bool:
        """Run with the next precision that could prove more. Return whether that gave a result."""
        while self.is_run and self._level + 1 < len(PRECISIONS):
            self._level += 1
            exploration = self.visits.exploration
            if anyway or exploration.is_worth(PRECISIONS[self._level]):
                alone = exploration.values.threads.waves == 1 and not self.kernel.ops_where(
                    "lds_dma"
                )
                observer = Intervals(self.visits, self._blank.writes and not alone)
                complete = exploration.prove(observer, PRECISIONS[self._level])
                if complete or not self.latest.complete:
                    self.latest = self._summary(observer, complete)
                    return True
                exploration.is_the_only_path = False
        return False

    def _summary(self, observer: Intervals, complete: bool) -> LdsBehaviour:
        paths: dict[Touch, list[Condition]] = {}  # on which each is sure to happen as it is
        seen: dict[Visit, list[Condition]] = {}
        for interval in observer.found:
            for visit, guards in interval.paths.items():
                seen.setdefault(visit, []).extend(guards)
        for visit, guards in seen.items():
            for _, touch, _, lanes in visit.placed:
                as_it_is = touch.is_exact and not (lanes.atom or touch.site.shape.tile)
                paths.setdefault(touch, []).extend(guards if as_it_is else ())
        found = replace(self._blank, accesses={}, touches={}, unresolved=set(), from_data=set())
        found.intervals, found.unfollowed = observer.found, observer.unfollowed
        found.complete, found.cut_short = complete, not complete
        found.waves = self.visits.exploration.values.threads.waves
        for touch, guards in paths.items():
            index = touch.site.at
            found.touches.setdefault(index, []).append(touch)
            if not touch.is_resolved:
                found.unresolved.add(index)
                found.from_data.update([index] * bool(touch.origins & Origin.DATA))
            elif index not in found.accesses or not _only_drifts(touch):
                self._list(found, touch, guards)
        for own in found.accesses.values():
            own[:] = dict.fromkeys(own)
        if complete and self.kernel.descriptor:
            waves = found.waves if self.kernel.workgroup_size else 1
            found.unwritten = unwritten_reads(found, waves, self._runs)
        return found

    def _runs(self, paths: list[Condition], lanes: Condition) -> bool | None:
        exploration = self.visits.exploration
        exploration.refill()
        both = exploration.values.conditions.both
        left = [when for path in paths if not exploration.is_refuted(when := both(path, lanes))]
        if not left:
            return False
        goals = (Goal(when, next(members(when.may))) for when in left[:_MOST_SEARCHES])
        return any(exploration.find_model([goal]) for goal in goals) or None

    def _list(self, found: LdsBehaviour, touch: Touch, guards: list[Condition]) -> None:
        own = [(wave, access) for wave, access in enumerate(touch.accesses) if access]
        sized = self.kernel.workgroup_size is not None
        found.accesses.setdefault(touch.site.at, []).extend(
            a for _, a in own[: None if sized else 1]
        )
        beyond = [wave for wave, access in own if access.end > lds_limit(self.kernel, access.start)]
        self.visits.exploration.refill()
        if not guards or (beyond and all(map(self.visits.exploration.is_refuted, guards))):
            return
        for _, access in own:
            access.certain = True
        if not sized:  # so many waves cannot be meant
            found.waves = min([found.waves, *filter(None, beyond)])


def _only_drifts(touch: Touch) -> bool:
    """Say whether a touch is that of an earlier trip, moved on."""
    return bool(touch.base) and all(term.kind is TermKind.TRIPS for term, _ in touch.base)


def _is_from_loop(touch: Touch) -> bool:
    """Say whether an address has an unknown that no input gives, and that only a loop made."""
    return any(term.born and not term.origins for term, _ in split(touch.address)[1])
