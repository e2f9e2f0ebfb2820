"""The phrases that the text and HTML reports share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from asmlint.analysis.lds.bank_maps import LaneBanks
from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.report.data import (
    AccessReport,
    ArgumentLimit,
    BufferReport,
    KernelReport,
    LoopReport,
    Time,
    Where,
)
from asmlint.rules.wording import counted, in_bytes, lds_range

CAUSES = ("issue", "nops", "MFMA stall", "LDS stall")
NO_CURE = "No padding or swizzle that was tried removes every conflict."
_LONGEST_LABEL = 21


def parts(time: Time) -> tuple[int, int, int, int]:
    """Return a time's cycles for each of `CAUSES`."""
    return time.issue, time.nops, time.matrix_stall, time.lds_stall


def line_name(where: Where, path: str) -> str:
    """Name an instruction's line, with its file if that is not the reported one."""
    return str(where.line) if where.path == path else f"{os.path.basename(where.path)}:{where.line}"


def kernel_title(kernel: KernelReport) -> str:
    """Name a kernel, with its waves."""
    name = kernel.demangled or kernel.name or "(unnamed code)"
    return f"{name}, {counted(kernel.waves, 'wave')}" if kernel.waves else name


def matrix_use(loop: LoopReport) -> str:
    """Give the matrix unit's share of a trip."""
    return f"{loop.matrix_use:.0%}" if loop.matrix_busy else "-"


def verdict(access: AccessReport) -> str:
    """Say how an access fares at the banks."""
    if access.ways is None:
        return access.note
    text = f"{access.ways}-way conflict" if access.ways > 1 else "no conflict"
    return text + (" (lane groups assumed)" if access.basis == "assumed" else "")


def buffer_title(buffer: BufferReport) -> str:
    """Say where a buffer is."""
    return lds_range(buffer.start, buffer.end, buffer.unknown_base)


def buffer_verdict(buffer: BufferReport) -> str:
    """Say how a buffer's accesses fare, and how evenly they load the banks in total."""
    ways, load = buffer.ways, buffer.load
    first = {None: "conflicts not worked out", 1: "no conflict"}.get(ways, f"up to {ways}-way")
    if not load:
        return first
    spread = f"{min(load)} to {max(load)}" if min(load) < max(load) else str(load[0])
    text = f"{first}; load of {spread} on each of {len(load)} banks"
    if heavy := buffer.overloaded:
        text += f"; IMBALANCED on {'banks' if heavy[1:] else 'bank'} {lane_ranges(heavy)}"
    return text


def lacks_cure(buffer: BufferReport) -> bool:
    """Say whether a buffer has conflicts and no advice."""
    return (buffer.ways or 0) > 1 and not buffer.advice


def mnemonics(accesses: Iterable[AccessReport]) -> list[str]:
    """Return the first word of each access."""
    return [access.text.partition(" ")[0] for access in accesses]


def phase_label(phase: Sequence[LaneBanks]) -> str:
    """Name the lanes that are served together, in as much detail as fits beside a heat map."""
    lanes = lane_ranges([lane.lane for lane in phase])
    labels = f"lanes {lanes}", lanes, counted(len(phase), "lane")
    return next(label for label in labels if len(label) <= _LONGEST_LABEL)


def limit(argument: ArgumentLimit) -> str:
    """Say at what offset into an argument its addresses go wrong."""
    return in_bytes(argument.limit) if argument.limit else "a factor of 2^24"
