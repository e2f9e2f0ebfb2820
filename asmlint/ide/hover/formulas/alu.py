"""The formula of an instruction that has a row of the semantics."""

from __future__ import annotations

from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.ide.hover.formulas import operands
from asmlint.ide.hover.formulas.operands import part, plain, source, with_sign
from asmlint.isa.registers import EXEC, SCC, VCC
from asmlint.isa.semantics.expressions import Expression, in_order
from asmlint.isa.semantics.printing import Printer, Text, constant, infix
from asmlint.isa.semantics.rows import SOURCES
from asmlint.isa.semantics.table import MIXED_PRECISION, Semantics
from asmlint.isa.semantics.types import BOOL, TYPES, Type
from asmlint.isa.subtargets import Subtarget
from asmlint.program.decoding.selects import (
    WHOLE,
    Field,
    dpp_sources,
    list_bit,
    part_offset,
    sdwa_field,
    source_modifiers,
)
from asmlint.program.decoding.tags import keeps_other_half
from asmlint.program.ops import Op
from asmlint.syntax.values import Name

_NEW = "\N{PRIME}"
_UNUSED = {
    "UNUSED_PRESERVE": "the rest of {} stays",
    "UNUSED_PAD": "the rest of {} becomes 0",
    "UNUSED_SEXT": "the bits of {} above it take its sign, and those below become 0",
}


class AluFormula:
    """`lines` has an assignment for each result, and `notes` what they do not show."""

    def __init__(self, op: Op, semantics: Semantics, subtarget: Subtarget) -> None:
        self._op, self._subtarget, self._packed = op, subtarget, semantics.packed
        self._result = "vdst" if "vdst" in op.operands else "sdst"
        self._mask = "" if subtarget.wave_size == 64 else "_lo"
        self.lines: list[str] = []
        self.notes: dict[str, None] = {}
        results = dict(semantics.results)
        clamped = results.pop("clamped", None)
        self._type = results["d"].type if "d" in results else BOOL
        if "clamp" in op.modifiers and clamped:
            results["d"] = clamped
        elif "clamp" in op.modifiers and self._type.kind != "float":
            self.notes["what clamp does here is not modelled"] = None
        if "carry" in results and "sdst" in op.operands and not operands.has(op, "sdst"):
            del results["carry"]
        nodes = in_order(*results.values())
        self._inputs = {str(one.value): one.type for one in nodes if one.operation == "input"}
        self.notes = {self._types(): None, **self.notes}
        if "dpp" in op.desc.tags:
            self._dpp()
        for half in range(1 + semantics.packed):
            self._element(results, half)

    def _types(self) -> str:
        names = [t.name for n, t in sorted(self._inputs.items()) if n in SOURCES and t != BOOL]
        result = self._type.name if self._type != BOOL else ""
        kinds = (
            ", ".join(dict.fromkeys(names))
            or result
            or next(iter(self._inputs.values()), BOOL).name
        )
        text = f"{kinds} to {result}" if result and result != kinds else kinds
        return f"{text}, in each active lane" if "valu" in self._op.desc.tags else text

    def _element(self, results: dict[str, Expression], half: int) -> None:
        op = self._op
        inputs = {name: self._input(name, type_, half) for name, type_ in self._inputs.items()}
        printer, shown = Printer(inputs, results.values()), 0
        for number, (name, node) in enumerate(results.items(), 1):
            target, registers = self._target(name, half)
            # A later line may need what the register held before.
            if registers & op.reads and (number < len(results) or self._packed):
                target = (
                    target.replace("[lane]", f"{_NEW}[lane]")
                    if "[lane]" in target
                    else f"{target}{_NEW}"
                )
                self.notes[f"{_NEW} marks the new value"] = None
            text = printer.result(node)
            if name == "d" and self._type.kind == "float":
                text = self._finished(text)
            else:
                printer.name(node, target)
            self.lines += [*printer.steps[shown:], f"{target} = {text.text}"]
            shown = len(printer.steps)
        self.notes |= printer.glosses

    def _finished(self, text: Text) -> Text:
        """Apply the output modifier and `clamp` to a float."""
        for modifier, sign in (("mul", "*"), ("div", "/")):
            if (factor := self._op.number(modifier) or 1) != 1:
                text = infix(text, sign, Text(str(factor)))
                if self._subtarget.generation < 12:
                    self.notes[
                        f"{modifier}:{factor} needs subnormals flushed and IEEE mode off"
                    ] = None
        return Text(f"clamp({text.text}, 0, 1)") if "clamp" in self._op.modifiers else text

    def _dpp(self) -> None:
        op, size = self._op, self._subtarget.wave_size
        sources = dpp_sources(op, size)
        rows, banks = (
            op.number(n) or 0 if n in op.modifiers else 15 for n in ("row_mask", "bank_mask")
        )
        masked = [n for n in range(size) if not rows >> n // 16 & banks >> n // 4 % 4 & 1]
        lacking = [n for n in range(size) if sources[n] is None and n not in masked]
        if len(masked) + len(lacking) < size:
            self.lines.append(f"from = {operands.by_lane(list(sources))}")
        reads_zero = "bound_ctrl" in op.modifiers or "dpp8" in op.modifiers
        outcome = "reads 0" if reads_zero else "is not written"
        if masked:
            self.notes[f"the masks leave out lanes {lane_ranges(masked)}"] = None
        which = f" ({lane_ranges(lacking)})" if lacking else ""
        active = "" if op.number("fi") else "active "
        self.notes[f"a lane with no {active}source{which} {outcome}"] = None

    def _input(self, name: str, type_: Type, half: int) -> Text:
        op = self._op
        if name in ("a_signed", "b_signed"):
            return constant(list_bit(op, "neg_lo", name == "b_signed"), BOOL)
        if name == "table":
            table = op.number("bitop3")
            return Text("bitop3") if table is None else constant(table, type_)
        if name == "exec":
            return Text("exec" if type_.bits == 64 else "exec_lo")
        if name == "k":
            return source(op, "imm" if "imm" in op.operands else "simm16", type_)
        operand = self._result if name == "old" else SOURCES.get(name, "")
        if name == "vcc" or (operand and operand not in op.operands and type_ == BOOL):
            return Text(f"vcc{self._mask}[lane]")
        if operand not in op.operands:
            return Text(name)
        if type_ == BOOL:
            return Text(f"{plain(op, operand)}[lane]")
        return self._source(operand, type_, half)

    def _source(self, name: str, type_: Type, half: int) -> Text:
        op, modified = self._op, source_modifiers(self._op.operands[name])
        place = int(name[3]) if name.startswith("src") else 3
        moved = name == "src0" and "dpp" in op.desc.tags
        absolute, negated = "abs" in modified, "neg" in modified
        low, high = (bool(list_bit(op, one, place)) for one in ("neg_lo", "neg_hi"))
        if self._packed:
            upper = list_bit(op, "op_sel_hi", place, 1) if half else list_bit(op, "op_sel", place)
            if type_.bits == 32 and operands.bits_of(op, name) is None:
                text = Text(operands.word(op, name, upper))
            else:
                text = source(op, name, type_, (type_.bits * upper, type_.bits), moved)
            return with_sign(text, False, high if half else low)
        if op.desc.opcode in MIXED_PRECISION:
            text = source(op, name, type_, WHOLE, moved)
            if list_bit(op, "op_sel_hi", place):
                field = 16 * list_bit(op, "op_sel", place), 16
                text = Text(f"f32({source(op, name, TYPES['f16'], field, moved).text})")
            return with_sign(text, absolute or high, negated or low)
        if "dot" in op.desc.tags and not self._type.is_integer and place < 2:
            for negates, which in ((low, "l"), (high, "h")):
                self.notes |= {f"{plain(op, name)}.{which} is negated": None} if negates else {}
        elif "dot" in op.desc.tags and not self._type.is_integer:
            negated |= low
        text = source(op, name, type_, self._field(name, type_), moved)
        text = Text(f"sext({text.text})") if "sext" in modified else text
        return with_sign(text, absolute, negated)

    def _field(self, name: str, type_: Type) -> Field:
        """Return the bits of its register that a source or the result has."""
        op = self._op
        selector = "dst_sel" if name == self._result else f"{name}_sel"
        if "sdwa" in op.desc.tags and (field := sdwa_field(op, selector) or WHOLE) != WHOLE:
            return field
        if type_.bits not in (8, 16):
            return WHOLE
        if name == self._result and op.desc.opcode in MIXED_PRECISION:
            return 16 * MIXED_PRECISION[op.desc.opcode], 16
        return part_offset(op, name, type_.bits, op.number("byte_sel") or 0) % 32, type_.bits

    def _target(self, name: str, half: int) -> tuple[str, int]:
        """Return how a result is written, and its registers."""
        op = self._op
        assert op.form
        if name == "scc":
            return "scc", SCC
        if name == "exec":
            return "exec" if self._type.bits == 64 else "exec_lo", EXEC
        if name == "carry" or self._type == BOOL:
            masks = [plain(op, "sdst")] if "sdst" in op.operands else []
            masks += (n + self._mask for n in ("vcc", "exec") if n in op.form.implicit_writes)
            self.notes["the bits of the other lanes become 0"] = None
            named = " = ".join(
                f"{one}[lane]" for one in dict.fromkeys(masks or [f"vcc{self._mask}"])
            )
            return named, op.registers("sdst") or VCC
        operand = "src0" if name == "swapped" else self._result
        whole, registers = plain(op, operand), op.registers(operand)
        if self._packed:
            is_wide = self._type.bits == 32
            return operands.word(op, operand, half) if is_wide else part(
                whole, (16 * half, 16)
            ), registers
        field = self._field(operand, self._type)
        if "sdwa" in op.desc.tags and sdwa_field(op, "dst_sel") != WHOLE:
            unused = op.modifiers.get("dst_unused", Name("UNUSED_PRESERVE"))
            if rest := _UNUSED.get(unused.text if isinstance(unused, Name) else ""):
                self.notes[rest.format(whole)] = None
        elif field != WHOLE:
            keeps = "valu" in op.desc.tags and keeps_other_half(op.form, self._subtarget)
            self.notes[_UNUSED["UNUSED_PRESERVE" if keeps else "UNUSED_PAD"].format(whole)] = None
        return part(whole, field), registers
