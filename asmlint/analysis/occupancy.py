"""How many waves of a kernel fit on a SIMD, what limits them, and what would gain one.

The first figure is the one that LLVM prints, from the descriptor. A launch may get fewer, because
workgroups come whole, LDS comes in granules, and more of it can be added at launch.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING

from asmlint.isa import registers
from asmlint.isa.abi import launch
from asmlint.isa.lds import BANK_BYTES
from asmlint.isa.occupancy import ACCUM_GRANULE, CAPACITIES, WGP_MODE, Capacity
from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE, Subtarget
from asmlint.program.kernels import Kernel

if TYPE_CHECKING:
    from asmlint.analysis.lds.behaviour import LdsBehaviour

VGPRS, SGPRS, LDS, WORKGROUPS, SLOTS = "vgprs", "sgprs", "lds", "workgroups", "slots"
LDS_FIELD = "group_segment_fixed_size"
DECLARED, SEEN = "declared", "seen"


@dataclass(frozen=True)
class Resource:
    """What a kernel takes of one resource: registers for each wave, or bytes for each workgroup."""

    name: str
    used: int
    basis: str  # "declared" by the descriptor or metadata, or "seen" in the code
    waves_per_simd: int  # if nothing else limited them
    to_gain_a_wave: int | None  # how much less it must be; None if it need not, or if none can be
    room: int  # how much more it can be before a wave is lost


@dataclass(frozen=True)
class Occupancy:
    """The waves on a SIMD. Every resource with a `to_gain_a_wave` must shrink to gain one."""

    waves_per_simd: int  # 0 if a workgroup does not fit
    most_waves_per_simd: int
    limited_by: list[str]  # resources, or else "workgroups" (their size and count) or "slots"
    next_waves_per_simd: int | None  # what shrinking would give
    resources: list[Resource]
    at_launch: Occupancy | None = None  # with whole workgroups and granules, and the LDS seen

    @property
    def resident(self) -> Occupancy:
        """The figures that a launch gets."""
        return self.at_launch or self


@dataclass(frozen=True)
class _Fit:
    """Counts the waves that fit, for one way of making workgroups."""

    subtarget: Subtarget
    capacity: Capacity
    sizes: tuple[int, ...]  # the fewest and most waves that a workgroup may have; the best counts
    whole: bool  # registers go to whole workgroups and LDS in granules, which LLVM leaves out

    def waves(self, vgprs: int = 0, sgprs: int = 0, lds: int = 0) -> int:
        capacity, subtarget = self.capacity, self.subtarget
        steps = (waves for above, waves in capacity.sgpr_steps if sgprs > above)
        allocated = _round_up(max(vgprs, 1), subtarget.vgpr_granule)
        by_registers = min(capacity.slots, subtarget.vgpr_file // allocated, *steps)
        places = capacity.simds * (by_registers if self.whole else capacity.slots)
        taken = _round_up(lds, capacity.lds_granule) if self.whole else lds
        by_lds = capacity.lds_bytes // taken if taken else places
        most = max(
            size * min(places // size, by_lds, capacity.barriers if size > 1 else places)
            for size in self.sizes
        )
        return min(by_registers, -(-most // capacity.simds))


def occupancy_of(kernel: Kernel, lds: LdsBehaviour | None = None) -> Occupancy:
    """Work out a kernel's occupancy. With `lds`, the bytes that it is seen to touch count too."""
    subtarget, capacity = kernel.code.subtarget, _capacity(kernel)
    used = {VGPRS: _vgprs(kernel, capacity), SGPRS: _sgprs(kernel)}
    declared, seen = declared_lds(kernel), lds_seen(lds) if lds else 0
    touched = (declared, DECLARED) if declared is not None and declared >= seen else (seen, SEEN)
    fixed = touched if declared is None else (declared, DECLARED)
    fit = _Fit(subtarget, capacity, _sizes(kernel, kernel.size_is_stated), whole=False)
    printed = _occupancy(fit, used | {LDS: fixed})
    fit = replace(fit, sizes=_sizes(kernel, bool(kernel.workgroup_size)), whole=True)
    return replace(printed, at_launch=_occupancy(fit, used | {LDS: touched}))


def waves_with_lds(kernel: Kernel, size: int) -> int:
    """Return the waves on a SIMD that a launch would get with so many bytes of LDS."""
    capacity, sizes = _capacity(kernel), _sizes(kernel, bool(kernel.workgroup_size))
    fit = _Fit(kernel.code.subtarget, capacity, sizes, whole=True)
    return fit.waves(_vgprs(kernel, capacity)[0], _sgprs(kernel)[0], size)


def declared_lds(kernel: Kernel) -> int | None:
    """Return the bytes of LDS that a kernel asks for itself, if it has a descriptor or metadata."""
    unasked = 0 if kernel.descriptor else None
    size = kernel.descriptor.get(LDS_FIELD, _metadata(kernel).get(LDS_FIELD, unasked))
    return None if size is None else max(size, 0)


def lds_seen(lds: LdsBehaviour) -> int:
    """Return the end of the highest LDS bytes that are surely touched, at a known address."""
    every = (access for found in lds.accesses.values() for access in found)
    known = (one for one in every if one.dwords and not (one.window or one.pattern.ranged))
    return BANK_BYTES * max((one.low + one.dwords.bit_length() for one in known), default=0)


def _occupancy(fit: _Fit, uses: dict[str, tuple[int, str]]) -> Occupancy:
    amounts = {name: used for name, (used, _) in uses.items()}
    waves, subtarget = fit.waves(**amounts), fit.subtarget
    largest = {
        VGPRS: min(subtarget.vgprs << fit.capacity.one_vector_file, subtarget.vgpr_file),
        SGPRS: subtarget.sgprs + launch.reserved_sgprs({}) * bool(fit.capacity.sgpr_steps),
        LDS: min(subtarget.lds_bytes, fit.capacity.lds_bytes),
    }

    def most_for(name: str, wanted: int) -> int:
        return _last(largest[name], lambda amount: fit.waves(**{name: amount}) >= wanted)

    can_gain = fit.waves() > waves
    shrunk = {name: min(used, most_for(name, waves + 1)) for name, used in amounts.items()}
    resources = [
        Resource(
            name,
            used,
            basis,
            fit.waves(**{name: used}),
            (used - shrunk[name] or None) if can_gain else None,
            max(most_for(name, waves) - used, 0),
        )
        for name, (used, basis) in uses.items()
    ]
    limits = [one.name for one in resources if one.to_gain_a_wave]
    return Occupancy(
        waves,
        fit.capacity.slots,
        limits or [SLOTS if waves == fit.capacity.slots else WORKGROUPS],
        fit.waves(**shrunk) if can_gain else None,
        resources,
    )


def _last(largest: int, holds: Callable[[int], bool]) -> int:
    """Return the last number up to `largest` for which something holds that holds for less."""
    return bisect_left(range(largest + 1), True, key=lambda number: not holds(number)) - 1


def _round_up(number: int, granule: int) -> int:
    return -(-number // granule) * granule


def _capacity(kernel: Kernel) -> Capacity:
    capacity = CAPACITIES[kernel.code.subtarget.name]
    return capacity if kernel.descriptor.get(WGP_MODE, 1) else capacity.in_cu_mode()


def _metadata(kernel: Kernel) -> dict[str, int]:
    metadata = kernel.code.unit.metadata.get(kernel.name)
    return metadata.numbers if metadata else {}


def _sizes(kernel: Kernel, fixed: bool) -> tuple[int, ...]:
    """Return the fewest and the most waves that a workgroup may have."""
    allowed = _metadata(kernel).get("max_flat_workgroup_size", 0)
    largest = allowed if 0 < allowed < MAX_WORKGROUP_SIZE else MAX_WORKGROUP_SIZE
    threads = prod(kernel.workgroup_size) if kernel.workgroup_size else largest
    waves = -(-threads // kernel.code.subtarget.wave_size)
    return (waves,) if fixed else (1, waves)


def _declared(kernel: Kernel, field: str, number: str, reserved: int = 0) -> int | None:
    """Return a count of registers. A built descriptor has it rounded up, and metadata exactly."""
    exact = _metadata(kernel).get(number)
    if field not in kernel.descriptor:
        return exact
    count = max(kernel.descriptor[field], 0)
    if not kernel.code.unit.assumptions.disassembled:
        return count + reserved
    return exact if exact and 0 <= count - exact < launch.SGPR_GRANULE // 2 else count


def _vgprs(kernel: Kernel, capacity: Capacity) -> tuple[int, str]:
    if (declared := _declared(kernel, "next_free_vgpr", "vgpr_count")) is not None:
        return declared, DECLARED
    plain = ((kernel.registers & registers.VGPRS) >> registers.VGPR0).bit_length()
    accumulators = ((kernel.registers & registers.AGPRS) >> registers.AGPR0).bit_length()
    if accumulators and capacity.one_vector_file:
        return _round_up(plain, ACCUM_GRANULE) + accumulators, SEEN
    return max(plain, accumulators), SEEN


def _sgprs(kernel: Kernel) -> tuple[int, str]:
    """Count SGPRs, with those that are reserved on the targets on which they limit waves."""
    shared = bool(_capacity(kernel).sgpr_steps)
    reserved = launch.reserved_sgprs(kernel.descriptor) if shared else 0
    if (declared := _declared(kernel, "next_free_sgpr", "sgpr_count", reserved)) is not None:
        return declared, DECLARED
    own = kernel.registers & registers.span(0, kernel.code.subtarget.sgprs)
    return own.bit_length() + reserved, SEEN
