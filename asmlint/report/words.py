"""The phrases that the text and HTML reports share."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from asmlint.analysis.lds.bank_maps import BankMap, LaneBanks
from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.analysis.timing.memory_costs import CONTIGUOUS
from asmlint.lint.kernel_names import without_parameters
from asmlint.report.data import (
    AccessReport,
    ArgumentLimit,
    BlockReport,
    BufferReport,
    GlobalAccess,
    KernelReport,
    LoopReport,
    Time,
    Where,
)
from asmlint.rules.wording import counted, in_bytes, lds_range

CAUSES = (
    "issue",
    "nops",
    "matrix stall",
    "LDS stall",
    "memory stall",
    "delay",
    "barrier",
    "other waves",
)
LIMITS = {
    "issue": "instruction issue",
    "matrix": "the matrix unit",
    "valu": "the VALU",
    "transcendental": "the transcendental unit",
    "lds_throughput": "the throughput of the LDS",
    "memory_throughput": "the throughput of memory",
    "lds": "waits for the LDS",
    "memory": "waits for memory",
    "delay": "delays between instructions",
    "barrier": "barriers",
    "nops": "nops",
}
NO_CURE = "No padding or swizzle that was tried removes every conflict."
_UNNAMED = "(unnamed code)"


def listed(items: Iterable[str]) -> str:
    """Write `a, b and c`."""
    every = list(items)
    return " and ".join(filter(None, (", ".join(every[:-1]), *every[-1:])))


def parts(time: Time) -> tuple[int, ...]:
    """Return a time's cycles for each of `CAUSES`."""
    stalls = time.matrix_stall, time.lds_stall, time.memory_stall
    return time.issue, time.nops, *stalls, time.delay, time.barrier, time.shared


def causes_in(times: Iterable[Time]) -> list[int]:
    """Return the places in `CAUSES` of those that any of some times has."""
    return [cause for cause, own in enumerate(zip(*map(parts, times), strict=True)) if any(own)]


def share(part: int, whole: int) -> str:
    """Write a percentage, which is 0 only for nothing."""
    return "<1%" if 0 < 200 * part <= whole else f"{min(part / (whole or 1), 1):.0%}"


def unmodelled(gaps: Mapping[str, int]) -> str:
    """Say what a time leaves out or assumes, with the count of instructions for each."""
    return ", ".join(f"{label} ({count})" for label, count in gaps.items())


def place_name(one: LoopReport | BlockReport) -> str:
    """Name a loop or block, with the function that holds it."""
    inside = f"in {one.function}" if one.function not in ("", one.label) else ""
    hot = "(hot)" if isinstance(one, LoopReport) and one.hot else ""
    return " ".join(filter(None, (one.label, inside, hot)))


def line_name(where: Where, path: str) -> str:
    """Name an instruction's line, with its file if that is not the reported one."""
    return str(where.line) if where.path == path else f"{os.path.basename(where.path)}:{where.line}"


def short_name(kernel: KernelReport) -> str:
    """Name a kernel, without the parameters that it has in C++."""
    is_plain = kernel.demangled == kernel.name
    return (kernel.name if is_plain else without_parameters(kernel.demangled)) or _UNNAMED


def kernel_kind(kernel: KernelReport) -> str:
    """Say how many waves a kernel has, or what other code is."""
    waves = counted(kernel.waves, "wave") if kernel.waves else ""
    return {"function": "a function", "unreached": "which no kernel reaches"}.get(
        kernel.kind, waves
    )


def kernel_title(kernel: KernelReport) -> str:
    """Name a kernel in full, with its waves."""
    return ", ".join(filter(None, (kernel.demangled or _UNNAMED, kernel_kind(kernel))))


def hot_loop(kernel: KernelReport) -> LoopReport | None:
    """Return a kernel's hot loop."""
    return next((loop for loop in kernel.loops if loop.hot), None)


def coalescing(access: GlobalAccess) -> str:
    """Say how well an access's lanes share cache lines."""
    times = access.cache_lines / (access.fewest_cache_lines or 1)
    if access.assumed == CONTIGUOUS:
        return "unknown, taken as full"
    text = f"{1 / times:.0%}" if times > 1 else "full"
    return f"{text}, assumed" if access.assumed else text


def matrix_use(loop: LoopReport) -> str:
    """Give the matrix unit's share of a trip."""
    return f"{loop.matrix_use:.0%}" if loop.matrix_busy else "-"


def verdict(access: AccessReport) -> str:
    """Say how an access fares at the banks."""
    if access.ways is None:
        return f"conflicts unknown, as {access.note}" if access.unpriced else access.note
    text = f"{access.ways}-way conflict" if access.ways > 1 else "no conflict"
    if access.unpriced:
        text += f" where it was priced; elsewhere unknown, as {access.unpriced}"
    return text + (" (lane groups assumed)" if access.basis == "assumed" else "")


def buffer_title(buffer: BufferReport) -> str:
    """Say where a buffer is."""
    return lds_range(buffer.start, buffer.end, buffer.unknown_base)


def buffer_verdict(buffer: BufferReport) -> str:
    """Say how a buffer's accesses fare, and how evenly they load the banks in total."""
    ways, load = buffer.ways, buffer.load
    unknown = counted(len(buffer.unpriced), "access")
    if ways is None:
        first = "conflicts unknown" if buffer.unpriced else "its lanes cannot conflict"
    elif ways > 1:
        first = f"up to {ways}-way" + f", and unknown in {unknown}" * bool(buffer.unpriced)
    elif buffer.unpriced:
        first = f"conflicts unknown in {unknown}, and none in the rest"
    else:
        first = "no conflict seen" if buffer.unplaced else "no conflict"
    if buffer.unplaced:
        first += f"; {counted(len(buffer.unplaced), 'access')} at unknown addresses may reach it"
    if not load:
        return first
    spread = f"{min(load)} to {max(load)}" if min(load) < max(load) else str(load[0])
    text = f"{first}; load of {spread} on each of {len(load)} banks"
    if heavy := buffer.overloaded:
        text += f"; IMBALANCED on {_numbered('bank', heavy)}"
    return text


def lacks_cure(buffer: BufferReport) -> bool:
    """Say whether a buffer has conflicts and no advice."""
    return (buffer.ways or 0) > 1 and not buffer.advice


def mnemonics(accesses: Iterable[AccessReport]) -> list[str]:
    """Return the first word of each access."""
    return [access.text.partition(" ")[0] for access in accesses]


def phase_label(phase: Sequence[LaneBanks]) -> str:
    """Name the lanes that are served together."""
    return _numbered("lane", [lane.lane for lane in phase])


def collisions(banks: BankMap) -> list[str]:
    """Name each set of lanes that wait for one another, with the banks that they all want."""
    found: dict[tuple[int, tuple[int, ...]], list[int]] = defaultdict(list)
    for phase in banks.phases:
        by_bank: dict[int, list[LaneBanks]] = defaultdict(list)
        for lane in phase:
            for bank in lane.banks:
                by_bank[bank].append(lane)
        for bank, lanes in sorted(by_bank.items()):
            if lanes[1:] and (ways := min(lane.ways for lane in lanes)) > 1:
                found[ways, tuple(lane.lane for lane in lanes)].append(bank)
    return [
        f"{_numbered('lane', lanes)} on {_numbered('bank', own)} ({ways}-way)"
        for (ways, lanes), own in sorted(found.items(), key=lambda pair: (-pair[0][0], pair[0][1]))
    ]


def _numbered(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {lane_ranges(numbers)}"


def limit(argument: ArgumentLimit) -> str:
    """Say at what offset into an argument its addresses go wrong."""
    return in_bytes(argument.limit) if argument.limit else "a factor of 2^24"
