"""Registers that are used while a memory operation still holds them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asmlint.analysis.waitcnt.feasibility import Feasible
from asmlint.analysis.waitcnt.in_flight import EarlyUse, KernelScoreboard
from asmlint.analysis.waitcnt.registers import Awaited
from asmlint.analysis.waitcnt.weak_waits import Outstanding, WeakWait, weak_wait
from asmlint.isa.counters import Counter
from asmlint.isa.registers import spell
from asmlint.isa.selectors import matches
from asmlint.rules.context import Context
from asmlint.rules.coverage import unproved_wait
from asmlint.rules.findings import Finding, Related, Severity
from asmlint.rules.locations import instruction_span
from asmlint.rules.raw_findings import Need, RawFinding
from asmlint.rules.rule import Rule, Stage, checks
from asmlint.rules.waitcnt.advice import advice, pointer_to, spell_counts
from asmlint.rules.waitcnt.lds_dma import DMA, dma_overlaps
from asmlint.rules.witnesses import what_would_settle, witness_of
from asmlint.rules.wording import counted

READ = Rule(
    "waitcnt/read-before-wait",
    "A load's result is read before a wait guarantees it",
    "Loads finish in the background, and only s_waitcnt holds a wave back for them. A wait for N "
    "covers an operation that has N younger ones of its own kind behind it. Scalar and flat loads "
    "finish in any order, so they need 0. The finding is a warning when a conditional branch lies "
    "between the load and its use. It then gives inputs with which that path runs, and the "
    "branches on the way. It is dropped only where the path is proved not to run.",
    """
      global_load_dword v1, v0, s[0:1]
      global_load_dword v2, v0, s[0:1] offset:256
    + s_waitcnt vmcnt(1)
      v_add_f32 v3, v1, v1
    """,
    when_to_ignore="If the path cannot run for reasons that the text does not show, such as an "
    "argument that is never 0, or if the value read is thrown away. Also for a flat load whose "
    "address is always global, after vmcnt(0). A long distance is no reason, since a load can "
    "take any time.",
)
OVERWRITE = Rule(
    "waitcnt/overwrite-before-wait",
    "A register is overwritten while a load into it is in flight",
    "The load lands later and replaces the newer value. A second load of the same ordered kind "
    "needs no wait, because it lands after the first; from gfx12 on, vector loads land in any "
    "order. Two 16-bit loads of one kind may fill a register's halves, but any other write of the "
    "other half needs the wait.",
    """
      global_load_dword v1, v0, s[0:1]
    + s_waitcnt vmcnt(0)
      v_mov_b32 v1, 0
    """,
    when_to_ignore="If the path cannot run, if neither value is used again, or if the load and "
    "the write are for different lanes and you have tested that.",
)
PEDANTIC = Rule(
    "waitcnt/pedantic",
    "LLVM would wait here, though no harm is known",
    "Reported only with --pedantic. LLVM takes no credit for a full counter, trusts no partial "
    "wait while a scalar or flat load is in flight, orders two LDS reads of one register, lets no "
    "LDS access pass any DMA, and on gfx908 drains every counter before a barrier.",
    """
      ds_read_u8 v1, v0
    + s_waitcnt lgkmcnt(0)
      ds_read_u8 v1, v0 offset:256
    """,
    when_to_ignore="Whenever you need not match LLVM wait for wait. It is meant for comparing "
    "with compiler output, and for narrowing down a fault that nothing else explains.",
    setups=("with --pedantic", ""),
)
_CONDITIONS = {
    "": "",
    "expert": " in expert scheduling mode",
    "xnack": " in case it is replayed after a page fault",
}


@checks(READ, OVERWRITE, unproved_wait.RULE, stage=Stage.WAITS)
def check(context: Context) -> Iterator[RawFinding]:
    """Report each first use of a register that is still on its way."""
    for kernel in context.program.kernels:
        feasible = context.feasible(kernel)
        for use in feasible.counters.early_uses():
            found = _with_cure(feasible.counters, use, _graded(context, feasible, use))
            if not found.finding.suspected or unproved_wait.RULE.is_wanted_for(
                found.finding.suspected, context.enabled
            ):
                yield found


@checks(PEDANTIC)
def check_pedantic(context: Context) -> Iterator[RawFinding]:
    """Report what only LLVM waits for, where no other rule of this family asks for a wait."""
    for kernel in context.program.kernels if context.pedantic else ():
        overlaps = dma_overlaps(context, kernel) if DMA.code in context.enabled else ()
        reported = {found.index for found in overlaps}
        counters = KernelScoreboard(kernel, pedantic_after=context.counters(kernel))
        for use in (use for use in counters.early_uses() if use.index not in reported):
            yield _with_cure(counters, use, _early_use(context, use, pedantic=True))


def _with_cure(counters: KernelScoreboard, use: EarlyUse, finding: Finding) -> RawFinding:
    place, counts = counters.cure(use)
    need = Need(place, counts=counts, after=[one.at for one in use.awaited])
    return RawFinding(use.index, finding, [need])


def _graded(context: Context, feasible: Feasible, use: EarlyUse) -> Finding:
    """Describe a use by a load that is sure or shown to be in flight, or else as unknown."""
    finding = _early_use(context, use, pedantic=False)
    if any(one.fresh for one in use.awaited):
        return finding
    if shown := [one for one in use.awaited if (use.index, one.at) in feasible.shown]:
        lead = _lead(use.awaited)
        if lead not in shown:
            lead = _lead(shown)
            finding = _early_use(context, use, pedantic=False, lead=lead)
        return replace(
            finding, witness=witness_of(context.code, feasible.shown[use.index, lead.at])
        )
    inputs = feasible.unknown[use.index, _lead(use.awaited).at]
    message = f"{finding.message}. That path was neither ruled out nor shown to run"
    message += what_would_settle(context.code, inputs)
    data = {**finding.data, "suspected": [finding.code]}
    return replace(
        finding, code=unproved_wait.RULE.code, severity="hint", message=message, data=data
    )


def _lead(awaited: list[Awaited]) -> Awaited:
    return min(awaited, key=lambda one: (not one.fresh, one.event.only, one.weakest, -one.at))


def _early_use(
    context: Context, use: EarlyUse, pedantic: bool, lead: Awaited | None = None
) -> Finding:
    code, counts = context.code, use.counts
    lead = lead or _lead(use.awaited)
    overwrites = lead.event.holds_sources or not code.ops[use.index].reads & lead.registers
    registers = 0
    for one in use.awaited:
        registers |= one.registers if one.at == lead.at else 0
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
    pending = [Outstanding(one.at, one.event, one.weakest) for one in (lead, *use.awaited)]
    weak = weak_wait(code.ops, use.block, use.index, pending)
    if pedantic:
        message = (
            f"{what} while LLVM takes {load} to be in flight; it waits for {spell_counts(counts)}"
        )
    else:
        done = "read" if lead.event.holds_sources else "written"
        path = "" if lead.fresh else "on a path over a branch, "
        message = f"{path}{what} before {load} is sure to have {done} it; "
        message += _reason(lead, counts, weak)
        if only_if_lds:
            message += " unless the address is global"
        message += _CONDITIONS[lead.event.only]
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
        (*related, *pointer_to(context, weak)),
        {"counts": {counter.name: count for counter, count in counts.items()}},
        label=("overwritten here" if overwrites else "read here") if registers else "",
    )


def _reason(lead: Awaited, counts: dict[Counter, int], weak: WeakWait | None) -> str:
    needs = advice(counts, weak)
    if not lead.event.ordered:
        return f"{lead.event.name} operations finish in any order, so {needs}"
    if lead.weakest and not (weak and weak.needed < lead.weakest):
        verb = "follows" if lead.weakest == 1 else "follow"
        younger = counted(lead.weakest, f"younger {lead.event.name} operation")
        return f"{younger} {verb} it, so {needs}"
    return needs
