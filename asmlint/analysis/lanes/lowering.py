"""Break an instruction into assignments of one 32-bit value each, which can be sliced and run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from typing import NamedTuple

from asmlint.analysis.lanes import wave as steps
from asmlint.analysis.lanes.values import WAVE, Value
from asmlint.isa import alu, registers
from asmlint.isa.alu import ONES, Result
from asmlint.isa.constants import float_bits, is_inline
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, SCRATCH_INDEX, VCC_LO, members
from asmlint.program.code import Code
from asmlint.program.ops import Op
from asmlint.syntax.values import Deferred, Name, Register

# Cells of a wave's register list that are not registers. Constants follow the last register.
UNKNOWN, LANE, CONDITION, ANY_BYTE = 130, 131, 132, 133
_FIRST_TEMPORARY = 134
_INDEX_WINDOW = 32  # how far an index is followed
_DST = 8  # the bit of an indexing mode for the destination; 1, 2 and 4 are the sources'
FIRST_CONSTANT = registers.AGPR0 + 256

_FIXED = {"scc": SCC_INDEX, "exec": EXEC_LO, "vcc": VCC_LO, "lane": LANE, "m0": registers.M0_INDEX}
_EXEC = (EXEC_LO, EXEC_LO + 1)
# Integers that differ by lane are seldom equal to an unknown: `if (id == leader)` picks one lane.
_USUAL_OUTCOME = {"eq": False, "ne": True}
_UNMODELLED_MODIFIERS = frozenset(("clamp", "op_sel", "mul", "div"))


class Assignment(NamedTuple):
    """`destination = function(*sources)`, where each is a cell of the register list."""

    destination: int
    function: Callable[..., Value]
    sources: tuple[int, ...]
    on_wave: bool = False  # the function takes the wave first, and its sources just as they are


class Lowerer:
    """Lowers the instructions of one kernel."""

    def __init__(self, code: Code, has_scratch: bool) -> None:
        self._code, self._index, self._indexed = code, 0, 0
        self.constants: dict[int, int] = {}
        self._has_scratch = has_scratch
        self._lowered: dict[Hashable, list[Assignment]] = {}
        self._out: list[Assignment] = []

    def cell_of(self, number: int) -> int:
        """Return the cell that holds a constant."""
        return self.constants.setdefault(number & ONES, FIRST_CONSTANT + len(self.constants))

    def is_spill(self, op: Op) -> bool:
        """Say whether an instruction moves registers to or from private memory."""
        tags = op.kind.tags
        by_buffer = (
            self._has_scratch and "mubuf" in tags and op.operands.get("vaddr") == Name("off")
        )
        return ("scratch" in tags or by_buffer) and tags.isdisjoint(("lds_dma", "atomic"))

    def lower(self, index: int, indexed: int) -> list[Assignment]:
        """Return an instruction's assignments. `indexed` is the `gpr_idx` mode in force."""
        op, self._index = self._code.ops[index], index
        by_place = op.kind.opcode == "s_getpc_b64" or (op.statement.uses and "salu" in op.kind.tags)
        if (key := (index if by_place else op, indexed)) not in self._lowered:
            self._out = self._lowered[key] = []
            self._indexed = indexed if "valu" in op.kind.tags else 0
            plain = op.kind.opcode in alu.RESULTS and not self._indexed & _DST
            if op.form and (plain or not self._indexed):
                self._known(op)
            self._unknown(op, op.writes & ~sum({1 << a.destination for a in self._out}))
        return self._lowered[key]

    def branch_condition(self, op: Op) -> list[Assignment]:
        """Return what puts a jump's address, or whether a tested register is set, in CONDITION."""
        if "conditional" not in op.kind.tags:
            return [Assignment(CONDITION, alu.copy, (self._cell(op, "src0"),))]
        tested = alu.BRANCHES.get(op.kind.opcode, ("", True))[0]
        if tested == "scc":
            return [Assignment(CONDITION, alu.copy, (SCC_INDEX,))]
        if tested:
            return [Assignment(CONDITION, alu.nonzero, (_FIXED[tested], _FIXED[tested] + 1))]
        return [Assignment(CONDITION, partial(steps.unknown_scalar, op), (), True)]

    def _emit(
        self,
        destination: int | None,
        function: Callable[..., Value],
        sources: Iterable[int],
        on_wave: bool = False,
    ) -> int:
        if destination is None:
            destination = _FIRST_TEMPORARY + len(self._out)
        self._out.append(Assignment(destination, function, tuple(sources), on_wave))
        return destination

    def _cell(self, op: Op, name: str) -> int:
        """Return the cell of an operand, or with a trailing + of its upper half."""
        upper, name = name.endswith("+"), name.strip("=+")
        if name in _FIXED:
            return _FIXED[name] + upper
        value = op.operands[name] if name in op.operands else op.number(name)
        if isinstance(value, Register):
            return value.first + upper if value.count > upper and not value.modified else UNKNOWN
        assert op.form
        slot = next((slot for slot in op.form.slots if slot.name == name), None)
        bits = slot.bits if slot else 32
        literal = isinstance(
            value, int
        )  # it has 32 bits, and only a signed opcode extends its sign
        if isinstance(value, float):
            value = float_bits(value, bits)
        elif isinstance(value, Name | Deferred) and "salu" in op.kind.tags:
            value = self._code.literal(value, self._index)
        if not isinstance(value, int):
            return UNKNOWN
        if name == "simm16" and not op.kind.opcode.endswith("_u32"):
            value = alu.signed(value, 16)
        if bits == 64 and literal and not is_inline(value, 64):
            value = alu.signed(value) if op.kind.opcode.endswith("_i64") else value & ONES
        return self.cell_of(value >> 32 * upper)

    def _known(self, op: Op) -> None:
        opcode, cell = op.kind.opcode, partial(self._cell, op)
        if opcode in alu.RESULTS and _UNMODELLED_MODIFIERS.isdisjoint(op.modifiers):
            self._arithmetic(op, alu.RESULTS[opcode])
        elif opcode == "s_getpc_b64":
            self._emit(
                cell("sdst"), alu.copy, (self.cell_of(self._code.addresses[self._index] + 4),)
            )
        elif opcode == "v_readlane_b32":
            sources = cell("src0"), cell("src1")
            self._emit(cell("vdst"), partial(steps.read_lane, op), sources, True)
        elif opcode == "v_readfirstlane_b32":
            self._emit(
                cell("vdst"), partial(steps.read_first_lane, op), (cell("src0"), *_EXEC), True
            )
        elif opcode == "v_writelane_b32":
            self._emit(cell("vdst"), steps.write_lane, map(cell, ("vdst", "src0", "src1")), True)
        elif opcode == "ds_bpermute_b32":
            address = self._emit(None, alu.add, (cell("addr"), cell("offset")))
            moved = self._emit(
                None, steps.permute_by_address, (address, cell("data0"), *_EXEC), True
            )
            self._emit(cell("vdst"), alu.copy, (moved,))
        elif opcode == "v_pk_mov_b32":
            selects = op.modifiers.get("op_sel")
            low, high = (*selects, 0)[:2] if isinstance(selects, tuple) else (0, 0)
            halves = [Result("vdst", alu.copy, "src0" + "+" * bool(low))]
            self._arithmetic(op, [*halves, Result("vdst+", alu.copy, "src1" + "+" * bool(high))])
        elif self.is_spill(op):
            self._spill(op)

    def _arithmetic(self, op: Op, results: list[Result]) -> None:
        vector = "valu" in op.kind.tags
        inputs = {name: self._input(op, name) for r in results for name in r.inputs.split()}
        early = [result for result in results if "=" not in result.inputs]
        pending = []
        for result in early:
            sources = [inputs[name] for name in result.inputs.split()]
            if result.function is alu.select and not vector:
                sources[0] = self._emit(None, steps.decide, sources[:1], True)
            if vector and result.destination == "sdst":
                bits = self._emit(None, result.function, sources)
                pending += self._lane_mask(op, self._emit(None, steps.decide, (bits,), True))
            elif len(early) == 1 and "sdwa" not in op.kind.tags:
                self._emit(self._cell(op, result.destination), result.function, sources)
            else:
                value = self._placed(op, self._emit(None, result.function, sources))
                pending.append((self._cell(op, result.destination), value))
        for destination, value in pending:
            self._emit(destination, alu.copy, (value,))
        for result in results[len(early) :]:
            sources = [inputs[name] for name in result.inputs.split()]
            self._emit(self._cell(op, result.destination), result.function, sources)

    def _lane_mask(self, op: Op, bits: int) -> list[tuple[int, int]]:
        """Pair each half of each mask that an instruction writes with its new value."""
        relation = op.kind.opcode.split("_")[2] if "vopc" in op.kind.tags else ""
        usual = _USUAL_OUTCOME.get(relation) if op.kind.opcode[-3] in "iu" else None
        halves = [
            self._emit(None, partial(steps.gather_bits, half, usual), (bits, EXEC_LO + half), True)
            for half in (0, 1)
        ]
        return [(cell, halves[cell % 2]) for cell in members(op.writes & registers.SCALAR)]

    def _input(self, op: Op, name: str) -> int:
        cell, tags = self._cell(op, name), op.kind.tags
        if "valu" not in tags or not name.startswith("src"):
            unreadable = cell == UNKNOWN
            operand = partial(steps.derived_scalar, (op.operands.get(name.strip("+")), name))
            return self._emit(None, operand, (), True) if unreadable and "salu" in tags else cell
        if cell >= registers.VGPR0 and cell < registers.AGPR0 and self._indexed >> int(name[3]) & 1:
            window = range(cell, min(cell + _INDEX_WINDOW, registers.AGPR0))
            cell = self._emit(None, steps.read_indexed, (registers.M0_INDEX, *window), True)
        if name == "src2" and (op.kind.opcode == "v_cndmask_b32" or "_co_" in op.kind.opcode):
            return self._emit(None, steps.spread_bits, (cell, self._cell(op, "src2+")), True)
        if "sdwa" in tags and (field := _sdwa_field(op, f"{name}_sel")) != (0, 32):
            return self._emit(None, _extract(*field), (cell,)) if field else UNKNOWN
        if "dpp" in tags and name.startswith("src0"):
            return self._emit(None, partial(steps.permute, _dpp_sources(op)), (cell, *_EXEC), True)
        return cell

    def _placed(self, op: Op, cell: int) -> int:
        """Apply SDWA's choice of where in the destination a result goes."""
        if "sdwa" not in op.kind.tags or (field := _sdwa_field(op, "dst_sel")) == (0, 32):
            return cell
        if field is None or op.modifiers.get("dst_unused") == Name("UNUSED_SEXT"):
            return UNKNOWN
        rest = self._cell(op, "vdst") if "keeps_dst" in op.kind.tags else self.cell_of(0)
        return self._emit(None, _insert(*field), (cell, rest))

    def _spill(self, op: Op) -> None:
        data, offset = op.operands.get("vdata") or op.operands.get("vdst"), op.number("offset")
        if not isinstance(data, Register) or offset is None:
            return
        named = (
            n
            for n in ("saddr", "vaddr", "soffset")
            if op.operands.get(n, Name("off")) != Name("off")
        )
        bases = [self._cell(op, name) for name in named]
        area, whole = op.operands.get("srsrc"), "_dword" in op.kind.opcode
        scale = WAVE if area else 1  # a buffer's soffset counts the bytes of the whole wave
        for number, cell in enumerate(members(data.mask)):
            place = area, ((offset & ~3) + 4 * number) * scale
            if "store" in op.kind.tags:
                sources = SCRATCH_INDEX, cell if whole else UNKNOWN, *bases
                self._emit(SCRATCH_INDEX, partial(steps.store_scratch, *place), sources, True)
            elif whole:
                load = partial(steps.load_scratch, *place)
                self._emit(cell, alu.copy, (self._emit(None, load, (SCRATCH_INDEX, *bases), True),))

    def _unknown(self, op: Op, written: int) -> None:
        """Give the results that are not modelled an unknown value."""
        known, tags = bool(self._out), op.kind.tags
        if ("valu" in tags and "sdst" in op.operands) or "vopc" in tags:
            if written & registers.SCALAR:
                for cell, value in self._lane_mask(op, UNKNOWN):
                    self._emit(cell, alu.copy, (value,))
            written &= ~registers.SCALAR
        # Scalar arithmetic and loads give the same result for the same inputs.
        repeatable = op.form and not known and op.reads & registers.SCALAR and "valu" not in tags
        volatile = op.reads & registers.HWREGS or "atomic" in tags or "glc" in op.modifiers
        inputs = tuple(members(op.reads & (registers.SCALAR | registers.SCC)))
        if repeatable and not volatile and written & ~registers.VECTOR:
            cause = self._emit(None, partial(steps.derived_scalar, _operation(op)), inputs, True)
        else:
            cause = None
        for number, cell in enumerate(members(written & ~registers.HWREGS)):
            if cell >= registers.VGPR0:
                self._emit(
                    cell,
                    alu.copy,
                    (ANY_BYTE if op.kind.opcode.endswith(alu.BYTE_LOADS) else UNKNOWN,),
                )
            elif cause is None:
                self._emit(cell, partial(steps.unknown_scalar, (op, cell)), (), True)
            else:
                self._emit(cell, partial(steps.derived_scalar, number), (cause,), True)


def _operation(op: Op) -> Hashable:
    constants = (value for value in op.operands.values() if not isinstance(value, Register))
    return op.kind.opcode, *constants, *op.modifiers.items()


def _sdwa_field(op: Op, modifier: str) -> tuple[int, int] | None:
    selector = op.modifiers.get(modifier, Name("DWORD"))
    return alu.SDWA_FIELDS.get(selector.text) if isinstance(selector, Name) else None


@cache
def _extract(offset: int, width: int) -> alu.Function:
    return lambda value: value >> offset & (1 << width) - 1


@cache
def _insert(offset: int, width: int) -> alu.Function:
    field = (1 << width) - 1 << offset
    return lambda value, rest: value << offset & field | rest & ~field


def _dpp_sources(op: Op) -> tuple[int | None, ...]:
    """Return the lane that each lane reads. One that DPP leaves out gets an unknown result."""
    control = next(name for name in op.modifiers if name in alu.DPP_SOURCES)
    value = op.modifiers[control]
    if isinstance(value, tuple):
        value = sum(lane << 2 * at for at, lane in enumerate(value) if isinstance(lane, int))
    rows, banks = (op.modifiers.get(name, 15) for name in ("row_mask", "bank_mask"))
    if not (isinstance(value, int) and isinstance(rows, int) and isinstance(banks, int)):
        return (None,) * WAVE
    enabled = (rows >> lane // 16 & banks >> lane // 4 % 4 & 1 for lane in range(WAVE))
    sources = (
        alu.DPP_SOURCES[control](lane, value) if on else None for lane, on in enumerate(enabled)
    )
    return tuple(lane if lane is not None and 0 <= lane < WAVE else None for lane in sources)
