"""Derive an instruction's facts, once for each distinct text."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import cache, reduce
from operator import or_

from asmlint.isa import instructions, later, registers
from asmlint.isa.instructions import Form
from asmlint.isa.renamed import gfx9_name
from asmlint.isa.selectors import matches
from asmlint.isa.spellings import DUAL_PREFIX
from asmlint.isa.subtargets import Subtarget, Target
from asmlint.isa.tags import opcode_tags
from asmlint.program.decoding import tags
from asmlint.program.decoding.immediates import hardware_field
from asmlint.program.decoding.matching import Match, MismatchError, lane_mask, match, outline
from asmlint.program.decoding.sizes import pair_size, single_size
from asmlint.program.decoding.templates import ItemSignatures, Template, is_typical
from asmlint.program.decoding.validation import validate, validate_pair
from asmlint.program.decoding.waits import NAMED_FIELDS, dependency_counts, wait_counts
from asmlint.program.ops import InstructionDesc, Op
from asmlint.syntax.operands import Item
from asmlint.syntax.statements import MEMO_SIZE, Statement, parse_instruction
from asmlint.syntax.values import Call, Register, UndefinedError, Value, parts
from asmlint.syntax.vocabulary import closest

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
# Nothing is carried across what cannot be read, just as across a call of unknown code.
_OPAQUE = InstructionDesc("", frozenset(("opaque", "call")))
_UNKNOWN = InstructionDesc("", frozenset())


class Decoder(dict[Statement, Op]):
    """Maps statements to ops for one processor, and remembers them."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.subtarget = subtarget
        self._implicit: dict[Form, tuple[int, int]] = {}
        lanes = registers.span(0, subtarget.wave_size // 32)
        self._named = {
            "vcc": lanes << registers.VCC_LO,
            "exec": lanes << registers.EXEC_LO,
            "m0": registers.M0,
            "scc": registers.SCC,
        }
        self._signatures = ItemSignatures(subtarget)
        self._templates: dict[tuple[Hashable, ...], Template] = {}
        self._descs: dict[tuple[object, ...], InstructionDesc] = {}

    def __missing__(self, statement: Statement) -> Op:
        if len(self) > MEMO_SIZE:
            self.clear()
            self._templates.clear()
        template = self._templates.get(self._key(statement))
        if not (op := template.apply(statement) if template else None):
            try:
                op = self._decode(statement)
            except MismatchError as error:
                op = self._stand_in(statement, error.with_traceback(None))
        self[statement] = op
        return op

    def _key(self, statement: Statement) -> tuple[Hashable, ...]:
        if statement.error or statement.disassembled or statement.partner:
            return ()
        return statement.mnemonic, *map(self._signatures.__getitem__, statement.items)

    def _decode(self, statement: Statement) -> Op:
        if statement.opaque:
            return Op(statement, _OPAQUE, statement.size)
        name = self.subtarget.name
        if statement.mnemonic in later.INSTRUCTIONS.get(name, ()):
            message = f"{statement.mnemonic} is newer than asmlint's tables, and went unchecked"
            problem = MismatchError(message, rule="coverage/unsupported-target")
            return Op(statement, _OPAQUE, 0, problem=problem)
        if statement.error:
            if statement.mnemonic and not instructions.forms(name, statement.mnemonic):
                match(self.subtarget, statement.mnemonic, ())
            undefined = isinstance(statement.error, UndefinedError)
            raise MismatchError(
                str(statement.error), rule="undefined-symbol" if undefined else "invalid-line"
            )
        if statement.partner or statement.mnemonic.startswith(DUAL_PREFIX):
            return self._dual(statement, *statement.partner or ("", 0))
        return self._single(statement)[0]

    def _dual(self, statement: Statement, second: str, split: int) -> Op:
        half = replace(statement, items=statement.items[: split or None], partner=None)
        x, x_match = self._single(half)
        if not (statement.mnemonic.startswith(DUAL_PREFIX) and second.startswith(DUAL_PREFIX)):
            raise MismatchError("a dual instruction is two `v_dual_` halves, joined by `::`")
        try:
            y, y_match = self._single(replace(half, mnemonic=second, items=statement.items[split:]))
        except MismatchError as error:
            error.item = None if error.item is None else error.item + split
            raise
        if self.subtarget.wave_size != 32:
            raise MismatchError("dual instructions need waves of 32")
        if not statement.disassembled:
            validate_pair((x, y), (x_match, y_match), self.subtarget)
        assert x.form
        reads, writes = x.reads | y.reads, x.writes | y.writes
        desc = self._desc(x.form, (*sorted(y.desc.tags), "dual"), writes)
        size = statement.size or pair_size(x, y, self.subtarget)
        return Op(
            statement, desc, size, x.form, x.operands, x.modifiers, reads, writes, pair=(x, y)
        )

    def _single(self, statement: Statement) -> tuple[Op, Match]:
        items = (Item(0),) if gfx9_name(statement.mnemonic) in NAMED_FIELDS else statement.items
        found = match(
            self.subtarget, statement.mnemonic, tuple([outline(i, self.subtarget) for i in items])
        )
        if not statement.disassembled:
            validate(found, items, self.subtarget)
        op = self._describe(statement, found, items)
        op.waits = wait_counts(op.desc.opcode, statement.items, self.subtarget.counters)
        if "dependency_wait" in op.desc.tags:
            op.dependencies = dependency_counts(statement.items)
        elif isinstance(count := op.modifiers.get("wait_exp"), int):
            op.waits = {self.subtarget.counters.counters["expcnt"]: count} if count < 7 else None
        if "d16" in op.desc.tags and "formatted" not in op.desc.tags:
            is_high = "d16_high" in op.desc.tags
            data = op.registers("vdst vdata data0") & ~op.registers("addr vaddr")
            op.low_half, op.high_half = (0, data) if is_high else (data, 0)
        if "nop" in op.desc.tags:
            if not isinstance(count := items[0].value, int):
                raise MismatchError("the operand of s_nop must be a known number", 0)
            op.wait_states = count % self.subtarget.longest_nop + 1
        is_half = statement.mnemonic.startswith(DUAL_PREFIX)
        if not is_half and is_typical(op, found, key := self._key(statement)):
            self._templates[key] = Template(op, found, self._implicit[found.form])
        return op, found

    def _describe(self, statement: Statement, found: Match, items: tuple[Item, ...]) -> Op:
        form = found.form
        reads, writes = self._implicit.get(form) or self._learn_implicit(form)
        operands: dict[str, Value] = {}
        halves = {"": 0, "l": 0, "h": 0}
        for slot, index in zip(form.slots, found.operands, strict=False):
            value = operands[slot.name] = items[index].value
            if type(value) is Register:
                halves[value.half] |= value.mask
                if slot.reads:
                    reads |= value.mask or _FLAGS.get(value.name, 0)
                if slot.writes:
                    writes |= value.mask
                    if slot.reads and slot.name == "vdst":
                        operands.setdefault("src2", value)
            elif type(value) is tuple and slot.reads:
                reads |= reduce(or_, (one.mask for one in value if type(one) is Register), 0)
        if "vcc" in form.implicit_reads and "valu" in form.traits:
            operands.setdefault("src2", lane_mask(self.subtarget))
        modifiers: dict[str, Value] = {}
        for index in found.modifiers:
            item = items[index]
            modifiers[item.key or item.word] = item.value if item.key else 1
        reads |= registers.M0 if "gds" in modifiers else 0
        extra = list(tags.operand_tags(form, operands, modifiers))
        extra += ["keeps_part"] * tags.keeps_part(form, self.subtarget)
        if (written := "setreg" in opcode_tags(form.opcode)) or "getreg" in opcode_tags(
            form.opcode
        ):
            index = 0 if written else 1
            field = hardware_field(items[index].value, index)
            extra += tags.hardware_tags(field, written)
            writes |= written << registers.HWREG0 + field.register
            reads |= (not written) << registers.HWREG0 + field.register
        desc = self._desc(form, tuple(extra), writes)
        size = single_size(found, items, self.subtarget)
        op = Op(statement, desc, statement.size or size, form, operands, modifiers, reads, writes)
        if halves["l"] or halves["h"]:
            op.low_half = halves["l"] & ~(halves[""] | halves["h"])
            op.high_half = halves["h"] & ~(halves[""] | halves["l"])
        return op

    def _learn_implicit(self, form: Form) -> tuple[int, int]:
        reads = sum(self._named.get(name, 0) for name in form.implicit_reads)
        writes = sum(self._named.get(name, 0) for name in form.implicit_writes)
        self._implicit[form] = reads, writes
        return reads, writes

    def _desc(self, form: Form, extra: tuple[str, ...], writes: int) -> InstructionDesc:
        may_write = sum([file for file in _FILES if file & writes])
        key = form.opcode, form.traits, form.passes, extra, may_write
        if key not in self._descs:
            all_tags = frozenset((*tags.fixed_tags(form), *extra))
            self._descs[key] = self._counted(form.opcode, all_tags, form.passes, may_write)
        return self._descs[key]

    def _counted(
        self, opcode: str, found: frozenset[str], passes: int = 0, writes: int = 0
    ) -> InstructionDesc:
        every = self.subtarget.counters.events
        joined = tuple(event for event in every if matches(event.selector, found))
        joined += tuple(q for q in joined if q.counts_twice and matches(q.counts_twice, found))
        drains = tuple(q for q in every if q.drained_by and matches(q.drained_by, found))
        usual = tuple(event for event in joined if event.only != "expert")
        return InstructionDesc(gfx9_name(opcode), found, passes, writes, usual, joined, drains)

    def _stand_in(self, statement: Statement, problem: MismatchError) -> Op:
        """Give a bad line the benefit of the doubt, so that it causes no second finding."""
        name = self.subtarget.name
        if statement.disassembled:  # so not the author's mistake
            sizes = (form.size for form in instructions.forms(name, statement.mnemonic))
            return Op(statement, _OPAQUE, statement.size or next(sizes, 4))
        forms = instructions.forms(name, statement.mnemonic) or instructions.forms(
            name, closest(statement.mnemonic, instructions.mnemonics(name)) or ""
        )
        op = Op(statement, _UNKNOWN, 4, problem=problem)
        if not forms:
            return op
        opcode = forms[0].opcode
        counted = {*tags.fixed_tags(forms[0])} & _KEPT_BY_STAND_INS | opcode_tags(opcode)
        op.desc, op.size = self._counted(opcode, frozenset(counted)), forms[0].size
        first = statement.items[0].value if statement.items else None
        if isinstance(first, Register) and all(f.slots and f.slots[0].writes for f in forms):
            op.writes = first.mask
        if "nop" in op.desc.tags:
            op.wait_states = 2 * self.subtarget.longest_nop
        elif layout := self.subtarget.counters.waits.get(op.desc.opcode):
            op.waits = dict.fromkeys(layout, 0)
        return op


# A bad line still counts on its counter, and still ends a path or meets the other waves.
_KEPT_BY_STAND_INS = frozenset(("vmem", "flat", "load", "store", "atomic", "ds", "smem", "end")) | {
    "vm_cnt",
    "async_cnt",
    "tensor_cnt",
}


def encoded_size(target: Target | None, statement: Statement) -> int | None:
    """Return the bytes that a statement takes, if that can be told."""
    if statement.size or statement.error or not (target and target.subtarget):
        return statement.size or None
    for size in target.subtarget.wave_sizes:
        if (op := decoder_for(target.subtarget.in_waves_of(size))[statement]).form:
            return op.size
    # Counts and fields are never literals.
    sizes = {form.size for form in instructions.forms(target.subtarget.name, statement.mnemonic)}
    return sizes.pop() if len(sizes) == 1 and any(map(_is_fields, statement.items)) else None


def _is_fields(item: Item) -> bool:
    return any(isinstance(part, Call) for part in parts(item.value))


@cache
def decoder_for(subtarget: Subtarget) -> Decoder:
    """Return the decoder that every file for this processor shares."""
    return Decoder(subtarget)


def decode_text(subtarget: Subtarget, text: str) -> Op:
    """Return the op of one instruction that has no symbols."""
    return decoder_for(subtarget)[parse_instruction(text, {})]
