"""Record chosen registers each time that a chosen line has run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import LaunchError
from asmlint.emulator.faults import GroupId
from asmlint.emulator.values.value import Array
from asmlint.isa.registers import VGPR0, members, spell
from asmlint.syntax.statements import parse_instruction
from asmlint.syntax.values import Register

if TYPE_CHECKING:
    from asmlint.emulator.machine import Machine
    from asmlint.emulator.waves import Waves

MOST_SAMPLES = 256  # for each line


@dataclass(frozen=True)
class Sample:
    """Some registers of one wave, just after a line has run. An SGPR has one number."""

    line: int
    workgroup: GroupId
    wave: int
    registers: dict[str, Array]  # of uint32
    unwritten: dict[str, Array]  # the bits of those that are undefined


def watch(machine: Machine, wanted: Mapping[int, str]) -> list[Sample]:
    """Return a list that fills with samples as the machine runs."""
    code, samples = machine.launch.code, list[Sample]()
    for line, text in wanted.items():
        items = parse_instruction(f"watch {text}", code.unit.symbols).items
        if not items or not all(
            isinstance(item.value, Register) and item.value.count for item in items
        ):
            raise LaunchError(f"{text!r} is not a list of registers, such as `v0, s[4:5], exec`")
        registers = [
            n
            for item in items
            if isinstance(item.value, Register)
            for n in members(item.value.mask)
        ]
        indices = {
            index
            for index, origin in enumerate(code.origins)
            if any(step.line == line and step.source is code.unit.source for step in origin.chain())
        }
        if not indices:
            raise LaunchError(f"line {line} has no instruction to watch")
        taken = list[Sample]()
        for index in (
            index for index in indices if index + 1 not in indices
        ):  # the end of a macro call
            machine.watchers.setdefault(index, []).append(
                partial(_sample, line, registers, taken, samples)
            )
    return samples


def _sample(
    line: int, registers: list[int], taken: list[Sample], samples: list[Sample], waves: Waves
) -> None:
    launch, shape = waves.machine.launch, (*waves.shape[:2], 1)
    active = np.broadcast_to(True if waves.active is None else waves.active, shape)
    for group, wave, _ in np.argwhere(active)[: MOST_SAMPLES - len(taken)].tolist():
        sample = Sample(line, launch.group_id(waves.groups[group]), wave, {}, {})
        for number in registers:
            value, whole = (
                waves.registers[launch.place_of(number)],
                waves.shape if number >= VGPR0 else shape,
            )
            undefined = np.uint32(0) if value.undefined is None else value.undefined
            for into, array in ((sample.registers, value.array), (sample.unwritten, undefined)):
                into[spell(1 << number)] = np.broadcast_to(array, whole)[group, wave].copy()
        taken.append(sample)
        samples.append(sample)
