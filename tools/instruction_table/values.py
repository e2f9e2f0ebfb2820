"""Find which values a form's modifiers and immediate operands can have, by trying them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .model import Slot
from .spelling import Line

Passes = Callable[[Line], bool]

_HINTS = "RT NT HT LU WB NT_RT RT_NT NT_HT NT_WB BYPASS".split()  # noqa: SIM905
_ATOMIC_HINTS = "RT RETURN RT_RETURN NT NT_RETURN CASCADE_RT CASCADE_NT".split()  # noqa: SIM905
_SMALL = [str(number) for number in range(17)]
_FORMATS = [f"MATRIX_FMT_{name}" for name in ("FP8", "BF8", "FP6", "BF6", "FP4")]
_SCALE_FORMATS = [f"MATRIX_SCALE_FMT_{name}" for name in ("E8", "E5M3", "E4M3")]
_CHOICES = {
    **dict.fromkeys(("cbsz", "blgp", "index_key"), _SMALL),
    **dict.fromkeys(("matrix_a_fmt", "matrix_b_fmt"), _SMALL + _FORMATS),
    **dict.fromkeys(("matrix_a_scale_fmt", "matrix_b_scale_fmt"), _SMALL + _SCALE_FORMATS),
    "th": [
        "TH_DEFAULT",
        *(f"TH_{access}_{hint}" for access in ("LOAD", "STORE") for hint in _HINTS),
        *(f"TH_ATOMIC_{hint}" for hint in _ATOMIC_HINTS),
    ],
}
_RANGED = (
    *("offset", "offset0", "offset1", "abid", "byte_sel", "scale_sel"),
    *("wait_exp", "wait_vdst", "wait_va_vdst", "wait_vm_vsrc"),
)
_BIT_LISTS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
_WHOLE_WORD = f"{-(1 << 31)}..{(1 << 32) - 1}"


def allowed_values(
    passes: Passes, line: Line, slots: Iterable[Slot], modifiers: frozenset[str]
) -> Iterator[str]:
    """Yield `name=LOW..HIGH`, or `name=VALUE` for each value. Those of a bit list are places."""
    for position, slot in enumerate(slots):
        if slot.accepts == {"imm"} and position < len(line.operands):
            yield from _range(slot.name, _as_operand(passes, line, position))
    for name in modifiers:
        takes = _as_modifier(passes, line.without(name), name)
        if name in _RANGED:
            yield from _range(name, takes)
        elif name in _CHOICES:
            yield from (f"{name}={value}" for value in _CHOICES[name] if takes(value))
        elif name in _BIT_LISTS and takes("[0,0,0,0]"):
            # A 16-bit register's suffix decides its bit, so another register would pass.
            has_halves = any(text.endswith(".l") for text in line.operands)
            for place in range(4):
                bits = ",".join("1" if at == place else "0" for at in range(4))
                if (has_halves and name == "op_sel") or takes(f"[{bits}]"):
                    yield f"{name}={place}"
            yield f"{name}=none"


def _as_operand(passes: Passes, line: Line, position: int) -> Callable[[str], bool]:
    return lambda value: passes(line.with_operand(position, value))


def _as_modifier(passes: Passes, line: Line, name: str) -> Callable[[str], bool]:
    def takes(value: str) -> bool:
        scope = " scope:SCOPE_SYS" * value.endswith("BYPASS")  # it is valid with no other
        return any(map(passes, line.insertions(f"{name}:{value}{scope}")))

    return takes


def _range(name: str, takes: Callable[[str], bool]) -> Iterator[str]:
    """Every field that has a range takes 0, and ends at powers of two."""
    if takes("0"):
        highest = next(n for bits in range(32, -1, -1) if takes(str(n := (1 << bits) - 1)))
        negative = (-(1 << bits) for bits in range(31, -1, -1) if takes(str(-(1 << bits))))
        lowest = next(negative) if takes("-1") else 0
        if f"{lowest}..{highest}" != _WHOLE_WORD:
            yield f"{name}={lowest}..{highest}"
