"""What an `s_waitcnt` ends, and which hazard a nop or a wait serves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asmlint.analysis.hazards.padding import ShortPath
from asmlint.analysis.hazards.recognizer import UNSEEN, Violation
from asmlint.analysis.hazards.redundant_nops import RedundantNops
from asmlint.analysis.hazards.redundant_remedies import RedundantRemedies
from asmlint.analysis.hazards.remedies import remedy_of
from asmlint.analysis.hazards.tracks import rules_for
from asmlint.analysis.redundancy import occurrences
from asmlint.analysis.waitcnt.retirement import Operation, Retirement, retirements
from asmlint.ide.hover.quoting import listing
from asmlint.ide.view import View
from asmlint.isa.counters import Counter
from asmlint.isa.hazards.rows import Grade
from asmlint.isa.registers import spell
from asmlint.rules.wording import counted

_PAIRS_SHOWN = 3
_UNREACHED = "No path leads here."
_FIELDS = {
    "va_vdst": "VALU writes of a VGPR",
    "va_sdst": "VALU writes of an SGPR",
    "va_vcc": "VALU writes of VCC",
    "va_ssrc": "VALU reads of an SGPR",
    "sa_sdst": "scalar writes of an SGPR",
    "vm_vsrc": "reads of their sources by memory instructions",
    "hold_cnt": "held instructions",
}


def all_retirements(view: View) -> dict[int, Retirement]:
    """Return what each wait of a document ends. Get it through `View.kept`."""
    return retirements(view.context.program) if view.context else {}


def _oldest_first(operations: Mapping[Operation, int], counter: Counter) -> list[Operation]:
    own = (operation for operation in operations if operation[1].counter is counter)
    return sorted(own, key=lambda operation: (-operations[operation], operation[0]))


def about_wait(view: View, index: int) -> Iterator[str]:
    """Yield paragraphs on each counter."""
    assert view.code
    if (found := view.kept(all_retirements).get(index)) is None:
        yield _UNREACHED
        return
    waits = view.code.ops[index].waits or {}

    def quoted(operations: list[Operation], stays: bool) -> str:
        return listing(
            view,
            [
                (
                    at,
                    "finishes in any order"
                    if stays and not event.ordered
                    else _trip(view, at, index),
                )
                for at, event in operations
            ],
        )

    for counter in view.code.subtarget.counters.counters.values():
        ended, left = _oldest_first(found.ended, counter), _oldest_first(found.left, counter)
        if counter in waits:
            head = f"**{counter.name}({waits[counter]})** retires"
            yield f"{head} {counted(len(ended), 'operation')}:" if ended else f"{head} nothing."
            yield from [quoted(ended, False)] if ended else ()
            if left:
                yield f"{len(left)} may stay in flight:"
        elif left:
            yield f"**{counter.name}** is not waited for, so {len(left)} may stay in flight:"
        yield from [quoted(left, True)] if left else ()


def _trip(view: View, earlier: int, index: int) -> str:
    assert view.context
    kernels = view.context.program.kernels
    loops = [
        {h for k in kernels for b in k.blocks_at(i) for h in b.loops} for i in (earlier, index)
    ]
    return "on the trip before" if earlier > index and loops[0] & loops[1] else ""


def _nops(view: View) -> RedundantNops:
    assert view.context
    program = view.context.program
    rules = rules_for(program.code.subtarget, pedantic=True)
    return RedundantNops(program, rules, True, occurrences(program, "nop"))


def about_nop(view: View, index: int) -> Iterator[str]:
    """Yield paragraphs on the pairs that an `s_nop` keeps apart."""
    assert view.context and view.code
    redundant = view.kept(_nops)
    yield f"**s_nop** gives {counted(view.code.ops[index].wait_states, 'wait state')}."
    if index not in redundant.left:
        yield _UNREACHED
        return
    # A producer's first consumer is the one that it waits for.
    pairs: dict[int, ShortPath] = {}
    for short in sorted(redundant.served(index), key=lambda b: b.verdict.grade is Grade.PEDANTIC):
        pairs.setdefault(short.producer, short)
    for short in list(pairs.values())[:_PAIRS_SHOWN]:
        between = (view.code.ops[at].wait_states for _, at in short.path[1:-1])
        pedantic = short.verdict.grade is Grade.PEDANTIC
        shared = f" on `{spell(short.violation.registers)}`" if short.violation.registers else ""
        yield (
            f"It serves `hazard/{short.violation.row.code}`{shared}, which "
            f"{'only `--pedantic` pads to' if pedantic else 'needs'} "
            f"{counted(short.violation.needed, 'wait state')} and has {sum(between)}:"
        )
        yield listing(view, [(short.producer, ""), (short.path[-1][1], "")])
    if more := max(len(pairs) - _PAIRS_SHOWN, 0):
        yield f"It serves {counted(more, 'more pair')}."
    if remedied := list(about_remedied(view, index)):
        yield from remedied
    elif view.context.target.xnack is not False and redundant.ends_clause(index):
        yield "It ends a run of memory instructions that XNACK could not replay."
    elif not pairs and redundant.is_doubtful(index):
        yield "No known hazard needs it, but code that cannot be seen runs near it."
    elif not pairs:
        yield "No hazard needs it."


def about_remedy(view: View, index: int) -> Iterator[str]:
    """Yield paragraphs on a `v_nop`, or on an `s_waitcnt_depctr` by either of its names."""
    assert view.code
    op = view.code.ops[index]
    if op.dependencies is None:
        yield "**v_nop** counts as 1 VALU instruction."
    else:
        until = [f"{count} {_FIELDS[name]} (`{name}`)" for name, count in op.dependencies.items()]
        waits = f"waits until at most these are left: {', '.join(until)}"
        yield f"**{op.statement.mnemonic}** {waits if until else 'waits for nothing'}."
    found = view.kept(all_retirements).get(index)
    retires = bool(op.waits and found and found.ended)
    yield from about_wait(view, index) if retires else ()
    remedied = list(about_remedied(view, index))
    yield from remedied if remedied or retires else ["No known hazard arises without it."]


def about_remedied(view: View, index: int) -> Iterator[str]:
    """Yield paragraphs on the hazards whose remedy an instruction is."""
    assert view.context
    if not rules_for(view.context.code.subtarget, pedantic=True).has_remedies:
        return
    exposed = view.kept(_remedies).exposed({index: ""})
    # A producer's first consumer is the one that it waits for.
    pairs: dict[int, tuple[int, Violation]] = {}
    for last, one in sorted(exposed, key=lambda pair: (-pair[1].grade, pair[0] < index)):
        pairs.setdefault(one.trail[-1], (last, one))
    for last, one in list(pairs.values())[:_PAIRS_SHOWN]:
        shared = f" on `{spell(one.registers | one.added)}`" if one.registers else ""
        text = f"It serves `hazard/{one.row.code}`{shared}"
        if one.row.limit and remedy_of(one).fills:
            text += f", which needs {counted(one.needed, one.row.limit.noun)}"
        yield text + (" (pedantic)" if one.grade is Grade.PEDANTIC else "") + ":"
        yield listing(view, [(at, "") for at in (*one.trail, last) if at != UNSEEN])
    if more := max(len(pairs) - _PAIRS_SHOWN, 0):
        yield f"It serves {counted(more, 'more pair')}."


def _remedies(view: View) -> RedundantRemedies:
    assert view.context
    return RedundantRemedies(view.context.program)
