"""Put a witness, or the lack of one, into a finding's terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from asmlint.program.code import Code
from asmlint.rules.findings import Input, Related, Witness
from asmlint.rules.locations import instruction_span, line_span
from asmlint.rules.wording import some

if TYPE_CHECKING:
    from asmlint.analysis.values import witness as found

_NAMED = 3  # of the inputs that an unknown answer depends on


def line_of(code: Code, index: int) -> int:
    """Return the line of the checked file that an instruction comes from."""
    return code.origins[index].outermost.line


def _name(code: Code, given: found.Given) -> str:
    if given.at is None:
        return given.name
    if given.kind == "result":
        return f"the result of line {line_of(code, given.at)}"
    if given.kind == "memory":
        return f"{given.register} as line {line_of(code, given.at)} loads it"
    return f"{given.name} ({given.register})"


def witness_of(code: Code, shown: found.Witness) -> Witness | None:
    """Return a finding's witness, or None if it happens with no input and no branch."""
    inputs = []
    for given in shown.inputs:
        span = None if given.at is None else line_span(code.origins[given.at].outermost)
        name = _name(code, given)
        inputs.append(Input(given.kind, name, given.value, given.offset, given.buffer, span))
    steps = []
    for at, taken, times in shown.branches:
        way = "taken" if taken else "not taken"
        steps.append(Related(instruction_span(code, at), way + f" {times} times" * (times > 1)))
    if not (inputs or steps or shown.workgroup_size):
        return None
    return Witness(tuple(inputs), tuple(steps), shown.wave, shown.workgroup_size)


def what_would_settle(code: Code, inputs: Sequence[found.Given]) -> str:
    """Name the values that an unknown answer depends on, and say how to supply one."""
    if not inputs:
        return ""
    words = f"; that depends on {some([_name(code, one) for one in inputs], _NAMED)}"
    scalar = next((one for one in inputs if one.register.startswith(("s", "ttmp"))), None)
    if not scalar or code.unit.assumptions.disassembled:
        return words
    where = "above the code" if scalar.at is None else f"on line {line_of(code, scalar.at)}"
    comment = f"`; asmlint: assume {scalar.register}=128`"
    return f"{words}, and a comment such as {comment} {where} can settle it"
