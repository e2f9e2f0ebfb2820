"""`waitcnt/`: the first use of something that has not arrived."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

from asmlint.analysis.waitcnt.in_flight import EarlyUse, KernelScoreboard
from asmlint.analysis.waitcnt.scoreboard import Awaited
from asmlint.analysis.waitcnt.weak_waits import Pending, WeakWait, weak_wait
from asmlint.isa.counters import Counter, wait_instructions
from asmlint.isa.lds import Use
from asmlint.isa.registers import spell
from asmlint.isa.selectors import matches
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.waitcnt_docs import DMA, OVERWRITE, PEDANTIC, READ
from asmlint.rules.wording import counted, lds_byte

_CONDITIONS = {
    "": "",
    "expert": " in expert scheduling mode",
    "xnack": " in case it is replayed after a page fault",
}


def check_registers(context: Context) -> Iterator[RawFinding]:
    """Report each first use of a register that is still on its way."""
    for kernel in context.program.kernels:
        counters = context.counters(kernel)
        unconfirmed = context.feasible(kernel).unconfirmed
        yield from _early_uses(context, counters, pedantic=False, unconfirmed=unconfirmed)


def check_lds(context: Context) -> Iterator[RawFinding]:
    """Report each first use of LDS bytes on their way, and then what only LLVM waits for."""
    for kernel in context.program.kernels:
        overlaps = list(_dma_overlaps(context, kernel)) if DMA.code in context.enabled else []
        yield from overlaps
        if context.pedantic and PEDANTIC.code in context.enabled:
            reported = {report.index for report in overlaps}
            counters = KernelScoreboard(kernel, pedantic_after=context.counters(kernel))
            extra = _early_uses(context, counters, pedantic=True)
            yield from (report for report in extra if report.index not in reported)


def _early_uses(
    context: Context,
    counters: KernelScoreboard,
    pedantic: bool,
    unconfirmed: Container[tuple[int, int]] = (),
) -> Iterator[RawFinding]:
    for use in counters.early_uses():
        place, counts = counters.cure(use)
        need = Need(place, counts=counts, after=[one.at for one in use.awaited])
        finding = _early_use(context, use, pedantic)
        if all((use.index, one.at) in unconfirmed for one in use.awaited):
            message = f"{finding.message} (that path was not shown to run)"
            finding = replace(finding, severity="hint", message=message)
        yield RawFinding(use.index, finding, [need])


def _fields(counts: dict[Counter, int]) -> str:
    return " and ".join(wait.removeprefix("s_waitcnt ") for wait in wait_instructions(counts))


def _early_use(context: Context, use: EarlyUse, pedantic: bool) -> Finding:
    code, counts = context.code, use.counts
    lead = min(use.awaited, key=lambda one: (not one.fresh, one.event.only, one.weakest, -one.at))
    overwrites = lead.event.holds_sources or not code.ops[use.index].reads & lead.registers
    registers = 0
    for one in use.awaited:
        registers |= one.registers * (one.at == lead.at)
    user, load = context.mnemonic(use.index), context.mnemonic(lead.at)
    verb = "overwrites" if overwrites else "reads"
    what = f"{user} {verb} {spell(registers)}" if registers else f"{user} runs"
    # With vmcnt drained, a flat load is late only if its address is in LDS.
    only_if_lds = code.subtarget.counters.memory.counter not in counts and all(
        "flat" in code.ops[a.at].desc.tags and not a.event.only for a in use.awaited
    )
    # A full counter may have stalled the wave for it, and a replay needs a page fault.
    counter = lead.event.counter
    overflows = not counter.stalls and lead.weakest == counter.maximum - 1
    doubtful = pedantic or only_if_lds or overflows or lead.event.only == "xnack"
    doubtful |= all(one.event.rarely_fails for one in use.awaited)
    severity: Severity = "error" if lead.fresh and not doubtful else "warning"
    if all(
        a.event.harmless and matches(a.event.harmless, code.ops[a.at].desc.tags)
        for a in use.awaited
    ):
        severity = "hint"
    pending = [Pending(one.at, one.event, one.weakest) for one in (lead, *use.awaited)]
    weak = weak_wait(code.ops, use.block, use.index, pending)
    if pedantic:
        message = f"{what} while LLVM takes {load} to be in flight; it waits for {_fields(counts)}"
    else:
        done = "read" if lead.event.holds_sources else "written"
        path = "" if lead.fresh else "on a path over a branch, "
        message = f"{path}{what} before {load} is sure to have {done} it; "
        message += _reason(lead, counts, weak)
        message += " unless the address is global" * only_if_lds + _CONDITIONS[lead.event.only]
    related = [
        Related(
            instruction_span(code, lead.at, registers, not lead.event.holds_sources), "issued here"
        )
    ]
    return Finding(
        instruction_span(code, use.index, registers, overwrites),
        (PEDANTIC if pedantic else OVERWRITE if overwrites else READ).code,
        severity,
        message,
        (*related, *_pointer(context, weak)),
        {"counts": {counter.name: count for counter, count in counts.items()}},
        label=("overwritten here" if overwrites else "read here") if registers else "",
    )


def _reason(lead: Awaited, counts: dict[Counter, int], weak: WeakWait | None) -> str:
    advice = _advice(counts, weak)
    if not lead.event.ordered:
        return f"{lead.event.name} operations finish in any order, so {advice}"
    if lead.weakest and not (weak and weak.needed < lead.weakest):
        verb = "follows" if lead.weakest == 1 else "follow"
        younger = counted(lead.weakest, f"younger {lead.event.name} operation")
        return f"{younger} {verb} it, so {advice}"
    return advice


def _advice(counts: dict[Counter, int], weak: WeakWait | None) -> str:
    """Say what the wait that is there should become, or else which to add."""
    if not (weak and weak.cures and counts.keys() == {weak.counter}):
        return f"this needs {_fields(counts)}"
    needed, written = ({weak.counter: count} for count in (weak.needed, weak.written))
    advice = f"this needs {_fields(needed)} in place of the earlier {_fields(written)}"
    return advice if needed == counts else f"{advice}, or a new {_fields(counts)} here"


def _pointer(context: Context, weak: WeakWait | None) -> Iterator[Related]:
    if weak:
        name = weak.counter.name
        message = f"{name}({weak.written}) does not cover it; {name}({weak.needed}) would"
        yield Related(instruction_span(context.code, weak.at), message)


def _dma_overlaps(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    code = context.code
    if not kernel.ops_where("lds_dma"):
        return
    from asmlint.analysis.lds.dma import own_overlaps

    behaviour = context.lds(kernel)
    epochs = [] if behaviour.unfollowed else behaviour.epochs  # a barrier in LDS can end a DMA
    for access, dma, younger, _ in own_overlaps(kernel, epochs):
        done = "read" if dma.shape.use is Use.READ else "written"
        index, shared, counter = access.index, access.bytes & dma.bytes, dma.queue.counter
        byte = (shared & -shared).bit_length() - 1
        pending = [Pending(dma.index, dma.queue, younger)]
        weak = weak_wait(code.ops, kernel.blocks_at(index)[0], index, pending)
        finding = Finding(
            instruction_span(code, index),
            DMA.code,
            "warning",
            f"{context.mnemonic(index)} {access.shape.use.value}s "
            f"{lds_byte(byte, access.window)} before the same "
            f"wave's {context.mnemonic(dma.index)} is sure to have {done} it; "
            + _advice({counter: younger}, weak),
            (
                Related(instruction_span(code, dma.index), "issued here"),
                *_pointer(context, weak),
            ),
            {"counts": {counter.name: younger}, "byte": byte - access.window},
        )
        yield RawFinding(index, finding, [Need(Place(index), counts={counter: younger})])
