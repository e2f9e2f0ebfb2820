"""Break an instruction into assignments of one 32-bit value each, which can be sliced and run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import NamedTuple

from asmlint.analysis.lanes import alu
from asmlint.analysis.lanes import wave as steps
from asmlint.analysis.lanes.alu import Result, results_on
from asmlint.analysis.lanes.values import Value
from asmlint.isa import registers
from asmlint.isa.constants import ONES, float_bits, is_inline, signed
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, SCRATCH_INDEX, VCC_LO, members
from asmlint.isa.semantics.lane_moves import BY_ADDRESS, PERMUTES
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.program.code import Code
from asmlint.program.ops import Op
from asmlint.program.selects import (
    WHOLE,
    dpp_sources,
    half_field,
    keeps_other_half,
    reads_half,
    sdwa_field,
)
from asmlint.syntax.values import Deferred, Name, Register

# Cells of a wave's register list that are not registers. Constants follow the last register.
UNKNOWN, LANE, CONDITION, ANY_BYTE = 130, 131, 132, 133
_DISCARDED = 134  # and the next: what is written to `null`
_FIRST_TEMPORARY = 136
_INDEX_WINDOW = 32  # how far an index is followed
_DST = 8  # the bit of an indexing mode for the destination; 1, 2 and 4 are the sources'
FIRST_CONSTANT = registers.AGPR0 + 256

_FIXED = {"scc": SCC_INDEX, "exec": EXEC_LO, "vcc": VCC_LO, "lane": LANE, "m0": registers.M0_INDEX}
_EXEC = (EXEC_LO, EXEC_LO + 1)
# Integers that differ by lane are seldom equal to an unknown: `if (id == leader)` picks one lane.
_USUAL_OUTCOME = {"eq": False, "ne": True}
# The tables of `v_dual_bitop2_b32` that compilers use for plain instructions.
_PLAIN_TABLES = {0x40: "v_and_b32", 0x54: "v_or_b32", 0x14: "v_xor_b32"}
_BYTE_LOADS = ("_load_ubyte", "ds_read_u8")  # the ends of their opcodes
_UNMODELLED_MODIFIERS = frozenset(("clamp", "mul", "div"))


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
        self._subtarget = code.subtarget
        self._mask_halves = range(code.subtarget.wave_size // 32)
        self.constants: dict[int, int] = {}
        self._has_scratch = has_scratch
        self._lowered: dict[Hashable, list[Assignment]] = {}
        self._out: list[Assignment] = []

    def cell_of(self, number: int) -> int:
        """Return the cell that holds a constant."""
        return self.constants.setdefault(number & ONES, FIRST_CONSTANT + len(self.constants))

    def is_spill(self, op: Op) -> bool:
        """Say whether an instruction moves registers to or from private memory."""
        tags = op.desc.tags
        by_buffer = (
            self._has_scratch and "mubuf" in tags and op.operands.get("vaddr") == Name("off")
        )
        return ("scratch" in tags or by_buffer) and tags.isdisjoint(("lds_dma", "atomic"))

    def lower(self, index: int, indexed: int) -> list[Assignment]:
        """Return an instruction's assignments. `indexed` is the `gpr_idx` mode in force."""
        op, self._index = self._code.ops[index], index
        by_place = op.desc.opcode == "s_getpc_b64" or (op.statement.uses and "salu" in op.desc.tags)
        if (key := (index if by_place else op, indexed)) not in self._lowered:
            self._out = self._lowered[key] = []
            self._indexed = indexed if "valu" in op.desc.tags else 0
            if op.pair:
                self._pair(*op.pair)
            else:
                self._single(op)
        return self._lowered[key]

    def _single(self, op: Op) -> None:
        start = len(self._out)
        plain = results_on(self._subtarget.name, op.desc.opcode) and not self._indexed & _DST
        if op.form and (plain or not self._indexed):
            self._known(op)
        known = sum({1 << assignment.destination for assignment in self._out[start:]})
        self._unknown(op, op.writes & ~known, bool(known))

    def _pair(self, first: Op, second: Op) -> None:
        """Lower a dual instruction. Both halves read before either writes."""
        self._single(first)
        held = []
        for at, assignment in enumerate(self._out):
            if second.reads >> assignment.destination & 1:
                self._out[at] = assignment._replace(destination=_FIRST_TEMPORARY + at)
                held.append((assignment.destination, _FIRST_TEMPORARY + at))
        self._single(second)
        for destination, temporary in held:
            self._emit(destination, alu.copy, (temporary,))

    def branch_condition(self, op: Op) -> list[Assignment]:
        """Return what puts a jump's address, or whether a tested register is set, in CONDITION."""
        if "conditional" not in op.desc.tags:
            return [Assignment(CONDITION, alu.copy, (self._cell(op, "src0"),))]
        tested = BRANCHES.get(op.desc.opcode, ("", True))[0]
        if tested == "scc":
            return [Assignment(CONDITION, alu.copy, (SCC_INDEX,))]
        if tested:
            halves = tuple(_FIXED[tested] + half for half in self._mask_halves)
            return [Assignment(CONDITION, alu.nonzero, halves)]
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
        if isinstance(value, Register) and value.name == "null":
            return _DISCARDED + upper if name.endswith("dst") else self.cell_of(0)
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
        elif isinstance(value, Name | Deferred) and "salu" in op.desc.tags:
            value = self._code.literal(value, self._index)
        if not isinstance(value, int):
            return UNKNOWN
        if name == "simm16" and not op.desc.opcode.endswith("_u32"):
            value = signed(value, 16)
        if bits == 64 and literal and not (is_inline(value, 64) or self._subtarget.wide_literals):
            value = signed(value) if op.desc.opcode.endswith("_i64") else value & ONES
        return self.cell_of(value >> 32 * upper)

    def _known(self, op: Op) -> None:
        opcode, cell = op.desc.opcode, partial(self._cell, op)
        if opcode == "v_bitop2_b32":
            opcode = _PLAIN_TABLES.get(op.number("bitop3") or 0, opcode)
        results = results_on(self._subtarget.name, opcode)
        if results and _UNMODELLED_MODIFIERS.isdisjoint(op.modifiers):
            self._arithmetic(op, results)
        elif opcode in ("s_set_gpr_idx_on", "s_set_gpr_idx_idx"):
            self._arithmetic(op, [Result("m0", alu.extract(0, 8), ("src0",))])
        elif opcode in PERMUTES:
            function, names = PERMUTES[opcode]
            self._permute(op, "src0", self._emit(None, function, (LANE, *map(cell, names.split()))))
        elif opcode == "v_movrels_b32" and op.desc.tags.isdisjoint(("dpp", "sdwa")):
            self._emit(cell("vdst"), alu.copy, (self._indexed_by_m0(cell("src0")),))
        elif opcode == "s_barrier_signal_isfirst":
            self._emit(SCC_INDEX, steps.is_first, (), True)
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
            source = BY_ADDRESS[self._subtarget.permute_reach]
            self._permute(op, "data0", self._emit(None, source, (LANE, address)))
        elif opcode == "v_pk_mov_b32":
            selects = op.modifiers.get("op_sel")
            low, high = (*selects, 0)[:2] if isinstance(selects, tuple) else (0, 0)
            lower = Result("vdst", alu.copy, ("src0+" if low else "src0",))
            self._arithmetic(op, [lower, Result("vdst+", alu.copy, ("src1+" if high else "src1",))])
        elif self.is_spill(op):
            self._spill(op)

    def _permute(self, op: Op, data: str, chosen: int) -> None:
        moved = self._emit(
            None, steps.permute_by_lane, (chosen, self._cell(op, data), *_EXEC), True
        )
        self._emit(self._cell(op, "vdst"), alu.copy, (moved,))

    def _indexed_by_m0(self, cell: int) -> int:
        window = range(cell, min(cell + _INDEX_WINDOW, registers.AGPR0))
        return self._emit(None, steps.read_indexed, (registers.M0_INDEX, *window), True)

    def _arithmetic(self, op: Op, results: list[Result]) -> None:
        vector = "valu" in op.desc.tags
        inputs = {name: self._input(op, name) for r in results for name in r.inputs}
        early = [result for result in results if result.function is not alu.nonzero]
        pending = []
        for result in early:
            sources = [inputs[name] for name in result.inputs]
            keeps_half = result.bits == 16 and keeps_other_half(op, self._subtarget)
            if result.function is alu.select and not vector:
                sources[0] = self._emit(None, steps.decide, sources[:1], True)
            if vector and result.destination == "sdst":
                bits = self._emit(None, result.function, sources)
                pending += self._lane_mask(op, self._emit(None, steps.decide, (bits,), True))
            elif len(early) == 1 and not ("sdwa" in op.desc.tags or keeps_half):
                self._emit(self._cell(op, result.destination), result.function, sources)
            else:
                value = self._placed(op, self._emit(None, result.function, sources), keeps_half)
                pending.append((self._cell(op, result.destination), value))
        for destination, value in pending:
            self._emit(destination, alu.copy, (value,))
        for result in results[len(early) :]:
            sources = [inputs[name] for name in result.inputs]
            self._emit(self._cell(op, result.destination), result.function, sources)

    def _lane_mask(self, op: Op, bits: int) -> list[tuple[int, int]]:
        """Pair each half of each mask that an instruction writes with its new value."""
        relation = op.desc.opcode.split("_")[2] if "vopc" in op.desc.tags else ""
        usual = _USUAL_OUTCOME.get(relation) if op.desc.opcode[-3] in "iu" else None
        halves = [
            self._emit(None, partial(steps.gather_bits, half, usual), (bits, EXEC_LO + half), True)
            for half in self._mask_halves
        ]
        written = members(op.writes & registers.SCALAR)
        return [(cell, halves[cell % len(halves)]) for cell in written]

    def _input(self, op: Op, name: str) -> int:
        cell, tags = self._cell(op, name), op.desc.tags
        if "valu" not in tags or not name.startswith("src"):
            unreadable = cell == UNKNOWN
            operand = partial(steps.derived_scalar, (op.operands.get(name.strip("+")), name))
            return self._emit(None, operand, (), True) if unreadable and "salu" in tags else cell
        if cell >= registers.VGPR0 and cell < registers.AGPR0 and self._indexed >> int(name[3]) & 1:
            cell = self._indexed_by_m0(cell)
        if name == "src2" and ("_cndmask_" in op.desc.opcode or "_co_" in op.desc.opcode):
            return self._emit(None, steps.spread_bits, (cell, self._cell(op, "src2+")), True)
        if "sdwa" in tags and (field := sdwa_field(op, f"{name}_sel")) != WHOLE:
            return self._emit(None, alu.extract(*field), (cell,)) if field else UNKNOWN
        if "dpp" in tags and name.startswith("src0"):
            lanes = dpp_sources(op, self._subtarget.wave_size)
            cell = self._emit(None, partial(steps.permute, lanes), (cell, *_EXEC), True)
        if reads_half(op, name):
            return self._emit(None, alu.extract(*half_field(op, name)), (cell,))
        return cell

    def _placed(self, op: Op, cell: int, keeps_half: bool) -> int:
        """Put a result in the part of the destination that it goes to."""
        if keeps_half and "sdwa" not in op.desc.tags:
            merge = alu.insert(*half_field(op, "vdst"))
            return self._emit(None, merge, (cell, self._cell(op, "vdst")))
        if "sdwa" not in op.desc.tags or (field := sdwa_field(op, "dst_sel")) == WHOLE:
            return cell
        if field is None or op.modifiers.get("dst_unused") == Name("UNUSED_SEXT"):
            return UNKNOWN
        rest = self._cell(op, "vdst") if "keeps_dst" in op.desc.tags else self.cell_of(0)
        return self._emit(None, alu.insert(*field), (cell, rest))

    def _spill(self, op: Op) -> None:
        data, offset = op.operands.get("vdata") or op.operands.get("vdst"), op.number("offset")
        if not isinstance(data, Register) or offset is None:
            return
        named = (
            n
            for n in ("saddr", "vaddr", "soffset")
            if op.operands.get(n, Name("off")) != Name("off")
        )
        bases = {name: self._cell(op, name) for name in named}
        if "scale_offset" in op.modifiers and "vaddr" in bases:
            size = self.cell_of(4 * data.count)
            bases["vaddr"] = self._emit(None, alu.multiply, (bases["vaddr"], size))
        area, whole = op.operands.get("srsrc"), "_dword" in op.desc.opcode
        # A buffer's soffset counts the bytes of the whole wave.
        scale = self._subtarget.wave_size if area else 1
        for number, cell in enumerate(members(data.mask)):
            place = area, ((offset & ~3) + 4 * number) * scale
            if "store" in op.desc.tags:
                sources = SCRATCH_INDEX, cell if whole else UNKNOWN, *bases.values()
                self._emit(SCRATCH_INDEX, partial(steps.store_scratch, *place), sources, True)
            elif whole:
                load = partial(steps.load_scratch, *place)
                loaded = self._emit(None, load, (SCRATCH_INDEX, *bases.values()), True)
                self._emit(cell, alu.copy, (loaded,))

    def _unknown(self, op: Op, written: int, known: bool) -> None:
        """Give the results that are not modelled an unknown value."""
        tags = op.desc.tags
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
            if isinstance(result := op.operands.get("vdst"), Register) and result.half:
                self._emit(cell, alu.insert(*half_field(op, "vdst")), (UNKNOWN, cell))
            elif cell >= registers.VGPR0:
                self._emit(
                    cell,
                    alu.copy,
                    (ANY_BYTE if op.desc.opcode.endswith(_BYTE_LOADS) else UNKNOWN,),
                )
            elif cause is None:
                self._emit(cell, partial(steps.unknown_scalar, (op, cell)), (), True)
            else:
                self._emit(cell, partial(steps.derived_scalar, number), (cause,), True)


def _operation(op: Op) -> Hashable:
    constants = (value for value in op.operands.values() if not isinstance(value, Register))
    return op.desc.opcode, *constants, *op.modifiers.items()
