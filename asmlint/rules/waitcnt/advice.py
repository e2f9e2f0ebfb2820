"""What the findings of this family say of the wait that is needed."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.waitcnt.weak_waits import WeakWait
from asmlint.isa.counters import Counter, wait_instructions
from asmlint.isa.spellings import COMBINED_WAIT
from asmlint.rules.context import Context
from asmlint.rules.findings import Related
from asmlint.rules.locations import instruction_span


def spell_counts(counts: dict[Counter, int]) -> str:
    """Write counts as they stand in a wait."""
    return " and ".join(
        wait.removeprefix(f"{COMBINED_WAIT} ") for wait in wait_instructions(counts)
    )


def advice(counts: dict[Counter, int], weak: WeakWait | None) -> str:
    """Say what the wait that is there should become, or else which to add."""
    if not (weak and weak.cures and counts.keys() == {weak.counter}):
        return f"this needs {spell_counts(counts)}"
    needed, written = ({weak.counter: count} for count in (weak.needed, weak.written))
    needs = f"this needs {spell_counts(needed)} in place of the earlier {spell_counts(written)}"
    return needs if needed == counts else f"{needs}, or a new {spell_counts(counts)} here"


def pointer_to(context: Context, weak: WeakWait | None) -> Iterator[Related]:
    """Point at the wait that was probably meant to cover it."""
    if weak:
        name = weak.counter.name
        message = f"{name}({weak.written}) does not cover it; {name}({weak.needed}) would"
        yield Related(instruction_span(context.code, weak.at), message)
