"""Write what a register holds, such as `arg ptr_A + 256 * workgroup.x + 4 * lane`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from asmlint.analysis.lds.lane_formulas import index_formula
from asmlint.analysis.values.domain.terms import Plain, Term, TermKind, split
from asmlint.analysis.values.domain.threads import Known
from asmlint.analysis.values.domain.words import MEANINGS
from asmlint.analysis.values.execution.inputs import Outcome
from asmlint.analysis.values.execution.launching import workgroup_id_registers
from asmlint.analysis.values.holdings import Holding, Holdings, holdings
from asmlint.ide.hover.formulas.operands import spaced
from asmlint.ide.hover.quoting import place
from asmlint.ide.view import View
from asmlint.isa.abi import launch
from asmlint.isa.constants import signed
from asmlint.isa.registers import spell
from asmlint.isa.semantics.expressions import in_order
from asmlint.isa.semantics.printing import Printer, Text, constant, infix, number
from asmlint.isa.semantics.types import U32
from asmlint.output.markdown import code
from asmlint.program.arguments import argument_at, argument_name
from asmlint.program.kernels import Kernel

_UNKNOWN = Text("unknown")
_NAMED = re.compile("arg|lane|wave|workgroup|initial|by_thread")
_MOST_VALUES, _LANES_LISTED = 4, 6
_DEEPEST, _LONGEST = 4, 160  # nested functions, and characters


def about_values(
    view: View, kernel: Kernel, index: int, cells: Sequence[int], after: bool
) -> Iterator[str]:
    """Yield a paragraph on each register of which something is known."""
    found = holdings(kernel, index, cells, after)
    for cell, holding in found.by_cell.items():
        if len(holding.values) > _MOST_VALUES:
            continue
        pairs = [(_Writer(view, kernel, found, on), one) for one, on in holding.values.items()]
        texts = list(dict.fromkeys(writer.briefly(value) for writer, value in pairs))
        if _UNKNOWN.text not in texts and any(w.says_something(one, cell) for w, one in pairs):
            yield _sentence(cell, texts, holding, after)


def _sentence(cell: int, texts: list[str], holding: Holding, after: bool) -> str:
    text = f"`{spell(1 << cell)}` {'becomes' if after else 'holds'} {' or '.join(map(code, texts))}"
    text += (
        " in the active lanes" * holding.is_masked + " on the first trip" * holding.is_first_trip
    )
    if abs(holding.step) > 1:
        verb = "add" if holding.step > 0 else "take away"
        text += f"; later trips {verb} a multiple of {number(abs(holding.step))}"
    return f"{text}."


def _rank(addend: tuple[Text, int]) -> tuple[bool, bool]:
    """Put what may be a pointer first, and what is subtracted last."""
    text, times = addend
    return not (times == 1 and text.text.startswith(("arg", "kernarg"))), times < 0


def _added(addends: list[tuple[Text, int]]) -> Text:
    """Write the sum of some multiples."""
    total = None
    for text, times in addends:
        size = text if abs(times) == 1 else infix(Text(number(abs(times))), "*", text)
        if total is None:
            total = size if times > 0 else Text(f"-{size.within('-')}", "*")
        else:
            is_flat = size.sign == "+" and times > 0  # so it needs no brackets of its own
            total = infix(total, "+" if times > 0 else "-", Text(size.text) if is_flat else size)
    assert total
    return total._replace(text=total.text.replace("+ -", "- "))


class _Writer:
    """Writes values as they are in some threads. An `unknown` has no short description."""

    def __init__(self, view: View, kernel: Kernel, found: Holdings, threads: int) -> None:
        self._view, self._kernel, self._found, self._threads = view, kernel, found, threads
        self._ids = workgroup_id_registers(kernel)
        self._pointer = launch.user_sgpr(kernel.descriptor, launch.ARGUMENT_POINTER)
        self._terms: dict[tuple[Term, int], Text] = {}

    def briefly(self, value: Plain) -> str:
        """Write a value with as many of its nested functions as fit."""
        texts = (self._sum(value, depth).text for depth in range(_DEEPEST, -1, -1))
        return next((text for text in texts if len(text) <= _LONGEST), _UNKNOWN.text)

    def says_something(self, value: Plain, cell: int) -> bool:
        """Say whether a value is more than one result, or what the register always held."""
        offset, parts = split(value)
        text = self.briefly(value)
        is_vague = _UNKNOWN.text in text and not _NAMED.search(text)
        if is_vague or text == f"initial {spell(1 << cell)}":
            return False
        is_alone = offset == 0 and len(parts) == 1 and parts[0][1] == 1
        return not (is_alone and self._term(parts[0][0], 0).text.startswith("result("))

    def _sum(self, value: Plain, depth: int) -> Text:
        offset, parts = split(value)
        if not parts:
            return self._known(offset)
        terms = [(self._term(term, depth), signed(times)) for term, times in parts]
        addends = sorted((pair for pair in terms if pair[0] != _UNKNOWN), key=_rank)
        # All that is not known is one multiple of a power of two, at the end.
        unit = min((times & -times for text, times in terms if text == _UNKNOWN), default=0)
        if unit == 1 and not addends:
            return _UNKNOWN
        if isinstance(offset, int):
            size = Text(number(abs(signed(offset))))
            addends += [(size, -1 if signed(offset) < 0 else 1)] * bool(offset)
        elif (known := self._known(offset)).bits != 0:
            addends.append((known, 1))
        return _added([*addends, *[(_UNKNOWN, unit)] * bool(unit)])

    def _known(self, known: Known) -> Text:
        if isinstance(known, int):
            return constant(known, U32)
        size = self._kernel.code.subtarget.wave_size
        rows = ((row,) * size if isinstance(row, int) else row for row in known.rows)
        whole = [signed(one) for row in rows for one in row]
        numbers = [one if self._threads >> at & 1 else None for at, one in enumerate(whole)]
        present = [one for one in numbers if one is not None]
        if len(set(present)) == 1:
            return constant(present[0], U32)
        sizes = {"lane": size, "wave": self._found.waves}
        # The formula for all threads is the simpler, where there is one.
        if formula := index_formula(whole, sizes) or index_formula(numbers, sizes):
            text = spaced(formula)
            signs = (sign for sign in "^+-*/%" if f" {sign} " in text)
            return Text(text, next(signs, "").replace("-", "+"))
        first = (constant(one, U32).text for one in present[:_LANES_LISTED])
        return Text(f"by_thread({', '.join(first)}, ...)")

    def _term(self, term: Term, depth: int) -> Text:
        if (term, depth) not in self._terms:
            self._terms[term, depth] = self._new_term(term, depth)
        return self._terms[term, depth]

    def _new_term(self, term: Term, depth: int) -> Text:
        if term.kind is TermKind.INPUT and isinstance(term.label, int):
            return Text(self._at_launch(term.label))
        if term.kind is TermKind.LOAD:
            offset, parts = split(term.operands[0])
            bases = [(one.kind, one.label, times) for one, times in parts]
            if isinstance(offset, int) and bases == [(TermKind.INPUT, self._pointer, 1)]:
                return Text(self._argument(offset, term.label.size))
        made = self._found.loads.get(term, term.label)
        if isinstance(made, Outcome) and self._view.code:
            where = place(self._view, self._view.code.origins[made.at])
            is_one_of_several = self._view.code.ops[made.at].writes.bit_count() > 1
            if term.kind is TermKind.LOAD and is_one_of_several:
                where += f", {spell(1 << made.number)}"
            return Text(f"result({where})")
        text = _UNKNOWN
        if term.kind is TermKind.APPLY and depth and term.label in MEANINGS:
            text = self._applied(term, depth - 1)
        return Text("(0 or 1)") if text == _UNKNOWN and term.bounds.high == 1 else text

    def _at_launch(self, cell: int) -> str:
        if cell in self._ids:
            return f"workgroup.{self._ids[cell]}"
        if (offset := launch.preloaded_offset(self._kernel.descriptor, cell)) is not None:
            return self._argument(offset, 4)
        if self._pointer is not None and cell - self._pointer in (0, 1):
            return "kernarg" if cell == self._pointer else "hi(kernarg)"
        return f"initial {spell(1 << cell)}"

    def _argument(self, offset: int, size: int) -> str:
        argument = argument_at(self._kernel, offset)
        within = offset - argument.offset if argument else 0
        is_whole = argument and size == min(argument.size, 4)
        if not (argument and is_whole and (within, argument.size) in ((0, argument.size), (4, 8))):
            return f"kernarg[{offset:#x}]" if size == 4 else f"u{8 * size}(kernarg[{offset:#x}])"
        name = f"arg {argument_name(self._kernel, argument.offset)}".replace(" argument ", "")
        return f"hi({name})" if within else name

    def _applied(self, term: Term, depth: int) -> Text:
        """Write a function of the semantics, which takes each input as one word or two."""
        meaning = MEANINGS[term.label]
        words = dict(
            zip(meaning.inputs, (self._sum(one, depth) for one in term.operands), strict=True)
        )
        if all(word == _UNKNOWN or word.bits is not None for word in words.values()):
            return _UNKNOWN
        inputs = {}
        for node in (one for one in in_order(meaning.expression) if one.operation == "input"):
            low, high = (words.get(f"{node.value}{end}") for end in ("", "+"))
            if low and high:
                inputs[str(node.value)] = Text(f"joined({low.text}, {high.text})")
            elif high or not low:
                return _UNKNOWN
            elif node.type.kind in ("float", "stored") and low.bits is not None:
                inputs[str(node.value)] = constant(low.bits, node.type)
            elif node.type != U32 and node.type.bits <= 32:
                inputs[str(node.value)] = (
                    Text(f"as_{node.type.name}({low.text})")
                    if low.bits is None
                    else constant(low.bits, node.type)
                )
            else:
                inputs[str(node.value)] = low
        text = Printer(inputs).result(meaning.expression)
        if meaning.expression.type.bits == 64:
            return Text(f"{'hi' if meaning.upper else 'lo'}({text.text})")
        return Text(f"bits({text.text})") if meaning.expression.type.kind == "float" else text
