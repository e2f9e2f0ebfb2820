"""The part of a report that is about LDS accesses and buffers."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.bank_maps import BankMap, bank_map, load_by_bank, overloaded
from asmlint.analysis.lds.banks import worst_conflict
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.buffers import buffers
from asmlint.analysis.lds.cures.search import cures
from asmlint.analysis.lds.lane_formulas import address_formulas
from asmlint.analysis.timing.lds_costs import why_unpriced
from asmlint.analysis.timing.timeline import Timeline
from asmlint.isa.lds import PHASES
from asmlint.program.kernels import Kernel
from asmlint.report.data import AccessReport, Advice, BufferReport
from asmlint.report.times import text_of, where


def unpriced_because(kernel: Kernel, lds: LdsBehaviour, index: int) -> str:
    """Say why an instruction's conflicts are not known for every wave and trip, if they are not."""
    op, subtarget = kernel.code.ops[index], kernel.code.subtarget
    accesses = lds.accesses.get(index, [])
    left = [one for one in accesses if not worst_conflict([one], op, subtarget)]
    if left or not accesses:
        return why_unpriced(op, left) or ""
    return "on some path no address was recovered" if index in lds.unresolved else ""


def access_reports(
    kernel: Kernel,
    lds: LdsBehaviour,
    timeline: Timeline,
    unpriced: dict[int, str],
    places: dict[int, str],
) -> tuple[list[AccessReport], list[BankMap]]:
    """Describe some accesses, the worst first. Accesses that look alike share a map.

    `unpriced` has each of them, with what `unpriced_because` says.
    """
    code, reports = kernel.code, []
    maps: dict[BankMap, int] = {}
    for index in unpriced:
        op, accesses = code.ops[index], lds.accesses.get(index, [])
        worst, timed = worst_conflict(accesses, op, code.subtarget), timeline.lds.get(index)
        shown, cost = worst or (next(iter(accesses), None), None)
        reports.append(
            AccessReport(
                where(code, index),
                text_of(code, index),
                _formulas(shown) if shown else [],
                cost.ways if cost else None,
                cost.extra_cycles if cost else 0,
                timed.request.data_cycles if timed else None,
                cost.phases.basis_for(code.subtarget, op.desc.opcode) if cost else None,
                maps.setdefault(bank_map(*worst), len(maps)) if worst else None,
                "" if worst else unpriced[index] or "consecutive lanes cannot conflict",
                unpriced[index],
                places[index],
            )
        )
    reports.sort(key=lambda one: (-one.extra_bank_cycles, not one.unpriced, not one.ways))
    return reports, list(maps)


def _formulas(access: Access) -> list[str]:
    if access.shape.tile:
        first, last = access.starts[0] - access.window, access.end - access.window - 1
        return [("base + " if access.window else "") + f"{first} to {last}"]
    return [
        ("base + " if access.window else "")
        + formula
        + (" + data" if access.pattern.ranged else "")
        for formula in address_formulas(access)
    ]


def buffer_reports(
    kernel: Kernel, lds: LdsBehaviour, accesses: list[AccessReport], maps: list[BankMap]
) -> Iterator[BufferReport]:
    """Describe each buffer, with the cures for its conflicts."""
    priced = {one.where.index: maps[one.map] for one in accesses if one.map is not None}
    tables = [row.banks for row in PHASES if kernel.code.subtarget.name in row.targets]
    unpriced = {one.where.index for one in accesses if one.unpriced}
    unplaced = {index for index in unpriced if not lds.accesses.get(index)}
    unplaced |= {*lds.unresolved, *lds.flat}
    described = {one.where.index for one in accesses}
    for buffer in buffers(kernel, lds):
        if not described.issuperset(buffer.instructions):
            continue
        own = [priced[index] for index in buffer.instructions if index in priced]
        banks = max((one.banks for one in own), default=min(tables, default=0))
        ways = max((one.ways for one in own), default=None)
        load = load_by_bank(buffer.accesses(lds), banks) if banks else []
        found = cures(buffer, kernel, lds) if ways and ways > 1 else []
        yield BufferReport(
            buffer.start,
            buffer.end,
            bool(buffer.window),
            [where(kernel.code, index) for index in buffer.instructions],
            ways,
            load if any(load) else [],
            overloaded(load) if any(load) else [],
            [
                Advice(c.description, c.extra_bytes, c.as_data(), c.summary, c.new_offsets)
                for c in found
            ],
            [where(kernel.code, index) for index in buffer.instructions if index in unpriced],
            [where(kernel.code, index) for index in sorted(unplaced - {*buffer.instructions})],
        )
