"""Numbers that are known for every thread of a workgroup.

A *thread* is one lane of one wave. Threads are numbered wave by wave, and a set of them is an
integer with one bit for each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import count, repeat
from operator import or_
from typing import TypeAlias

from asmlint.isa.semantics.integers import Function

# How a value may differ between threads. One that has neither flag is *uniform*.
BY_WAVE, BY_LANE = 1, 2
BY_THREAD = BY_WAVE | BY_LANE

Row: TypeAlias = "int | tuple[int, ...]"  # one wave's numbers: the same in each lane, or a list

# The kernels of a library do much the same with their work-item ids.
_ROWS_REMEMBERED, _SHARED_ROWS = 4096, 40_000
_shared: dict[tuple[int, int], Threads] = {}
_DIGITS = bytes.maketrans(b"\0\1", b"01")
_FROM_DIGITS = bytes.maketrans(b"01", b"\0\1")


@dataclass(eq=False, slots=True)
class Vector:
    """Numbers that are not the same in all threads. Equal vectors are one object."""

    rows: tuple[Row, ...]
    varies: int
    _bounds: tuple[int, int, int] | None = None

    @property
    def bounds(self) -> tuple[int, int, int]:
        """The least number, the greatest, and the bits that any of them has."""
        if self._bounds is None:
            rows = ((row,) if isinstance(row, int) else row for row in set(self.rows))
            numbers: set[int] = set().union(*rows)
            self._bounds = min(numbers), max(numbers), reduce(or_, numbers)
        return self._bounds


Known: TypeAlias = "int | Vector"


class Threads:
    """The threads of one workgroup, and arithmetic on their numbers."""

    def __init__(self, wave_size: int, waves: int) -> None:
        self.wave_size, self.waves = wave_size, waves
        self.one_wave = (1 << wave_size) - 1
        self.all = (1 << wave_size * waves) - 1
        self.first_lanes = self.all // self.one_wave  # a set of lanes times this is in every wave
        self._vectors: dict[tuple[Row, ...], Known] = {}
        self._results: dict[tuple[Function, Sequence[Known]], Known] = {}
        self._by_wave: dict[int, tuple[int, ...]] = {}
        self._waves_in: dict[int, tuple[int, ...]] = {}
        self._of_waves: dict[tuple[int, ...], int] = {}
        self._indicators: dict[int, Known] = {}
        self.lane = self.vector([tuple(range(wave_size))] * waves)
        self.wave = self.vector(range(waves))

    @property
    def size(self) -> int:
        """About how many rows it holds on to."""
        return self.waves * (len(self._vectors) + len(self._results) + len(self._by_wave))

    def vector(self, rows: Iterable[Row]) -> Known:
        """Return the simplest value that has these rows."""
        key = tuple(rows)
        found = self._vectors.get(key)
        if found is None:
            size = self.wave_size
            plain = tuple([r if isinstance(r, int) or r.count(r[0]) < size else r[0] for r in key])
            varies = BY_WAVE * (plain.count(plain[0]) < len(plain))
            varies |= BY_LANE * (tuple in map(type, plain))
            made = Vector(plain, varies) if varies or not isinstance(plain[0], int) else plain[0]
            found = self._vectors[key] = self._vectors.setdefault(plain, made)
        return found

    def rows(self, known: Known) -> tuple[Row, ...]:
        """Return each wave's numbers."""
        return (known,) * self.waves if isinstance(known, int) else known.rows

    def lanes(self, known: Known, wave: int) -> tuple[int, ...]:
        """Return the number in each lane of a wave."""
        row = known if isinstance(known, int) else known.rows[wave]
        return (row,) * self.wave_size if isinstance(row, int) else row

    def at(self, known: Known, thread: int) -> int:
        """Return one thread's number."""
        row = known if isinstance(known, int) else known.rows[thread // self.wave_size]
        return row if isinstance(row, int) else row[thread % self.wave_size]

    def apply(self, function: Function, *arguments: Known) -> Known:
        """Apply a function of numbers in each thread."""
        if Vector not in map(type, arguments):
            return function(*arguments)
        found = self._results.get((function, arguments))
        if found is None:
            by_wave = list(zip(*map(self.rows, arguments), strict=True))
            done = {rows: _on_rows(function, rows) for rows in set(by_wave)}
            found = self._results[function, arguments] = self.vector(map(done.__getitem__, by_wave))
        return found

    def moved(self, known: Known, sources: Known) -> Known:
        """Give each lane the number of another lane of its wave."""
        size, rows = self.wave_size, list[Row]()
        for row, source in zip(self.rows(known), self.rows(sources), strict=True):
            if isinstance(row, int):
                rows.append(row)
            elif isinstance(source, int):
                rows.append(row[source % size])
            else:
                rows.append(tuple([row[lane % size] for lane in source]))
        return self.vector(rows)

    def where(self, known: Known) -> int:
        """Return the threads whose number is not 0."""
        if isinstance(known, int):
            return self.all if known else 0
        found = 0
        for row in reversed(known.rows):
            found <<= self.wave_size
            if not isinstance(row, int):
                found |= int(bytes(map(bool, row)).translate(_DIGITS)[::-1], 2)
            elif row:
                found |= self.one_wave
        return found

    def indicator(self, threads: int) -> Known:
        """Return 1 for the threads of a set, and 0 for the others."""
        found = self._indicators.get(threads)
        if found is None:
            digits = f"{threads:0{self.wave_size * self.waves}b}"[::-1].encode()
            bits, size = digits.translate(_FROM_DIGITS), self.wave_size
            rows = (tuple(bits[first : first + size]) for first in range(0, len(bits), size))
            found = self._indicators[threads] = self.vector(rows)
        return found

    def by_wave(self, threads: int) -> tuple[int, ...]:
        """Return the lanes that a set has in each wave."""
        found = self._by_wave.get(threads)
        if found is None:
            firsts = range(0, self.wave_size * self.waves, self.wave_size)
            found = self._by_wave[threads] = tuple([threads >> n & self.one_wave for n in firsts])
        return found

    def joined(self, lanes: Iterable[int]) -> int:
        """Return the set that has these lanes in each wave."""
        return sum(own << self.wave_size * wave for wave, own in enumerate(lanes))

    def waves_in(self, threads: int) -> tuple[int, ...]:
        """Return the waves that have a thread in a set."""
        found = self._waves_in.get(threads)
        if found is None:
            found = tuple(wave for wave, lanes in enumerate(self.by_wave(threads)) if lanes)
            self._waves_in[threads] = found
        return found

    def of_waves(self, waves: Iterable[int]) -> int:
        """Return all the threads of some waves."""
        found = self._of_waves.get(key := tuple(waves))
        if found is None:
            found = self._of_waves[key] = sum(self.one_wave << self.wave_size * n for n in key)
        return found

    def variation(self, threads: int) -> int:
        """Say how being in a set differs between threads."""
        varies = BY_WAVE * ((threads & self.one_wave) * self.first_lanes != threads)
        return varies | BY_LANE * ((threads & self.first_lanes) * self.one_wave != threads)

    def classes(self, *numbers: Known) -> Known:
        """Number the threads so that two are equal just if they agree in all of some values."""
        vectors = [one for one in numbers if isinstance(one, Vector)]
        seen: dict[tuple[int, ...], int] = defaultdict(count().__next__)
        rows = []
        for wave in range(self.waves) if vectors else ():
            keys = zip(*(self.lanes(one, wave) for one in vectors), strict=True)
            rows.append(tuple(map(seen.__getitem__, keys)))
        return self.vector(rows) if rows else 0


def shared_threads(wave_size: int, waves: int) -> Threads:
    """Return threads that other kernels may have used, and left results in."""
    found = _shared.get((wave_size, waves))
    if found is None or found.size > _SHARED_ROWS:
        found = _shared[wave_size, waves] = Threads(wave_size, waves)
    return found


@lru_cache(_ROWS_REMEMBERED)
def _on_rows(function: Function, rows: tuple[Row, ...]) -> Row:
    if tuple not in map(type, rows):
        return function(*rows)
    return tuple(map(function, *[repeat(row) if isinstance(row, int) else row for row in rows]))
