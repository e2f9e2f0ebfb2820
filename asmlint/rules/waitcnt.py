"""`waitcnt/`: the first use of something that has not arrived."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

from asmlint.analysis.counters import Counters, EarlyUse
from asmlint.analysis.tracker import Awaited
from asmlint.isa.counters import Counter, wait_instructions
from asmlint.isa.lds import Use
from asmlint.isa.registers import spell
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.reports import Need, Report
from asmlint.rules.rule import counted, lds_byte
from asmlint.rules.waitcnt_docs import DMA, OVERWRITE, PEDANTIC, READ

_CONDITIONS = {
    "": "",
    "expert": " in expert scheduling mode",
    "xnack": " in case it is replayed after a page fault",
}


def check_registers(context: Context) -> Iterator[Report]:
    """Report each first use of a register that is still on its way."""
    for kernel in context.program.kernels:
        counters = context.counters(kernel)
        unconfirmed = context.feasible(kernel).unconfirmed
        yield from _early_uses(context, counters, pedantic=False, unconfirmed=unconfirmed)


def check_lds(context: Context) -> Iterator[Report]:
    """Report each first use of LDS bytes on their way, and then what only LLVM waits for."""
    for kernel in context.program.kernels:
        overlaps = list(_dma_overlaps(context, kernel)) if DMA.code in context.enabled else []
        yield from overlaps
        if context.pedantic and PEDANTIC.code in context.enabled:
            reported = {report.index for report in overlaps}
            counters = Counters(kernel, pedantic_after=context.counters(kernel))
            extra = _early_uses(context, counters, pedantic=True)
            yield from (report for report in extra if report.index not in reported)


def _early_uses(
    context: Context,
    counters: Counters,
    pedantic: bool,
    unconfirmed: Container[tuple[int, int]] = (),
) -> Iterator[Report]:
    for use in counters.early_uses():
        place, counts = counters.cure(use)
        need = Need(place, counts=counts, after=[one.at for one in use.awaited])
        finding = _early_use(context, use, pedantic)
        if all((use.index, one.at) in unconfirmed for one in use.awaited):
            message = f"{finding.message} (that path was not shown to run)"
            finding = replace(finding, severity="hint", message=message)
        yield Report(use.index, finding, [need])


def _fields(counts: dict[Counter, int]) -> str:
    return " and ".join(wait.removeprefix("s_waitcnt ") for wait in wait_instructions(counts))


def _early_use(context: Context, use: EarlyUse, pedantic: bool) -> Finding:
    code, counts = context.code, use.counts
    lead = min(use.awaited, key=lambda one: (not one.fresh, one.queue.only, one.weakest, -one.at))
    overwrites = lead.queue.holds_sources or not code.ops[use.index].reads & lead.registers
    registers = 0
    for one in use.awaited:
        registers |= one.registers * (one.at == lead.at)
    user, load = context.mnemonic(use.index), context.mnemonic(lead.at)
    verb = "overwrites" if overwrites else "reads"
    what = f"{user} {verb} {spell(registers)}" if registers else f"{user} runs"
    # With vmcnt drained, a flat load is late only if its address is in LDS.
    only_if_lds = code.processor.counters.memory.counter not in counts and all(
        "flat" in code.ops[a.at].kind.tags and not a.queue.only for a in use.awaited
    )
    # A full counter may have stalled the wave for it, and a replay needs a page fault.
    counter = lead.queue.counter
    overflows = not counter.stalls and lead.weakest == counter.maximum - 1
    doubtful = pedantic or only_if_lds or overflows or lead.queue.only == "xnack"
    severity: Severity = "error" if lead.fresh and not doubtful else "warning"
    if pedantic:
        message = f"{what} while LLVM takes {load} to be in flight; it waits for {_fields(counts)}"
    else:
        done = "read" if lead.queue.holds_sources else "written"
        path = "" if lead.fresh else "on a path over a branch, "
        message = f"{path}{what} before {load} is sure to have {done} it; {_reason(lead, counts)}"
        message += " unless the address is global" * only_if_lds + _CONDITIONS[lead.queue.only]
    related = [
        Related(
            instruction_span(code, lead.at, registers, not lead.queue.holds_sources), "issued here"
        )
    ]
    return Finding(
        instruction_span(code, use.index, registers, overwrites),
        (PEDANTIC if pedantic else OVERWRITE if overwrites else READ).code,
        severity,
        message,
        (*related, *_weak_wait(context, lead.at, use.index, lead.queue.counter)),
        {"counts": {counter.name: count for counter, count in counts.items()}},
        label=("overwritten here" if overwrites else "read here") if registers else "",
    )


def _reason(lead: Awaited, counts: dict[Counter, int]) -> str:
    if not lead.queue.ordered:
        why = f"{lead.queue.name} operations finish in any order"
    elif lead.weakest:
        verb = "follows" if lead.weakest == 1 else "follow"
        why = f"{counted(lead.weakest, f'younger {lead.queue.name} operation')} {verb} it"
    else:
        return f"this needs {_fields(counts)}"
    return f"{why}, so this needs {_fields(counts)}"


def _weak_wait(context: Context, load: int, use: int, counter: Counter) -> Iterator[Related]:
    """Point at the wait that was probably meant to cover a load."""
    ops = context.code.ops
    # The faulty path may go round a wait that comes after a branch.
    last = next((at for at in range(load, use) if "branch" in ops[at].kind.tags), use - 1)
    for index in range(last, load, -1):
        if counter in (waits := ops[index].waits or {}):
            message = f"{counter.name}({waits[counter]}) does not cover it"
            yield Related(instruction_span(context.code, index), message)
            return


def _dma_overlaps(context: Context, kernel: Kernel) -> Iterator[Report]:
    code = context.code
    if not kernel.ops_where("lds_dma"):
        return
    from asmlint.analysis.dma import own_overlaps

    behaviour = context.lds(kernel)
    epochs = [] if behaviour.unfollowed else behaviour.epochs  # a barrier in LDS can end a DMA
    for access, dma, younger, _ in own_overlaps(kernel, epochs):
        done = "read" if dma.shape.use is Use.READ else "written"
        index, shared, counter = access.index, access.bytes & dma.bytes, dma.queue.counter
        byte = (shared & -shared).bit_length() - 1
        finding = Finding(
            instruction_span(code, index),
            DMA.code,
            "warning",
            f"{context.mnemonic(index)} {access.shape.use.value}s "
            f"{lds_byte(byte, access.window)} before the same "
            f"wave's {context.mnemonic(dma.index)} is sure to have {done} it; "
            f"this needs {_fields({counter: younger})}",
            (
                Related(instruction_span(code, dma.index), "issued here"),
                *_weak_wait(context, dma.index, index, counter),
            ),
            {"counts": {counter.name: younger}, "byte": byte - access.window},
        )
        yield Report(index, finding, [Need(Place(index), counts={counter: younger})])
