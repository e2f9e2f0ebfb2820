"""Derive an instruction's facts, once for each distinct text."""

from __future__ import annotations

from functools import cache

from asmlint.isa import instructions, registers
from asmlint.isa.counters import COUNTERS
from asmlint.isa.instructions import Form
from asmlint.isa.targets import Processor, Target
from asmlint.program import tags
from asmlint.program.immediates import hardware_field, wait_counts
from asmlint.program.matching import Match, MismatchError, match, outline
from asmlint.program.ops import Kind, Op
from asmlint.program.validation import validate
from asmlint.syntax.operands import Item
from asmlint.syntax.statements import MEMO_SIZE, Statement
from asmlint.syntax.values import Call, Register, UndefinedError, Value, parts
from asmlint.syntax.vocabulary import closest

_IMPLICIT = {"vcc": registers.VCC, "exec": registers.EXEC, "m0": registers.M0, "scc": registers.SCC}
_FLAGS = {"vccz": registers.VCC, "execz": registers.EXEC}
_SPECIAL = registers.VCC | registers.EXEC | registers.M0
_FILES = (
    registers.VGPRS,
    registers.AGPRS,
    registers.SCALAR & ~_SPECIAL,
    registers.VCC,
    registers.EXEC,
    registers.M0,
    registers.HWREGS,
)
_HARDWARE_ACCESS = {"s_getreg_b32": False, "s_setreg_b32": True, "s_setreg_imm32_b32": True}
# Nothing is carried across what cannot be read, just as across a call of unknown code.
_OPAQUE = Kind("", frozenset(("opaque", "call")))
_UNKNOWN = Kind("", frozenset())


class Decoder(dict[Statement, Op]):
    """Maps statements to ops for one processor, and remembers them."""

    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self._implicit: dict[Form, tuple[int, int]] = {}
        self._kinds: dict[tuple[object, ...], Kind] = {}

    def __missing__(self, statement: Statement) -> Op:
        if len(self) > MEMO_SIZE:
            self.clear()
        try:
            op = self._decode(statement)
        except MismatchError as error:
            op = self._stand_in(statement, error.with_traceback(None))
        self[statement] = op
        return op

    def _decode(self, statement: Statement) -> Op:
        if statement.opaque:
            return Op(statement, _OPAQUE, statement.size)
        name = self.processor.name
        if statement.error:
            if statement.mnemonic and not instructions.forms(name, statement.mnemonic):
                match(name, statement.mnemonic, ())
            undefined = isinstance(statement.error, UndefinedError)
            raise MismatchError(
                str(statement.error), rule="undefined-symbol" if undefined else "invalid-line"
            )
        items, waits = statement.items, None
        if statement.mnemonic == "s_waitcnt":
            items, waits = (Item(0),), wait_counts(items)
        found = match(name, statement.mnemonic, tuple(map(outline, items)))
        validate(found, items, self.processor)
        op = self._describe(statement, found, items)
        op.waits = waits
        if found.form.opcode == "s_nop":
            if not isinstance(count := items[0].value, int):
                raise MismatchError("the operand of s_nop must be a known number", 0)
            op.states = count % self.processor.longest_nop + 1
        return op

    def _describe(self, statement: Statement, found: Match, items: tuple[Item, ...]) -> Op:
        form = found.form
        reads, writes = self._implicit.get(form) or self._learn_implicit(form)
        operands: dict[str, Value] = {}
        for slot, index in zip(form.slots, found.operands, strict=False):
            value = operands[slot.name] = items[index].value
            if type(value) is Register:
                if slot.reads:
                    reads |= value.mask or _FLAGS.get(value.name, 0)
                if slot.writes:
                    writes |= value.mask
                    if slot.reads and slot.name == "vdst":
                        operands.setdefault("src2", value)
        if "vcc" in form.implicit_reads and "valu" in form.traits:
            operands.setdefault("src2", Register("s", registers.VCC_LO, 2, "vcc"))
        modifiers: dict[str, Value] = {}
        for index in found.modifiers:
            item = items[index]
            modifiers[item.key or item.word] = item.value if item.key else 1
        reads |= registers.M0 * ("gds" in modifiers)
        extra = list(tags.operand_tags(form, operands, modifiers))
        if (written := _HARDWARE_ACCESS.get(form.opcode)) is not None:
            index = 0 if written else 1
            field = hardware_field(items[index].value, index)
            extra += tags.hardware_tags(field, written)
            writes |= written << registers.HWREG0 + field.register
            reads |= (not written) << registers.HWREG0 + field.register
        kind = self._kind(form, tuple(extra), writes)
        return Op(
            statement, kind, statement.size or found.size, form, operands, modifiers, reads, writes
        )

    def _learn_implicit(self, form: Form) -> tuple[int, int]:
        reads = sum(_IMPLICIT.get(name, 0) for name in form.implicit_reads)
        writes = sum(_IMPLICIT.get(name, 0) for name in form.implicit_writes)
        self._implicit[form] = reads, writes
        return reads, writes

    def _kind(self, form: Form, extra: tuple[str, ...], writes: int) -> Kind:
        may_write = sum([file for file in _FILES if file & writes])
        key = form.opcode, form.traits, form.passes, extra, may_write
        if key not in self._kinds:
            all_tags = frozenset((*tags.fixed_tags(form), *extra))
            self._kinds[key] = Kind(form.opcode, all_tags, form.passes, may_write)
        return self._kinds[key]

    def _stand_in(self, statement: Statement, problem: MismatchError) -> Op:
        """Give a bad line the benefit of the doubt, so that it causes no second finding."""
        if statement.size:  # decoded from data, so not the author's mistake
            return Op(statement, _OPAQUE, statement.size)
        name = self.processor.name
        forms = instructions.forms(name, statement.mnemonic) or instructions.forms(
            name, closest(statement.mnemonic, instructions.mnemonics(name)) or ""
        )
        op = Op(statement, _UNKNOWN, 4, problem=problem)
        if not forms:
            return op
        opcode = forms[0].opcode
        counted = {*tags.fixed_tags(forms[0])} & _KEPT_BY_STAND_INS
        op.kind, op.size = Kind(opcode, frozenset(counted)), forms[0].size
        first = statement.items[0].value if statement.items else None
        if isinstance(first, Register) and all(f.slots and f.slots[0].writes for f in forms):
            op.writes = first.mask
        if opcode == "s_nop":
            op.states = 2 * self.processor.longest_nop
        elif opcode == "s_waitcnt":
            op.waits = dict.fromkeys(COUNTERS.values(), 0)
        return op


# A bad line still counts on its counter, and still ends a path or meets the other waves.
_KEPT_BY_STAND_INS = frozenset(
    ("vmem", "flat", "load", "store", "atomic", "ds", "smem", "s_barrier", "end", "s_branch")
)


def encoded_size(target: Target | None, statement: Statement) -> int | None:
    """Return the bytes that a statement takes, on any processor, if that can be told."""
    if statement.size or statement.error or target is None:
        return statement.size or None
    name = target.processor.name if target.processor else target.name
    sizes = {form.size for form in instructions.forms(name, statement.mnemonic)}
    try:
        found = match(name, statement.mnemonic, tuple(map(outline, statement.items)))
    except MismatchError:  # counts and fields, which are never literals
        return sizes.pop() if len(sizes) == 1 and any(map(_is_fields, statement.items)) else None
    return found.size


def _is_fields(item: Item) -> bool:
    return any(isinstance(part, Call) for part in parts(item.value))


@cache
def decoder_for(processor: Processor) -> Decoder:
    """Return the decoder that every file for this processor shares."""
    return Decoder(processor)
