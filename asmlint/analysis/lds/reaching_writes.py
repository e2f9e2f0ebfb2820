"""Which LDS reads see which writes: reaching definitions, over dwords and intervals."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.races.intervals import Interval
from asmlint.isa.lds import BANK_BYTES, Use
from asmlint.syntax.cancellation import checkpoint

_Dwords = dict[int, int]  # by instruction, a bit for each dword


@dataclass
class _Effect:
    """What a wave, or all of them, does between two barriers."""

    needs: _Dwords = field(default_factory=dict)  # read before the wave itself wrote them
    leaves: _Dwords = field(default_factory=dict)
    replaced: int = 0


def exchanges(lds: LdsBehaviour, window: int) -> list[tuple[int, int]]:
    """Return the pairs of a writer and a reader that may see its data, as instruction indices."""
    pairs: set[tuple[int, int]] = set()
    sequences = {interval: lds.sequences(interval) for interval in lds.intervals}
    waves = {wave for each in sequences.values() for wave in each}
    of_wave = {wave: _effect(wave, window, pairs) for wave in waves}
    effects = {interval: _Effect() for interval in lds.intervals}
    for interval, effect in effects.items():
        for wave in sequences[interval]:
            _add(effect.needs, of_wave[wave].needs)
            _add(effect.leaves, of_wave[wave].leaves)
            effect.replaced |= of_wave[wave].replaced
    for interval, held in _reaching(lds, effects).items():
        checkpoint()
        for reader, wanted in effects[interval].needs.items():
            pairs.update((writer, reader) for writer, dwords in held.items() if dwords & wanted)
    return sorted(pairs)


def _effect(wave: tuple[Access, ...], window: int, pairs: set[tuple[int, int]]) -> _Effect:
    """Sum a wave up, and add the pairs in which it reads its own data."""
    checkpoint()
    effect, written = _Effect(), 0
    for access in wave:
        if access.window != window or not access.dwords:
            continue
        index, dwords = access.index, access.footprint >> window // BANK_BYTES
        # Writing part of a dword, or one of many that data chooses, leaves the rest as it was.
        whole = access.shape.width >= BANK_BYTES and not access.pattern.ranged
        if access.shape.use is not Use.WRITE:
            if dwords & written:
                pairs.update((at, index) for at, held in effect.leaves.items() if held & dwords)
            _add(effect.needs, {index: dwords & ~written})
        elif whole and dwords & written:
            effect.leaves = _without(effect.leaves, dwords)
        if access.shape.use is not Use.READ:
            _add(effect.leaves, {index: dwords})
            written |= dwords
        # Narrow writes count here, since a whole interval of them is taken to fill its dwords.
        if access.shape.use is Use.WRITE and not access.pattern.ranged:
            effect.replaced |= dwords
    return effect


def _reaching(lds: LdsBehaviour, effects: dict[Interval, _Effect]) -> dict[Interval, _Dwords]:
    """Return whose data LDS may hold as each interval begins."""
    successors: dict[Interval, set[Interval]] = defaultdict(set)
    for crossings in lds.crossings.values():
        for before, after in crossings:
            successors[before].add(after)
    held: dict[Interval, _Dwords] = {interval: {} for interval in effects}
    waiting = dict.fromkeys(reversed(effects))
    while waiting:
        checkpoint()
        interval, _ = waiting.popitem()
        left = _without(held[interval], effects[interval].replaced)
        _add(left, effects[interval].leaves)
        waiting.update((after, None) for after in successors[interval] if _add(held[after], left))
    return held


def _without(held: _Dwords, dwords: int) -> _Dwords:
    others = ~dwords
    return {index: rest for index, bits in held.items() if (rest := bits & others)}


def _add(held: _Dwords, more: _Dwords) -> bool:
    """Add dwords, and say whether any were new."""
    grew = False
    for index, dwords in more.items():
        before = held.get(index, 0)
        if (after := before | dwords) != before:
            held[index], grew = after, True
    return grew
