"""Merge a file's marked streams, taking in those that a caller adds on the way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from random import Random

from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.pieces import PieceTable
from asmlint.schedule.planning import Planner
from asmlint.schedule.policies import POLICIES
from asmlint.schedule.ready_list import ReadyList
from asmlint.schedule.rewriting import Rewrite
from asmlint.schedule.streams.marks import Group
from asmlint.syntax.settings import STREAM_NAME
from asmlint.syntax.source import NEWLINE, Source

# From the name of a stream that has just ended, to the names and texts of streams to add.
AddStreams = Callable[[str], Mapping[str, str] | None]


class Merger:
    """One run of a policy. Added streams go into the text, and the turns so far are replayed."""

    def __init__(self, policy: str, seed: int, add_streams: AddStreams | None) -> None:
        self._policy, self._random, self._add_streams = POLICIES[policy], Random(seed), add_streams
        self._turns: dict[int, list[int]] = defaultdict(list)  # by group

    def merge(self, layout: PieceTable, planner: Planner) -> list[Rewrite] | str:
        """Return the merged groups; or the text with a stream added, to go on with."""
        rewrites = []
        for number, group in enumerate(layout.marks.groups):
            if (planned := planner.streams(group)) is None:
                continue
            pieces, ready_list = planned
            for lane in self._turns[number]:
                if lane not in ready_list.ready():
                    line = ready_list.head(lane).piece.line
                    message = f"line {line} is already placed, and an added stream must precede it"
                    raise ScheduleError(message, line, group.streams[-1].line)
                ready_list.take(lane)
            while ready := ready_list.ready():
                ready_list.take(lane := self._policy(ready_list, ready, self._random))
                self._turns[number].append(lane)
                asks = self._add_streams if ready_list.is_done(lane) else None
                if asks and (added := asks(group.streams[lane].name)):
                    return _with_streams(layout.source, group, ready_list, added)
            rewrites.append(planner.rewrite(pieces, ready_list))
        return rewrites


def _with_streams(
    source: Source, group: Group, ready_list: ReadyList, added: Mapping[str, str]
) -> str:
    ended = ",".join(one.name for lane, one in enumerate(group.streams) if ready_list.is_done(lane))
    lines = []
    for name, text in added.items():
        if not STREAM_NAME.fullmatch(name):
            raise ValueError(f"invalid stream name {name!r}; use letters, digits, `_`, `.` and `-`")
        lines += [f"; asmlint: stream={name} after={ended}", *NEWLINE.split(text.rstrip())]
    at = [found.end() for found in NEWLINE.finditer(source.text)][group.end - 2]
    return source.text[:at] + "".join(line + source.newline for line in lines) + source.text[at:]
