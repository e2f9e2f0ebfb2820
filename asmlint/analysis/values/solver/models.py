"""A *model*: a number for each input of a kernel, with which it can be replayed."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from asmlint.analysis.values.domain.rewriting import Rewriter
from asmlint.analysis.values.domain.terms import Bounds, Plain, Sum, Term, TermKind
from asmlint.analysis.values.domain.threads import BY_LANE, Known, Row
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution.inputs import Load, Outcome
from asmlint.isa.constants import ONES

_RISING = 16


@dataclass
class Model:
    """What is not given is `default` if it is an argument or a scalar load, and 0 otherwise.

    Memory is known by the lower word of its addresses. A result that is not followed is the same in
    every thread and at every time, since nothing says that it can differ.
    """

    values: Values
    fixed: Mapping[Hashable, Known]  # the registers that the launch sets, whatever is wanted
    registers: dict[Hashable, int] = field(default_factory=dict)
    memory: dict[int, int] = field(default_factory=dict)  # by dword
    results: dict[Hashable, int] = field(default_factory=dict)  # and symbols, which no replay has
    default: int = 1
    default_result: int = 0  # of an instruction that is not followed
    # What a replay has read, in order, each with its value. Memory is by its address.
    read: dict[tuple[TermKind, Hashable], int] = field(default_factory=dict)
    loaded_into: dict[tuple[TermKind, Hashable], Outcome] = field(default_factory=dict)
    _zeros: set[int] = field(default_factory=set)  # the dwords that a vector load has found empty

    def copy(self) -> Model:
        """Return a model that can be changed separately, and has not been read."""
        given = self.registers.copy(), self.memory.copy(), self.results.copy()
        return Model(self.values, self.fixed, *given, self.default, self.default_result)

    @property
    def inputs(self) -> Hashable:
        """All that decides a replay."""
        results = (pair for pair in self.results.items() if isinstance(pair[0], Outcome))
        given = self.registers.items(), self.memory.items(), results
        return self.default, self.default_result, *map(frozenset, given)

    def register(self, name: Hashable, varies: int) -> Plain:
        if name in self.fixed:
            return self.fixed[name]
        default = 0 if varies & BY_LANE else self.default
        value = self.read[TermKind.INPUT, name] = self.registers.get(name, default)
        return value

    def load(
        self, load: Load, into: Outcome, base: Plain, address: Plain, others: Sequence[Plain]
    ) -> Plain:
        before, found = len(self.read), self._load(load, address)
        if len(self.read) > before:
            self.loaded_into.update(dict.fromkeys(list(self.read)[before:], into))
        return found

    def _load(self, load: Load, address: Plain) -> Plain:
        assert not isinstance(address, Sum)
        if isinstance(address, int):
            return self._bytes(load, address)
        threads = self.values.threads
        self.values.budget.spend(8 * threads.waves)
        waves = (threads.lanes(address, wave) for wave in range(threads.waves))
        return threads.vector(self._row(load, lanes) for lanes in waves)

    def _row(self, load: Load, addresses: Sequence[int]) -> Row:
        dwords = {address & ~3 for address in addresses}
        is_read = any((TermKind.LOAD, dword) in self.read for dword in dwords - self._zeros)
        if load.vector and not is_read and self.memory.keys().isdisjoint(dwords):
            self._zeros |= dwords
            return 0
        return tuple([self._bytes(load, address) for address in addresses])

    def _bytes(self, load: Load, address: int) -> int:
        dword = address & ~3
        value = self.memory.get(dword, self.read.get((TermKind.LOAD, dword)))
        if value is None and (load.vector or dword in self._zeros):
            self._zeros.add(dword)
            return 0
        value = self.read[TermKind.LOAD, dword] = self._usual(dword) if value is None else value
        return value >> 8 * (address & 3) & (1 << 8 * load.size) - 1

    def _usual(self, address: int) -> int:
        """Larger defaults rise from dword to dword, as the offsets of sequences or rows do."""
        return 1 if self.default == 1 else self.default * (1 + address // 4 % _RISING)

    def moment(self, varies: int) -> Plain:
        return 0

    def computed(
        self, outcome: Outcome, operands: Sequence[Plain], bounds: Bounds, across: int, data: bool
    ) -> Plain:
        value = self.read[TermKind.COMPUTED, outcome] = self._result(outcome, bounds)
        return value

    def _result(self, name: Hashable, bounds: Bounds) -> int:
        value = self.results.get(name, self.default_result if isinstance(name, Outcome) else 0)
        return min(max(value & bounds.bits, bounds.low), bounds.high)

    def evaluator(self) -> Rewriter:
        """Return what gives the numbers that values have. The model must not change meanwhile."""
        return Rewriter(self.values, self.value_of)

    def value_of(self, term: Term, evaluator: Rewriter) -> Plain:
        """Return the number that an input, a load or a symbol has."""
        if term.kind is TermKind.INPUT:
            return self.register(term.label, term.varies)
        if term.kind is TermKind.LOAD:
            return self._load(term.label, evaluator.value(term.operands[0]))
        return self._result(_name_of(term), term.bounds)

    def assign(self, term: Term, value: int, wave: int, evaluator: Rewriter) -> None:
        """Give an input a value; if it is a load, in each lane of one wave."""
        if term.kind is TermKind.INPUT:
            self.registers[term.label] = value & ONES
        elif term.kind is TermKind.LOAD:
            addresses = evaluator.value(term.operands[0])
            assert not isinstance(addresses, Sum)
            for address in set(self.values.threads.lanes(addresses, wave)):
                dword, shift = address & ~3, 8 * (address & 3)
                bits = (1 << 8 * term.label.size) - 1 << shift & ONES
                self.memory[dword] = self.memory.get(dword, 0) & ~bits | value << shift & bits
        else:
            self.results[_name_of(term)] = value & ONES


def _name_of(term: Term) -> Hashable:
    return term.label if isinstance(term.label, Outcome) else term
