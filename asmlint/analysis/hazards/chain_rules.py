"""What each instruction means to the chains of the hazard table."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache

from asmlint.isa.hazards.chains import Chain, Gap
from asmlint.isa.hazards.rdna import CHAINS
from asmlint.isa.hazards.rows import Grade, Instr
from asmlint.isa.registers import AGPR0, SCALAR, VGPRS
from asmlint.isa.selectors import matches
from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.operand_facts import all_tags
from asmlint.program.ops import Op
from asmlint.syntax.statements import MEMO_SIZE
from asmlint.syntax.values import Register

CODES = frozenset(chain.code for chain in CHAINS)

# In these sets a VGPR's own bit is its lower half, and its upper half lies this far above.
_UPPER = AGPR0
EVERYTHING = (1 << 2 * _UPPER) - 1
_EVEN_SGPRS = SCALAR // 3


def whole(halves: int) -> int:
    """Return the registers of which a set has either half."""
    return (halves | halves >> _UPPER) & (1 << _UPPER) - 1


def touched(op: Op, side: Instr) -> int:
    """Return the halves of registers by which an instruction takes a side's part."""
    if not side.operands:
        return EVERYTHING
    lower = upper = 0
    for one in op.pair or (op,):
        slots = one.form.slots if one.form else ()
        for role in side.operands.split():
            if role in ("reads", "writes"):
                lower |= one.registers(role) & ~one.high_half
                upper |= one.registers(role) & ~one.low_half
                continue
            names = {
                "sources": [slot.name for slot in slots if slot.reads],
                "results": [slot.name for slot in slots if slot.writes],
            }.get(role, [role])
            for value in map(one.operands.get, names):
                if isinstance(value, Register):
                    lower |= value.mask * (value.half != "h")
                    upper |= value.mask * (value.half != "l")
    return lower & side.among | (upper & side.among & VGPRS) << _UPPER


@dataclass(eq=False)
class Stage:
    """A chain of which the links up to `number` have run."""

    chain: Chain
    number: int
    gap: Gap  # the one that follows
    previous: Stage | None

    def widened(self, registers: int) -> int:
        """Return the registers that its last link leaves at risk."""
        if not self.gap.by_pairs:
            return registers
        return registers | ((registers | registers >> 1) & _EVEN_SGPRS) * 3


@dataclass(slots=True)
class Effect:
    """What one instruction does to the chains under way. Each number is a set of registers."""

    completes: list[tuple[Stage, int]] = field(default_factory=list)
    enters: list[tuple[Stage, int]] = field(default_factory=list)
    ends: set[Stage] = field(default_factory=set)
    counts: dict[Stage, tuple[int, ...]] = field(default_factory=dict)
    forgets: dict[Stage, int] = field(default_factory=dict)
    settles: dict[Stage, int] = field(default_factory=dict)


class ChainRules:
    """Some chains, and what each instruction does to them."""

    def __init__(self, chains: tuple[Chain, ...]) -> None:
        self.chains = chains
        self.stages: list[Stage] = []
        for chain in chains:
            for number, gap in enumerate(chain.gaps):
                self.stages.append(Stage(chain, number, gap, self.stages[-1] if number else None))
        self._effects: dict[Op, Effect] = {}
        self._by_tags: dict[frozenset[str], _Roles] = {}

    def effect(self, op: Op) -> Effect:
        """Return what an instruction does."""
        if op not in self._effects:
            if len(self._effects) > MEMO_SIZE:
                self._effects.clear()
            self._effects[op] = self._describe(op)
        return self._effects[op]

    def _describe(self, op: Op) -> Effect:
        if op.form is None:  # a bad line may be the remedy, so it causes no second finding
            return Effect(ends=set(self.stages))
        tags = all_tags(op)
        if tags not in self._by_tags:
            self._by_tags[tags] = _Roles(self.stages, tags)
        roles = self._by_tags[tags]
        sets = {side: touched(op, side) for side in roles.sides}

        def with_registers(parts: list[tuple[Stage, Instr]]) -> list[tuple[Stage, int]]:
            return [(stage, sets[side]) for stage, side in parts if sets[side]]

        counts = roles.counts
        if op.wait_states != 1:
            counts = {stage: tuple(n * op.wait_states for n in ns) for stage, ns in counts.items()}
        return Effect(
            with_registers(roles.completes),
            with_registers(roles.enters),
            roles.ends,
            counts,
            dict(with_registers(roles.forgets)),
            dict(with_registers(roles.settles)),
        )


class _Roles:
    """The parts that an instruction's tags give it, whatever its registers."""

    def __init__(self, stages: list[Stage], tags: frozenset[str]) -> None:
        def fitting(parts: list[tuple[Stage, Instr]]) -> list[tuple[Stage, Instr]]:
            return [(stage, side) for stage, side in parts if matches(side.selector, tags)]

        lasts = [stage for stage in stages if stage.number == len(stage.chain.gaps) - 1]
        self.completes = fitting([(stage, stage.chain.links[-1]) for stage in lasts])
        self.enters = fitting([(stage, stage.chain.links[stage.number]) for stage in stages])
        self.forgets = fitting(
            [(s, Instr(s.gap.forgotten_by, "writes")) for s in stages if s.gap.forgotten_by]
        )
        self.settles = fitting([(s, s.gap.settled_by) for s in stages if s.gap.settled_by])
        self.ends = {s for s in stages if s.gap.ended_by and matches(s.gap.ended_by, tags)}
        counts = {s: tuple(int(matches(n.selector, tags)) for n in s.gap.limits) for s in stages}
        self.counts = {stage: steps for stage, steps in counts.items() if any(steps)}
        parts = *self.completes, *self.enters, *self.forgets, *self.settles
        self.sides = {side for _, side in parts}


@cache
def chains_for(subtarget: Subtarget, pedantic: bool, codes: frozenset[str]) -> tuple[Chain, ...]:
    """Return the chains that are switched on."""
    return tuple(
        chain
        for chain in CHAINS
        if subtarget.name in chain.targets
        and chain.wave_size in (None, subtarget.wave_size)
        and chain.code in codes
        and (pedantic or chain.grade > Grade.PEDANTIC)
    )


_rules = cache(ChainRules)


def rules_among(chains: tuple[Chain, ...], ops: set[Op]) -> ChainRules:
    """Return the rules of those chains whose last link is among some instructions."""
    kinds = set(map(all_tags, ops))
    selectors = {chain.links[-1].selector for chain in chains}
    present = {one for one in selectors if any(matches(one, tags) for tags in kinds)}
    return _rules(tuple(c for c in chains if c.links[-1].selector in present or c.crosses_calls))
