"""Phrases about occupancy and registers, which the text and HTML reports share."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis import occupancy
from asmlint.analysis.occupancy import Occupancy, Resource
from asmlint.report.data import KernelReport
from asmlint.report.words import line_name, listed
from asmlint.rules.wording import counted

NAMES = {
    occupancy.VGPRS: "vector registers",
    occupancy.SGPRS: "SGPRs",
    occupancy.LDS: "bytes of LDS",
}
HEADS = ("used", "waves it allows", "to gain a wave", "room left", "resource")


def cells(resource: Resource) -> tuple[object, ...]:
    """Return a resource's row under `HEADS`."""
    shed = f"-{resource.to_gain_a_wave}" if resource.to_gain_a_wave else "-"
    name = NAMES[resource.name] + (", as seen in the code" * (resource.basis == occupancy.SEEN))
    return resource.used, resource.waves_per_simd, shed, resource.room, name


def occupancy_sentences(kernel: KernelReport) -> Iterator[str]:
    """Say how many waves a launch gets, why, and what would gain more."""
    if not (printed := kernel.occupancy):
        return
    launched = printed.resident
    yield what_limits(launched)
    if printed.waves_per_simd != launched.waves_per_simd:
        yield (
            f"LLVM's figure is {printed.waves_per_simd}: it does not count whole workgroups, "
            "granules of LDS, or LDS that is given at launch."
        )
    if kernel.waves is None:
        yield "The workgroup size is unknown, so that is the best case."
    lds = next(one for one in launched.resources if one.name == occupancy.LDS)
    unplaced = any(one.unpriced and not one.addresses for one in kernel.accesses)
    based = any(buffer.unknown_base for buffer in kernel.buffers)
    if (unplaced or based) and (lds.basis == occupancy.SEEN or not lds.used):
        yield "Some LDS addresses are unknown, so the launch may need more LDS than is counted."


def what_limits(launched: Occupancy) -> str:
    """Say how many waves fit, and what would gain more."""
    waves, most = launched.waves_per_simd, launched.most_waves_per_simd
    count = f"{waves} of {most} waves fit on a SIMD" if waves else "Not even one workgroup fits"
    if launched.limited_by == [occupancy.SLOTS]:
        return f"All {most} waves fit on a SIMD."
    if launched.limited_by == [occupancy.WORKGROUPS]:
        return f"{count}, limited by the size of the workgroups; another size may fit more."
    limits = [one for one in launched.resources if one.name in launched.limited_by]
    used = listed(f"{one.used} {NAMES[one.name]}" for one in limits)
    fewer = listed(f"{one.to_gain_a_wave} fewer {NAMES[one.name]}" for one in limits)
    return f"{count}, limited by {used}; {fewer} would make it {launched.next_waves_per_simd}."


def peaks(kernel: KernelReport, path: str) -> str:
    """Say how many registers are live at most, and where."""
    vector, scalar = kernel.live_registers.vector_peak, kernel.live_registers.scalar_peak
    return (
        f"Live at the peak: {counted(vector.registers, 'vector register')} "
        f"(line {line_name(vector.where, path)}) and {counted(scalar.registers, 'SGPR')} "
        f"(line {line_name(scalar.where, path)})."
    )
