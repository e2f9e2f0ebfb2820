"""Ask the recognizer how many wait states each kind of consumer needs after one instruction.

Several rows can apply to one pair, and the longest counts. So a row alone is no answer: an MFMA is
a VALU instruction too, but DPP must wait for its result far longer than for any other's.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from asmlint.analysis.hazards.mitigations import Between, judge
from asmlint.analysis.hazards.recognizer import HazardRecognizer
from asmlint.analysis.hazards.tracks import HazardRules
from asmlint.isa import instructions
from asmlint.isa.hazards.rows import Hazard
from asmlint.isa.selectors import matches, tags_in
from asmlint.isa.tags import OPERAND_TAGS
from asmlint.program.decoding.tags import fixed_tags
from asmlint.program.ops import InstructionDesc, Op
from asmlint.syntax.values import Register


class Demanded(NamedTuple):
    """What the recognizer asks before a row's consumers, but for those of an earlier answer."""

    row: Hazard
    registers: int
    wait_states: int


def demands_after(producer: Op, rules: HazardRules) -> list[Demanded]:
    """Return the rows that decide the answer for some consumer, the longest first."""
    recognizer = HazardRecognizer(rules, {})
    recognizer.issue(0, producer)
    between = Between((), producer, ())
    rows = [row for row in rules.produced_by(producer, rules.rows) if not (row.remedy or row.via)]
    # Of rows that ask as much, the graver and then the wider one speaks for the others.
    rows.sort(key=lambda row: (-row.needs(producer.desc.passes), -row.grade, -len(_of(row, rules))))
    found = []
    for row in rows:
        registers = producer.registers(row.producer.operands) & row.producer.among
        registers &= row.consumer.among
        if row.producer.operands and not registers:
            continue
        for consumer in _consumers(row, producer, registers, rules):
            broken = recognizer.violations(consumer)
            held = [
                one for one in broken if one.row in rows and judge(one, between, rules.pedantic)
            ]
            if held and (longest := min(held, key=lambda one: rows.index(one.row))).row is row:
                found.append(Demanded(row, registers, longest.needed))
                break
    return found


def _consumers(row: Hazard, producer: Op, registers: int, rules: HazardRules) -> Iterator[Op]:
    """Yield an instruction of each kind that a row names, which uses registers just as it says."""
    first, count = (registers & -registers).bit_length() - 1, registers.bit_count()
    role = [*row.consumer.operands.split(), "reads"][0]
    operands = {role: Register("v", max(first, 0), count + (row.overlap == "partial"))}
    writes = role in ("writes", "vdst")
    own = [producer.desc] if matches(row.consumer.selector, producer.desc.tags) else []
    for desc in own if row.same_opcode else (*_of(row, rules), *own):
        yield replace(
            producer,
            desc=desc,
            operands=dict(operands),
            modifiers={},
            reads=0 if writes else registers,
            writes=registers if writes else 0,
            low_half=0,
            high_half=0,
            pair=(),
        )


@cache
def _kinds(target: str, told_apart: frozenset[str]) -> list[frozenset[str]]:
    """Return the distinct sets of some tags that a target's instructions have."""
    forms = (f for name in instructions.mnemonics(target) for f in instructions.forms(target, name))
    return list(dict.fromkeys(told_apart.intersection(fixed_tags(form)) for form in forms))


def _of(row: Hazard, rules: HazardRules) -> list[InstructionDesc]:
    selectors = frozenset(one.consumer.selector for one in rules.rows if not one.remedy)
    return _descriptors(row.consumer.selector, rules.subtarget.name, selectors)


@cache
def _descriptors(selector: str, target: str, every: frozenset[str]) -> list[InstructionDesc]:
    """Return one for each kind of instruction that a selector names and the others tell apart."""
    kinds = _kinds(target, frozenset(tags_in(every)))
    by_operands = tags_in([selector]) & OPERAND_TAGS.keys()
    fitting = [tags for tags in kinds if matches(selector, tags)] or [
        tags | by_operands for tags in kinds if matches(selector, tags | by_operands)
    ]
    return [InstructionDesc("", tags) for tags in fitting]
