"""What to put before a consumer, for the rows that name a remedy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asmlint.analysis.hazards.recognizer import Violation
from asmlint.isa.counters import dependency_wait
from asmlint.isa.hazards.rows import Remedy
from asmlint.isa.registers import spell
from asmlint.isa.spellings import NOP
from asmlint.isa.subtargets import Subtarget
from asmlint.program.ops import Op
from asmlint.program.places import Step


class Insertion(NamedTuple):
    """A wait on some fields of `s_waitcnt_depctr`, some wait states, and other instructions."""

    fields: frozenset[str]
    wait_states: int
    instructions: tuple[str, ...]

    def waits(self, subtarget: Subtarget) -> list[str]:
        """Spell the wait states and the wait."""
        texts = subtarget.nops(self.wait_states)
        if self.fields:
            texts.append(dependency_wait(subtarget.counters, dict.fromkeys(self.fields, 0)))
        return texts


def remedy_of(violation: Violation) -> Remedy:
    """Return the remedy of a violation whose row has one."""
    assert violation.row.remedy
    return violation.row.remedy


def insertion_for(consumer: Op, violations: Iterable[Violation], modifiers: bool) -> Insertion:
    """Return the least that cures some violations.

    With `modifiers`, those that a modifier on the consumer can cure are left out.
    """
    fields: set[str] = set()
    times: dict[str, int] = {}
    for violation in violations:
        remedy = remedy_of(violation)
        if not (modifiers and remedy.modifier):
            fields.update(remedy.fields)
            if text := remedy.instruction.format(spell(consumer.registers("src0"))):
                times[text] = max(violation.missing if remedy.fills else 1, times.get(text, 0))
    wait_states = times.pop(NOP, 0)
    instructions = tuple(text for text, number in times.items() for _ in range(number))
    return Insertion(frozenset(fields), wait_states, instructions)


def with_remedies(found: Iterable[Mapping[Step, list[Violation]]]) -> dict[int, list[Violation]]:
    """Return the violations of rows that name a remedy, by consumer and in text order."""
    by_consumer: dict[int, list[Violation]] = {}
    for of_kernel in found:
        for (_, index), violations in sorted(of_kernel.items(), key=lambda item: item[0][1]):
            if named := [one for one in violations if one.row.remedy]:
                by_consumer.setdefault(index, []).extend(named)
    return by_consumer
