"""Find the instructions that complete a hazard chain on some path.

The state is the chains under way: for each stage and each count of its limits, the registers at
risk. Each instruction is judged as if the earlier ones had been given their remedies.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

from asmlint.analysis.hazards.chain_rules import EVERYTHING, Effect, Stage, rules_among, whole
from asmlint.analysis.redundancy import open_entries, open_exits
from asmlint.isa.counters import dependency_wait
from asmlint.isa.hazards.chains import Chain
from asmlint.isa.hazards.rows import Grade
from asmlint.isa.registers import spell
from asmlint.program.dataflow import solve
from asmlint.program.decoding.decoder import decoder_for
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.statements import parse_instruction

UNSEEN = -1  # stands for a link in code that cannot be seen, or for the kernel's start


@dataclass(slots=True)
class _Marks:
    """Registers at risk. The rest says how they came to be, and is read only for a finding."""

    registers: int
    own: int = field(default=0, compare=False)  # those that the instruction `at` put at risk
    at: int = field(default=UNSEEN, compare=False)
    cause: _Marks | None = field(default=None, compare=False)  # the stage before, at that time
    older: tuple[_Marks, ...] = field(default=(), compare=False)

    def trail(self, register: int) -> tuple[int, ...]:
        marks = self
        while not marks.own & register:
            marks = next(older for older in marks.older if older.registers & register)
        if (cause := marks.cause) is None:
            return (marks.at,)
        return *cause.trail(_lowest(cause.registers & register or cause.registers)), marks.at


def _lowest(bits: int) -> int:
    return bits & -bits


# By the counts of the gap's limits, and the register that a link has added.
_Key = tuple[tuple[int, ...], int]
_Ways = dict[_Key, _Marks]
_State = dict[Stage, _Ways]


class Completion(NamedTuple):
    """A chain that one path completes."""

    chain: Chain
    trail: tuple[int, ...]  # its links but the last
    registers: int  # that they share
    added: int  # the second register, if it has one
    passed: int  # of the last gap's first limit
    needed: int
    leaves: bool  # the last link is in code that cannot be seen

    @property
    def missing(self) -> int:
        """What the last gap lacks. A gap with no limit lacks its one remedy."""
        return self.needed - self.passed

    @property
    def grade(self) -> Grade:
        """What rests on unseen code is at most a warning."""
        is_assumed = self.leaves or UNSEEN in self.trail
        return min(self.chain.grade, Grade.WARNING) if is_assumed else self.chain.grade


class Cure(NamedTuple):
    """What an instruction needs before it, or in its own modifiers."""

    fields: frozenset[str]
    wait_states: int
    instructions: tuple[str, ...]


def cure_for(op: Op, found: list[Completion]) -> Cure:
    """Return the least that ends all of the chains that an instruction completes."""
    fields: set[str] = set()
    times: dict[str, int] = {}
    for one in found:
        remedy = one.chain.remedy
        fields.update(remedy.fields)
        if text := remedy.instruction.format(spell(op.registers("src0"))):
            times[text] = max(one.missing if remedy.fills else 1, times.get(text, 0))
    wait_states = times.pop("s_nop", 0)
    return Cure(
        frozenset(fields), wait_states, tuple(t for t, n in times.items() for _ in range(n))
    )


def completions(
    kernel: Kernel, chains: tuple[Chain, ...], as_written: bool = False
) -> dict[int, list[Completion]]:
    """Return the chains that each instruction completes.

    With `as_written`, none is cured, and all code that cannot be seen is taken for the worst.
    """
    return _Search(kernel, chains, as_written).run()


def _merge(ways: _Ways, key: _Key, marks: _Marks) -> None:
    old = ways.setdefault(key, marks)
    if marks.registers & ~old.registers:
        ways[key] = _Marks(old.registers | marks.registers, older=(old, marks))


def _join(one: _State, other: _State) -> _State:
    joined = dict(one)
    for stage, ways in other.items():
        if joined.setdefault(stage, ways) is not ways:
            joined[stage] = dict(joined[stage])
            for key, marks in ways.items():
                _merge(joined[stage], key, marks)
    return joined


class _Search:
    def __init__(self, kernel: Kernel, chains: tuple[Chain, ...], as_written: bool) -> None:
        self.kernel, self.ops, self.as_written = kernel, kernel.code.ops, as_written
        self.rules = rules_among(chains, kernel.distinct_ops)
        self.found: dict[Block, list[tuple[int, list[Completion]]]] = {}
        self.crossing = [stage for stage in self.rules.stages if stage.chain.crosses_calls]
        self.entries = open_entries(kernel) if self.crossing else set()
        self.exits = open_exits(kernel) if self.crossing else set()
        if self.crossing and not as_written:
            self._keep_function_boundaries()

    def _keep_function_boundaries(self) -> None:
        """Assume unseen links only where a caller or callee can supply them.

        An undecodable word is no call, and nameless code that never returns is no function.
        """
        blocks = self.kernel.blocks
        undecoded = {block for block in blocks if "opaque" in self.ops[block.stop - 1].desc.tags}
        self.exits -= undecoded
        self.entries -= {block.fallthrough for block in undecoded}
        if not (self.kernel.name or any(map(self.kernel.returns_from, set(blocks) - undecoded))):
            self.entries.discard(blocks[0])

    def run(self) -> dict[int, list[Completion]]:
        if not self.rules.stages:
            return {}
        start: _State = {}
        for stage in self.rules.stages:
            if stage.chain.from_start and not stage.number:
                _enter(start, stage, _zero(stage), EVERYTHING, UNSEEN, None)
        solve(self.kernel.blocks, start, self._transfer, _join)
        merged: dict[int, list[Completion]] = {}
        for found in self.found.values():
            for index, chains in found:
                merged.setdefault(index, []).extend(chains)
        return dict(sorted(merged.items()))

    def _transfer(self, block: Block, before: _State) -> _State:
        state, effect_of = dict(before), self.rules.effect
        self.found[block] = []
        if block in self.entries:
            for stage in self.crossing:
                if not stage.number:
                    _enter(state, stage, _zero(stage), EVERYTHING, UNSEEN, None)
        last = block.stop - 1 if self._leaves(block) else None
        for index in range(block.start, block.stop):
            op = self.ops[index]
            effect = effect_of(op)
            found = [
                one
                for stage, registers in effect.completes
                if stage in state
                for one in _completed(stage, state[stage], registers, op)
            ]
            if index == last:
                found += self._left_open(state, op)
            if found:
                self.found[block].append((index, found))
                for remedy in () if self.as_written else self._remedies(op, found):
                    _age(state, effect_of(remedy))
            _step(state, effect, index)
        return {} if block.leaves else state

    def _leaves(self, block: Block) -> bool:
        is_open = block in self.exits or not self.entries.isdisjoint(block.jumps)
        return is_open and not self.ops[block.stop - 1].desc.tags.isdisjoint(("call", "indirect"))

    def _left_open(self, state: _State, op: Op) -> Iterator[Completion]:
        for stage in self.crossing:
            if stage.number == len(stage.chain.gaps) - 1 and stage in state:
                found = _completed(stage, state[stage], EVERYTHING, op)
                yield from (one._replace(leaves=True) for one in found)

    def _remedies(self, op: Op, found: list[Completion]) -> Iterator[Op]:
        subtarget = self.kernel.code.subtarget
        cure = cure_for(op, [one for one in found if not one.chain.remedy.modifier])
        texts = [*cure.instructions, *["s_nop 0"] * cure.wait_states]
        if cure.fields:
            texts.append(dependency_wait(subtarget.counters, dict.fromkeys(cure.fields, 0)))
        return (decoder_for(subtarget)[parse_instruction(text, {})] for text in texts)


def _zero(stage: Stage) -> _Key:
    return (0,) * len(stage.gap.limits), 0


def _completed(stage: Stage, ways: _Ways, registers: int, op: Op) -> Iterator[Completion]:
    chain, limits = stage.chain, stage.gap.limits
    for (counts, added), marks in ways.items():
        if not (shared := marks.registers & registers) or (added and not added & registers):
            continue
        passed, needed = (counts[0], limits[0].number) if limits else (0, 1)
        if chain.remedy.modifier and chain.remedy.fills:
            needed = min(needed, op.number(chain.remedy.modifier) or 0)
        if passed < needed:
            trail = marks.trail(_lowest(shared))
            named = whole(shared) if chain.links[0].operands else 0
            yield Completion(chain, trail, named, whole(added & registers), passed, needed, False)


def _step(state: _State, effect: Effect, index: int) -> None:
    """An instruction is not in the gap that it opens, nor in the one that it closes."""
    entered: list[tuple[Stage, _Key, int, _Marks | None]] = []
    for stage, registers in effect.enters:
        if stage.previous is None:
            if stage.gap.may_be_none:
                _enter(state, stage, _zero(stage), registers, index, None)
            else:
                entered.append((stage, _zero(stage), registers, None))
            continue
        for (counts, added), marks in state.get(stage.previous, {}).items():
            key = counts if stage.gap.continues else _zero(stage)[0], added
            if stage.previous.gap.adds:
                key, shared = (key[0], registers), marks.registers & ~registers
            else:
                shared = marks.registers & registers
            if shared:
                entered.append((stage, key, shared, marks))
    _age(state, effect)
    for stage, key, registers, cause in entered:
        _enter(state, stage, key, registers, index, cause)


def _enter(
    state: _State,
    stage: Stage,
    key: _Key,
    registers: int,
    index: int,
    cause: _Marks | None,
) -> None:
    registers, ways = stage.widened(registers), state.get(stage, {})
    old = ways.get(key)
    if old and old.registers & ~registers:
        marks = _Marks(registers | old.registers, registers, index, cause, (old,))
    else:
        marks = _Marks(registers, registers, index, cause)
    state[stage] = {**ways, key: marks}


def _age(state: _State, effect: Effect) -> None:
    """Apply an instruction to the gaps that it lies in."""
    ended = effect.ends.intersection(state)
    for stage, registers in effect.settles.items():
        firsts = state.get(stage.previous, {}) if stage.previous and stage in state else {}
        if any(marks.registers & registers for marks in firsts.values()):
            ended.add(stage)
    for stage in ended:
        del state[stage]
    for stage in state.keys() & effect.counts.keys():
        aged: _Ways = {}
        for (counts, added), marks in state.pop(stage).items():
            counts = tuple(map(add, counts, effect.counts[stage]))
            if all(n < limit.number for n, limit in zip(counts, stage.gap.limits, strict=True)):
                aged[counts, added] = marks
        if aged:
            state[stage] = aged
    for stage in state.keys() & effect.forgets.keys():
        gone, kept = stage.widened(effect.forgets[stage]), _Ways()
        for (counts, added), marks in state.pop(stage).items():
            if marks.registers & ~gone and (not added or added & ~gone):
                if marks.registers & gone:
                    marks = _Marks(marks.registers & ~gone, older=(marks,))
                _merge(kept, (counts, added & ~gone), marks)
        if kept:
            state[stage] = kept
