"""Decode an instruction by analogy with an earlier one that differs only in its numbers.

A kernel has ten times as many distinct instructions as templates. The *signature* of an item is
all that matching, validation and tags can depend on, short of comparing it with another item.
"""

from __future__ import annotations

from collections.abc import Hashable

from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.matching import Match, MismatchError, outline
from asmlint.program.decoding.validation import check_register, clashes_with_result
from asmlint.program.ops import Op
from asmlint.syntax.operands import Item
from asmlint.syntax.statements import MEMO_SIZE, Statement
from asmlint.syntax.values import Name, Register, Value

_NO_SIGNATURE = -1


def _magnitude(number: int) -> tuple[bool, int]:
    """Return all that decides whether a number fits a field."""
    return number < 0, max(number, ~number).bit_length()


class ItemSignatures(dict[Item, int]):
    """Numbers the signatures of items."""

    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._numbers: dict[Hashable, int] = {None: _NO_SIGNATURE}

    def __missing__(self, item: Item) -> int:
        if len(self) > MEMO_SIZE:
            self.clear()
        number = self[item] = self._numbers.setdefault(self._of(item), len(self._numbers))
        return number

    def _of(self, item: Item) -> Hashable:
        value = item.value
        if item.key:
            if type(value) is int and item.key.startswith("offset"):
                return item.key, *_magnitude(value)
            return item.key, value
        if type(value) is Register:
            try:
                check_register(value, 0, self._subtarget)
            except MismatchError:
                return None
            return None if value.half or not value.count else outline(item, self._subtarget)
        if type(value) is int:
            return outline(item, self._subtarget), *_magnitude(value)
        return (
            (outline(item, self._subtarget), type(value) is float)
            if type(value) in (float, Name)
            else None
        )


class Template:
    """Where the items of like instructions go in their ops."""

    def __init__(self, model: Op, found: Match, implicit: tuple[int, int]) -> None:
        assert model.form
        self._model, self._implicit, items = model, implicit, model.statement.items
        filled = list(zip(model.form.slots, found.operands, strict=False))
        held = [(slot, at) for slot, at in filled if type(items[at].value) is Register]
        self._read = [at for slot, at in held if slot.reads]
        self._written = [at for slot, at in held if slot.writes]
        places = {slot.name: at for slot, at in filled}
        if "src2" not in places and model.operands.get("src2", 0) is model.operands.get("vdst"):
            places["src2"] = places["vdst"]
        self._operands = list(places.items())
        self._valued = [(items[at].key, at) for at in found.modifiers if items[at].key]
        self._is_matrix = "mfma" in model.desc.tags

    def apply(self, statement: Statement) -> Op | None:
        """Return the op of a statement with the model's signatures, unless it needs a look."""
        model, (reads, writes) = self._model, self._implicit
        values: list[Value] = [item.value for item in statement.items]
        operands, modifiers = model.operands.copy(), model.modifiers
        for name, at in self._operands:
            operands[name] = values[at]
        if self._valued:
            modifiers = modifiers.copy()
            for name, at in self._valued:
                modifiers[name] = values[at]
        for at in self._read:
            reads |= values[at].mask  # type: ignore[union-attr]
        for at in self._written:
            writes |= values[at].mask  # type: ignore[union-attr]
        if self._is_matrix and clashes_with_result(writes, operands.get("src2")):
            return None
        return Op(statement, model.desc, model.size, model.form, operands, modifiers, reads, writes)


def is_typical(op: Op, found: Match, signatures: tuple[Hashable, ...]) -> bool:
    """Say whether nothing of an op depends on the very numbers in it."""
    form, items = found.form, op.statement.items
    if _NO_SIGNATURE in signatures or op.waits is not None or op.dependencies is not None:
        return False
    if op.low_half or op.high_half or "d16" in op.desc.tags:  # its data may overlap its address
        return False
    if op.statement.disassembled or "gds" in op.modifiers:
        return False
    if not op.desc.tags.isdisjoint(("nop", "getreg", "setreg")) or "wait_exp" in form.modifiers:
        return False
    filled = zip(form.slots, found.operands, strict=False)
    sources = [(slot, items[at].value) for slot, at in filled if slot.reads]
    scalars = sum(type(value) is Register and value.file == "s" for _, value in sources)
    # Equal scalars and literals count once, and a literal's value can decide its size.
    shared = (scalars + ("vcc" in form.implicit_reads)) * ("valu" in form.traits)
    wide = found.literals and any(slot.bits == 64 for slot in form.slots)
    literals = len(found.literals) + any(slot.name == "imm" for slot in form.slots)
    return shared + literals < 2 and not wide
