"""Ask the decoder what may follow the operands that an instruction has so far."""

from __future__ import annotations

import re

from asmlint.ide.completion.spellings import FLAGS
from asmlint.ide.view import View
from asmlint.isa import instructions
from asmlint.isa.constants import MODIFIER_CHOICES, MODIFIER_RANKS
from asmlint.isa.instructions import Form
from asmlint.isa.semantics.lane_moves import DPP_SOURCES
from asmlint.isa.subtargets import SUBTARGETS, Subtarget
from asmlint.program.decoding.matching import MismatchError, can_begin, match, outline
from asmlint.program.decoding.validation import check_register, validate
from asmlint.syntax.operands import Item, parse_piece, split_pieces
from asmlint.syntax.values import ParseError, Register, Symbols

# An instruction can have only one modifier of each of these groups.
_EXCLUSIVE = (frozenset(DPP_SOURCES), frozenset(("mul", "div")), frozenset(("lds", "tfe")))
_POLICY = re.compile(r"(?<=[\w\]])\s+scc\b")


def subtarget_of(view: View) -> Subtarget | None:
    """Return the processor that a document is for, in its wave size."""
    return view.code.subtarget if view.code else SUBTARGETS.get(view.processor_name or "")


class Trial:
    """An unfinished instruction. What cannot be tried, as in a macro's body, is let through."""

    def __init__(self, view: View, mnemonic: str, forms: tuple[Form, ...], written: str) -> None:
        self.subtarget, self._mnemonic = subtarget_of(view), mnemonic.lower()
        self._symbols = view.unit.symbols if view.unit else {}
        self._items = self._parsed(written) if forms else None
        self.forms = forms
        if self._items is not None and (fitting := self._fitting(self._items)):
            # A compare can leave out its VCC, but then a source would be offered for the result.
            self.forms = tuple(f for f in fitting if "vcc" not in f.implicit_writes) or fitting
        else:
            self._items = None

    def takes_register(self, name: str) -> bool:
        """Say whether a special register can be the next operand."""
        items = self._parsed(name)
        if not (self.subtarget and items and isinstance(register := items[0].value, Register)):
            return True
        if name == "scc" and any("mubuf" in form.traits for form in self.forms):
            return False  # there the assembler reads it as a cache policy
        try:
            check_register(register, 0, self.subtarget)
        except MismatchError:
            return False
        return self._takes(items)

    def modifiers(self) -> list[str]:
        """Return the modifiers that go with the operands and the other modifiers."""
        given = {item.key or item.word for item in self._items or ()}
        taken = {name for group in _EXCLUSIVE if group & given for name in group}
        count = sum(not (item.key or item.word in FLAGS) for item in self._items or ())
        whole = (
            form
            for form in self.forms
            if self._items is None or count >= sum(not slot.optional for slot in form.slots)
        )
        return sorted({name for form in whole for name in _in_order(form, given)} - taken)

    def values(self, key: str) -> list[str]:
        """Return the words that a modifier can be set to, or nothing if it takes any number."""
        listed = (instructions.allowed(form.values).get(key) for form in self.forms)
        named = {one for own in listed if isinstance(own, frozenset) for one in own}
        choices = MODIFIER_CHOICES.get(key) or sorted(one for one in named if isinstance(one, str))
        return [str(one) for one in choices if self._takes(self._parsed(f"{key}:{one}") or ())]

    def _parsed(self, text: str) -> tuple[Item, ...] | None:
        # After a blank, `scc` is gfx90a's cache policy and no register. `glc` can stand for it.
        pieces = filter(None, map(str.strip, split_pieces(_POLICY.sub(" glc", text))))
        try:
            return tuple(
                item for one in pieces for item in parse_piece(one, Symbols(self._symbols))
            )
        except ParseError:
            return None

    def _fitting(self, items: tuple[Item, ...]) -> tuple[Form, ...]:
        if not (subtarget := self.subtarget):
            return ()
        outlines = tuple(outline(item, subtarget) for item in items)
        return tuple(f for f in self.forms if can_begin(f, self._mnemonic, outlines, subtarget))

    def _takes(self, more: tuple[Item, ...]) -> bool:
        """Say whether some items fit next, and leave a complete instruction valid."""
        if self._items is None or not self.subtarget:
            return True
        items = self._items + more
        if not self._fitting(items):
            return False
        try:
            outlines = tuple(outline(item, self.subtarget) for item in items)
            found = match(self.subtarget, self._mnemonic, outlines)
        except MismatchError:
            return True  # there is more to come
        try:
            validate(found, items, self.subtarget)
        except MismatchError as error:
            return error.item is None or error.item < len(self._items)
        return True


def _in_order(form: Form, given: set[str]) -> list[str]:
    """Return the modifiers that can follow some others, and leave room for those that must."""
    address = ("idxen", "offen")
    has_both = form.modifiers.issuperset(address)
    needs = [frozenset((name,)) for name in address] if has_both else [form.requires]
    first = max((MODIFIER_RANKS.get(name, 0) for name in given), default=0)
    due = (MODIFIER_RANKS.get(name) for need in needs if not need & given for name in need)
    last = min((rank for rank in due if rank is not None), default=len(MODIFIER_RANKS))
    return [name for name in form.modifiers if first <= MODIFIER_RANKS.get(name, first) <= last]
