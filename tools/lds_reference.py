"""Races and bank conflicts by brute force: every lane of every wave is run.

Waves of 64 have the banks of gfx942, and waves of 32 those of gfx1201.

This shares no code with asmlint, which is compared with it. It reads only the plain instructions
below, one on each line, and raises an error at any other.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from math import inf

_WORD = 0xFFFFFFFF
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "v_mov_b32": lambda a: a,
    "v_add_u32": operator.add,
    "v_sub_u32": operator.sub,
    "v_add_nc_u32": operator.add,
    "v_sub_nc_u32": operator.sub,
    "v_and_b32": operator.and_,
    "v_or_b32": operator.or_,
    "v_xor_b32": operator.xor,
    "v_lshlrev_b32": lambda a, b: b << (a & 31),
    "v_lshrrev_b32": lambda a, b: b >> (a & 31),
    "v_mul_u32_u24": lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF),
    "v_lshl_add_u32": lambda a, b, c: (a << (b & 31)) + c,
    "v_bfe_u32": lambda a, b, c: a >> (b & 31) & (1 << (c & 31)) - 1,
}
_COMPARISONS = {"v_cmp_gt_u32": operator.gt, "v_cmp_le_u32": operator.le}
_DS = re.compile(r"ds_(read|write)(2?)(st64)?_[bu](\d+)")
_READ_B128_PHASES = [
    [half + start + lane for start in starts for lane in range(4)]
    for half in (0, 32)
    for starts in ((0, 20), (4, 16), (8, 28), (12, 24))
]


@dataclass
class Access:
    """One wave's execution of one LDS instruction."""

    wave: int
    line: int
    trip: int  # how often the wave had run this line before
    writes: bool
    touched: set[int]  # bytes
    ways: int
    issued: int  # barriers passed before it began
    finished: float = inf  # barriers signalled before it was waited for
    stored: bool = False  # what it read reached global memory


@dataclass
class Outcome:
    """What a kernel does."""

    races: set[tuple[int, int]]  # pairs of lines
    ways: dict[int, int]  # by line, the worst that any wave meets; only where that is over 1


def run(text: str, waves: int, size: int = 64) -> Outcome:
    """Run a kernel with so many full waves."""
    lines = re.sub(r"\b(vcc|exec)_lo", r"\1", text).splitlines()
    accesses = [access for wave in range(waves) for access in _Wave(wave, size).run(lines)]
    ways: dict[int, int] = {}
    for access in accesses:
        if access.ways > ways.get(access.line, 1):
            ways[access.line] = access.ways
    return Outcome(set(_races(accesses)), ways)


def _races(accesses: list[Access]) -> Iterator[tuple[int, int]]:
    for one, other in combinations([a for a in accesses if a.writes or a.stored], 2):
        if one.wave == other.wave or not (one.writes or other.writes):
            continue
        if one.finished < other.issued or other.finished < one.issued:
            continue
        shared = one.touched & other.touched
        if shared and one.line == other.line:
            shared -= _written_together(accesses, one, other)
        if shared:
            yield min(one.line, other.line), max(one.line, other.line)


def _written_together(accesses: list[Access], one: Access, other: Access) -> set[int]:
    """Return the bytes that both waves wrote from this line on the earlier of the two trips.

    They are taken to write the same data there. A byte that passes from one wave to the other
    between trips is a race.
    """
    key = one.line, min(one.trip, other.trip)
    ours, theirs = (
        a.touched for a in accesses if (a.line, a.trip) == key and a.wave in (one.wave, other.wave)
    )
    return ours & theirs


def _ways(addresses: dict[int, int], size: int, writes: bool, interleaved: bool) -> int:
    """Return the most distinct dwords that the lanes of one phase want from one of 32 banks."""
    group = 32 if size <= 4 else 16 if size == 8 else 8
    phases = [list(range(start, start + group)) for start in range(0, 64, group)]
    wanted = defaultdict(set)
    for phase, lanes in enumerate(
        _READ_B128_PHASES if interleaved and size > 8 and not writes else phases
    ):
        for address in (addresses[lane] for lane in lanes if lane in addresses):
            for dword in range(address // 4, (address + size + 3) // 4):
                wanted[phase, dword % 32].add(dword)
    return max(map(len, wanted.values()), default=0)


class _Wave:
    def __init__(self, number: int, size: int) -> None:
        self.number, self.size, self.barriers, self.signals = number, size, 0, 0
        self.vectors = {"v0": [size * number + lane for lane in range(size)]}
        self.scalars = {"exec": (1 << size) - 1}
        self.accesses: list[Access] = []
        self.loaded: dict[str, Access] = {}  # by destination, as it is written

    def run(self, lines: list[str]) -> list[Access]:
        line = 0
        while True:
            opcode, *operands = lines[line].replace(",", " ").split()
            line += 1
            if opcode == "s_endpgm":
                return self.accesses
            if opcode == "s_cbranch_scc1":
                line = lines.index(f"{operands[0]}:") if self.scalars["scc"] else line
            elif shape := _DS.fullmatch(opcode):
                self._access(line, shape, operands)
            elif opcode.startswith("s_"):
                self._scalar_step(opcode, operands)
            elif not opcode.endswith(":"):
                self._vector_step(opcode, operands)

    def _scalar(self, operand: str) -> int:
        return self.scalars[operand] if operand[0].isalpha() else int(operand, 0)

    def _vector(self, operand: str) -> list[int]:
        return self.vectors[operand] if operand[0] == "v" else [self._scalar(operand)] * self.size

    def _active(self) -> list[int]:
        return [lane for lane in range(self.size) if self.scalars["exec"] >> lane & 1]

    def _scalar_step(self, opcode: str, operands: list[str]) -> None:
        match opcode, *operands:
            case "s_mov_b32" | "s_mov_b64", result, source:
                self.scalars[result] = self._scalar(source)
            case "s_add_u32", result, a, b:
                self.scalars[result] = self._scalar(a) + self._scalar(b) & _WORD
            case "s_cmp_lt_u32", a, b:
                self.scalars["scc"] = self._scalar(a) < self._scalar(b)
            case "s_and_saveexec_b64" | "s_and_saveexec_b32", saved, mask:
                self.scalars[saved] = self.scalars["exec"]
                self.scalars["exec"] &= self._scalar(mask)
            case ("s_barrier",):
                self.signals = self.barriers = self.barriers + 1
            case "s_barrier_signal", "-1":
                if self.signals != self.barriers:
                    raise ValueError("a barrier is signalled while another is open")
                self.signals += 1
            case "s_barrier_wait", "-1":
                self.barriers += 1
            case "s_waitcnt", *counts:
                for count in re.findall(r"lgkmcnt\((\d+)\)", " ".join(counts)):
                    self._wait(int(count))
            case "s_wait_dscnt", count:
                self._wait(int(count, 0))
            case "s_nop" | "s_wait_alu", *_:
                pass
            case _:
                raise ValueError(f"cannot run {opcode}")

    def _wait(self, count: int) -> None:
        for access in self.accesses[::-1][count:]:  # LDS answers in order
            access.finished = min(access.finished, self.signals)

    def _vector_step(self, opcode: str, operands: list[str]) -> None:
        if opcode.startswith("global_store"):
            self.loaded[operands[1]].stored = True
            return
        sources = list(zip(*map(self._vector, operands[1:]), strict=True))
        if holds := _COMPARISONS.get(opcode):
            self.scalars[operands[0]] = sum(holds(*sources[n]) << n for n in self._active())
            return
        result = self.vectors.setdefault(operands[0], [0] * self.size)
        for lane in self._active():
            result[lane] = _ARITHMETIC[opcode](*sources[lane]) & _WORD

    def _access(self, line: int, shape: re.Match[str], operands: list[str]) -> None:
        writes, size = shape[1] == "write", int(shape[4]) // 8
        bases = self.vectors[operands[0 if writes else 1]]
        given = dict(word.split(":") for word in operands if word.startswith("offset"))
        unit = size * (64 if shape[3] else 1) if shape[2] else 1
        touched: set[int] = set()
        ways = 0
        for name in ("offset0", "offset1") if shape[2] else ("offset",):
            addresses = {n: bases[n] + unit * int(given.get(name, 0)) for n in self._active()}
            touched.update(start + byte for start in addresses.values() for byte in range(size))
            ways = max(ways, _ways(addresses, size, writes, self.size == 64))
        trip = sum(access.line == line for access in self.accesses)
        self.accesses.append(Access(self.number, line, trip, writes, touched, ways, self.barriers))
        if not writes:
            self.loaded[operands[0]] = self.accesses[-1]
