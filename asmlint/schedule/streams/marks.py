"""The comments that mark streams and locks."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from asmlint.schedule.errors import ScheduleError
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.settings import LOCKS, MARKS
from asmlint.syntax.source import Remark, Source

EXCLUSIVE = ("branch", "scc")  # these stop all other streams


class Lock(NamedTuple):
    """The lines between a `lock` and its `unlock`."""

    kind: str
    first: int
    last: int | None  # None if its stream ends first


@dataclass(eq=False)
class Stream:
    """Instructions that keep their order. They reach from `line` to the next stream's."""

    name: str
    line: int
    after: set[int] = field(default_factory=set)  # the streams that must have ended first
    no_alias: bool = False
    locks: list[Lock] = field(default_factory=list)


@dataclass
class Group:
    """Streams that are merged with each other."""

    streams: list[Stream]
    end: int = 0  # the line of `end-streams`


class Marks:
    """All the marks of a file."""

    def __init__(self, source: Source) -> None:
        self.groups: list[Group] = []
        self.loose_locks: list[Lock] = []  # those in no stream
        self.keys: dict[int, str] = {}  # the first mark of each line that has one
        self._open: Group | None = None
        self._held: list[Lock] = []
        for remark in source.remarks:
            if words := _marks_in(source, remark):
                self.keys[remark.line] = words[0][0]
                for key, value in words:
                    self._read(key, value, remark.line)
        if self._open:
            line = self._open.streams[0].line
            message = f"the streams that start on line {line} have no `; asmlint: end-streams`"
            raise ScheduleError(message, line)
        self._end_stream(len(source.lines))

    def _read(self, key: str, value: str, line: int) -> None:
        if key == "lock":
            self._lock(value.lower(), line)
        elif key == "unlock":
            self._unlock(value.lower(), line)
        elif key == "stream":
            self._start_stream(value, line)
        elif self._open is None:
            raise ScheduleError(f"`{key}` on line {line} comes after no `stream=`", line)
        elif key == "end-streams":
            self._end_stream(line)
            self._open.end, self._open = line, None
        elif (stream := self._open.streams[-1]).line != line:
            raise ScheduleError(f"`{key}` on line {line} belongs in a `stream=` comment", line)
        elif key == "no-alias":
            stream.no_alias = True
        else:
            earlier = {one.name: number for number, one in enumerate(self._open.streams[:-1])}
            for name in value.split(","):
                if name not in earlier:
                    raise ScheduleError(f"no stream `{name}` comes before line {line}", line)
                stream.after |= {earlier[name], *self._open.streams[earlier[name]].after}

    def _start_stream(self, name: str, line: int) -> None:
        self._end_stream(line)
        if self._open is None:
            self._open = Group([])
            self.groups.append(self._open)
        for other in self._open.streams:
            if other.name == name:
                message = f"lines {other.line} and {line} both start a stream `{name}`"
                raise ScheduleError(message, other.line, line)
        self._open.streams.append(Stream(name, line))

    @property
    def _locks(self) -> list[Lock]:
        return self._open.streams[-1].locks if self._open else self.loose_locks

    def _end_stream(self, line: int) -> None:
        for kind, first, _ in self._held:
            if kind in EXCLUSIVE or not self._open:
                message = f"the {kind} lock of line {first} is still held on line {line}"
                raise ScheduleError(f"{message}; add `; asmlint: unlock`", first, line)
        self._locks.extend(self._held)
        self._held = []

    def _lock(self, kind: str, line: int) -> None:
        if self._held and LOCKS.index(kind) < LOCKS.index((top := self._held[-1]).kind):
            raise ScheduleError(
                f"line {line} takes the {kind} lock inside the {top.kind} lock of line "
                f"{top.first}; take them in the order {', '.join(LOCKS)}",
                top.first,
                line,
            )
        self._held.append(Lock(kind, line, None))

    def _unlock(self, kind: str, line: int) -> None:
        if not self._held:
            raise ScheduleError(f"line {line} unlocks, but no lock is held", line)
        top = self._held.pop()
        if kind not in ("", top.kind):
            message = f"line {line} unlocks {kind}, but line {top.first} took {top.kind} last"
            raise ScheduleError(message, top.first, line)
        self._locks.append(top._replace(last=line))


def _marks_in(source: Source, remark: Remark) -> list[tuple[str, str]]:
    pairs = [(key.lower(), value) for key, _, value in (w.partition("=") for w in remark.words)]
    marks = [pair for pair in pairs if pair[0] in MARKS]
    if marks and (marks != pairs or strip_comment(source.code[remark.line - 1]).strip()):
        message = f"the mark on line {remark.line} needs a line and a comment of its own"
        raise ScheduleError(message, remark.line)
    return marks


def spent(line: str) -> str:
    """Turn a mark into a plain comment, since it does not describe the merged code."""
    return re.sub("asmlint:", "merged:", line, count=1, flags=re.IGNORECASE)
