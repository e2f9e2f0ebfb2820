"""The stretches of code whose length is built into an address that the code computes.

An address starts at `s_getpc_b64` or at a call. What labels add to it follows an insertion, and
what numbers add does not.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from asmlint.isa.constants import signed
from asmlint.isa.registers import SCALAR, members
from asmlint.program.code import Code
from asmlint.program.dataflow import propagate
from asmlint.program.jumps import Jumps
from asmlint.syntax import values
from asmlint.syntax.values import Name, ParseError, Register, Value

_ELSEWHERE = -1 << 40  # the address of a symbol that another file defines
_MOST_STEPS = 8
_MOST_SUMS = 256
_FALL_THROUGH = frozenset(("call", "conditional"))


class _Sum(NamedTuple):
    """Places in the code, each times a factor, plus a number."""

    places: tuple[tuple[int, int], ...] = ()
    number: int = 0
    vague: bool = False  # something unknown is added as well
    bare: bool = False  # it comes from `s_getpc_b64`, and no label says what it is for
    steps: int = 0

    @property
    def total(self) -> int:
        return self.number + sum(place * factor for place, factor in self.places)

    @property
    def is_address(self) -> bool:
        return sum(factor for _, factor in self.places) == 1

    def plus(self, other: _Sum, sign: int = 1) -> _Sum:
        places = self.places + tuple((place, factor * sign) for place, factor in other.places)
        bare = (self.bare or other.bare) and len(places) == 1
        number, steps = signed(self.number + sign * other.number), max(self.steps, other.steps)
        return _Sum(places, number, self.vague or other.vague, bare, steps + 1)


_Sums = frozenset[_Sum]
_State = dict[int, _Sums]  # what each SGPR may hold; of an address, the low half
_UNKNOWN = frozenset((_Sum(vague=True),))


def built_in_stretches(code: Code, jumps: Jumps) -> set[tuple[int, int]]:
    """Return pairs of instructions between which nothing may be inserted."""
    descs = {op.desc for op in set(code.ops)}
    if not any("gets_pc" in desc.tags or "call" in desc.tags for desc in descs):
        return set()
    return {pair for used in _Tracer(code, jumps).run() for pair in _stretches(code, used)}


def _stretches(code: Code, address: _Sum) -> Iterable[tuple[int, int]]:
    """Yield where an insertion would move an address and what it points at by different amounts."""
    addresses, total = code.addresses, address.total
    places = sorted((*address.places, (total, -1)))
    drifts = accumulate(factor for _, factor in places)
    for ((low, _), (high, _)), drift in zip(pairwise(places), drifts, strict=False):
        if drift and low < high:
            yield bisect_left(addresses, low) - 1, bisect_right(addresses, high) - 1
    if address.vague and (section := code.section_at(total)):
        first = last = bisect_left(addresses, total)
        while not address.bare and last < section.stop and code.ops[last].statement.size:
            last += 1
        # An index into a table of data stays in the table. Any other may lead anywhere.
        yield (first, last - 1) if last > first else (section.start, section.stop - 1)


def _either(left: _Sums, right: _Sums) -> _Sums:
    both = left | right
    numbers = {one for one in both if not one.places}
    return both - numbers | _UNKNOWN if len(numbers) > 1 else both


def _join(one: _State, other: _State) -> _State:
    joined = {}
    for register in one.keys() | other.keys():
        left, right = one.get(register, _UNKNOWN), other.get(register, _UNKNOWN)
        if (sums := left if left == right else _either(left, right)) != _UNKNOWN:
            joined[register] = sums
    return joined


class _Tracer:
    """Carries sums forward through the SGPRs, and collects the addresses that are used."""

    def __init__(self, code: Code, jumps: Jumps) -> None:
        self._code, self._jumps = code, jumps
        self._used: set[_Sum] = set()
        self._stops = set(jumps.transfers)
        self._ends = {section.stop for section in code.sections}
        after = (index + 1 for index in self._stops)
        self._leaders = {0, *self._ends, *after}.union(*jumps.targets.values())

    def run(self) -> set[_Sum]:
        """Start wherever control can come from outside, then in any loop that is still left."""
        code, jumps = self._code, self._jumps
        starts = self._leaders - {len(code.ops)}
        jumped_to = set[int]().union(*jumps.targets.values())
        fallen_into = {
            start
            for start in starts - self._ends - {0}
            if start - 1 not in self._stops or code.ops[start - 1].desc.tags & _FALL_THROUGH
        }
        outside = {start: _State() for start in starts - jumped_to - fallen_into}
        reached = set(propagate(outside, self._walk, _join))
        for start in sorted(starts):
            if start not in reached:
                reached.update(propagate({start: _State()}, self._walk, _join))
        return self._used

    def _walk(self, index: int, before: _State) -> Iterator[tuple[int, _State]]:
        state = dict(before)
        while True:
            op = self._code.ops[index]
            if (op.reads | op.writes) & SCALAR:
                self._step(index, state)
            if index in self._stops:
                yield from ((target, state) for target in self._jumps.targets.get(index, ()))
                if "call" in op.desc.tags:  # which may have changed any register
                    state = {
                        register: _either(sums, _UNKNOWN)
                        for register, sums in state.items()
                        if any(one.places for one in sums)
                    }
                elif "conditional" not in op.desc.tags:
                    return
            if (index := index + 1) in self._ends:
                return
            if index in self._leaders:
                yield index, state
                return

    def _step(self, index: int, state: _State) -> None:
        op = self._code.ops[index]
        if (result := self._result(index, state)) is None:
            for register in members(op.reads & SCALAR):
                for one in state.get(register, ()):
                    if one.is_address:
                        self._use(index, one, state)
        for register in members(op.writes & SCALAR):
            state.pop(register, None)
        if result is not None and isinstance(destination := op.operands.get("sdst"), Register):
            state[destination.first] = result

    def _result(self, index: int, state: _State) -> _Sums | None:
        """Return what an instruction computes, or None if it is not one that is followed."""
        op = self._code.ops[index]
        tags = op.desc.tags

        def source(name: str) -> _Sums:
            value = op.operands.get(name, "")
            if name == "simm16" and isinstance(value, int):
                value = signed(value, 16)
            return self._operand(value, index, state)

        if "gets_pc" in tags or "call" in tags:
            self._used.update(one for one in source("src0") if one.is_address)
            following = self._code.addresses[index] + op.size
            return frozenset((_Sum(((following, 1),), bare="gets_pc" in tags),))
        if "short_move" in tags:
            return source("simm16")
        if "scalar_move" in tags or "scalar_select" in tags:
            other = "src0" if "scalar_move" in tags else "src1" if "src1" in op.operands else "sdst"
            return _either(source("src0"), source(other))
        if "scalar_absolute" in tags:
            # Tensile's long branch takes this arm only for a negative distance.
            return frozenset(
                _Sum().plus(one, -1) if one.total < 0 else one
                for one in source("src0")
                if one.total < 0 or one.vague or not one.places
            )
        if tags.isdisjoint(("scalar_add", "scalar_subtract")):
            return None
        left, right = map(
            source, ("sdst", "simm16") if "simm16" in op.operands else ("src0", "src1")
        )
        both = left | right
        if len(left) * len(right) > _MOST_SUMS or any(
            one.places and one.steps > _MOST_STEPS for one in both
        ):
            self._used.update(one._replace(vague=True) for one in both if one.is_address)
            return _UNKNOWN
        sums = (a.plus(b, -1 if "scalar_subtract" in tags else 1) for a in left for b in right)
        return frozenset(
            one if one.places else _Sum(number=0 if one.vague else one.number, vague=one.vague)
            for one in sums
        )

    def _use(self, index: int, address: _Sum, state: _State) -> None:
        op = self._code.ops[index]
        if "scalar_load" in op.desc.tags:
            offsets = [v for name, v in op.operands.items() if name not in ("sdst", "sbase")]
            found = {address}
            for offset in (*offsets, op.modifiers.get("offset", 0)):
                found = {a.plus(b) for a in found for b in self._operand(offset, index, state)}
            self._used |= found
        elif "indirect" in op.desc.tags or ("keeps_address" in op.desc.tags and not address.bare):
            self._used.add(address)
        else:
            self._used.add(address._replace(vague=True))

    def _operand(self, value: Value, index: int, state: _State) -> _Sums:
        if isinstance(value, Register):
            return state.get(value.first, _UNKNOWN)
        code = self._code
        if value == 0 and any(item.late for item in code.ops[index].statement.items):
            value = Name("")  # `lit(0)` in an object file, which the linker has yet to fill in
        if isinstance(value, int):
            return frozenset((_Sum(number=signed(value)),))
        if (number := _with_one_moved(value, None)) is None:
            return _UNKNOWN
        here, places = code.addresses[index], []
        names = sorted({part.text for part in values.parts(value) if isinstance(part, Name)})
        for name in names:
            moved = _with_one_moved(value, name)
            if moved is None or abs(moved - number) != 4:
                return _UNKNOWN
            place = here if name == "." else code.address_of(name.partition("@")[0])
            places.append((_ELSEWHERE if place is None else place, (moved - number) // 4))
        if _Sum(tuple(places)).is_address and not any("@abs" in name for name in names):
            # It is relative to its literal, for which a place inside the instruction stands.
            places, number = [*places, (here + 2, -1)], number - 2
        return frozenset((_Sum(tuple(places), number),))


def _with_one_moved(value: Value, moved: str | None) -> int | None:
    """Evaluate an expression with one name at address 4, and the others at 0."""
    try:
        number = values.resolve(value, lambda name: 4 * (name == moved))
    except ParseError:
        return None
    return signed(number) if isinstance(number, int) else None
