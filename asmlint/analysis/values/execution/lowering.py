"""Break an instruction into assignments of one 32-bit value each, which can be sliced and run."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.threads import BY_LANE, BY_THREAD, BY_WAVE
from asmlint.analysis.values.domain.words import Result, results_on
from asmlint.analysis.values.execution import operations as steps
from asmlint.analysis.values.execution.cells import (
    CONDITION,
    Assignment,
    Needs,
)
from asmlint.analysis.values.execution.data_flow import DataFlow
from asmlint.analysis.values.execution.emitting import FIXED, Emitter
from asmlint.analysis.values.execution.inputs import Load
from asmlint.isa import registers
from asmlint.isa.constants import ONES
from asmlint.isa.registers import EXEC_LO, SCC_INDEX, SCRATCH_INDEX, members
from asmlint.isa.selectors import matches
from asmlint.isa.semantics.lane_moves import ACROSS_LANES, BY_ADDRESS, PERMUTES, SWAPS
from asmlint.isa.semantics.memory import Transfer, is_coherent, transfer_of
from asmlint.isa.semantics.scalar import BRANCHES
from asmlint.program.decoding.selects import (
    WHOLE,
    dpp_sources,
    half_field,
    reads_half,
    sdwa_field,
)
from asmlint.program.decoding.tags import keeps_other_half
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.syntax.values import Name, Register

_INDEX_WINDOW = 32  # how far an index is followed
_DST = 8  # the bit of an indexing mode for the destination; 1, 2 and 4 are the sources'

_EXEC = (EXEC_LO, EXEC_LO + 1)
# The tables of `v_dual_bitop2_b32` that compilers use for plain operations.
_PLAIN_TABLES = {0x40: words.both, 0x54: words.either, 0x14: words.differ}
_UNMODELLED_MODIFIERS = frozenset(("clamp", "mul", "div"))
_UNMODELLED_ADDRESSES = frozenset(("idxen", "scale_offset", "tfe", "gds"))


class Lowerer(Emitter):
    """Lowers the instructions of one kernel.

    Float arithmetic on loaded data is seldom wanted and makes up most of a kernel. Unless
    `follows_data` is set, its results are new unknowns, so that a slice ends there.
    """

    def __init__(self, kernel: Kernel, follows_data: bool) -> None:
        super().__init__(kernel)
        self._follows_data, self._indexed, self.flow = follows_data, 0, DataFlow(kernel)
        self.mask_halves = range(self._subtarget.wave_size // 32)
        scratch = ("private_segment_fixed_size", "uses_dynamic_stack")
        self._has_scratch = any(map(kernel.descriptor.get, scratch))
        self._lowered: dict[Hashable, list[Assignment]] = {}

    def is_spill(self, op: Op) -> bool:
        """Say whether an instruction moves registers to or from private memory."""
        tags = op.desc.tags
        by_buffer = (
            self._has_scratch and "mubuf" in tags and op.operands.get("vaddr") == Name("off")
        )
        return ("scratch" in tags or by_buffer) and tags.isdisjoint(("lds_dma", "atomic"))

    def lower(self, index: int, indexed: int) -> list[Assignment]:
        """Return an instruction's assignments. `indexed` is the `gpr_idx` mode in force."""
        op = self._code.ops[index]
        found = self._lowered.get((op, indexed)) or self._lowered.get(index)
        if found is None:
            self._start(index)
            self._indexed = indexed if "valu" in op.desc.tags else 0
            if op.pair:
                self._pair(*op.pair)
            else:
                self._single(op)
            found = self._lowered[index if self._by_place else (op, indexed)] = self._out
        return found

    def _single(self, op: Op) -> None:
        if cell := self.cells.spill_ops.get(op):
            writes = "writelane" in op.desc.tags
            ends = (cell, self._cell(op, "src0")) if writes else (self._cell(op, "vdst"), cell)
            self._emit(ends[0], words.copy, ends[1:], Needs.NOTHING)
            return
        start = len(self._out)
        plain = results_on(self._subtarget.name, op.desc.opcode) and not self._indexed & _DST
        if op.form and (plain or not self._indexed):
            self._known(op)
        known = sum({1 << assignment.destination for assignment in self._out[start:]})
        if left := op.writes & ~known & ~registers.HWREGS:
            self._unknown(op, left, not op.form or bool(known or self._indexed))

    def _pair(self, first: Op, second: Op) -> None:
        """Lower a dual instruction. Both halves read before either writes."""
        self._single(first)
        held = []
        for at, assignment in enumerate(self._out):
            if second.reads >> assignment.destination & 1:
                self._out[at] = assignment._replace(destination=next(self._temporaries))
                held.append((assignment.destination, self._out[at].destination))
        self._single(second)
        for destination, temporary in held:
            self._emit(destination, words.copy, (temporary,))

    def branch_condition(self, index: int) -> list[Assignment]:
        """Return what puts a jump's address, or whether a tested register is set, in CONDITION."""
        self._start(index)
        op = self._code.ops[index]
        tested = BRANCHES.get(op.desc.opcode, ("", True))[0]
        if "conditional" not in op.desc.tags:
            self._emit(CONDITION, words.copy, (self._cell(op, "src0"),))
        elif tested == "scc":
            self._emit(CONDITION, words.copy, (SCC_INDEX,))
        elif tested:
            self._emit(CONDITION, words.nonzero, (FIXED[tested] + n for n in self.mask_halves))
        else:
            self._emit(CONDITION, words.copy, (self._anything(0),))
        return self._out

    def _known(self, op: Op) -> None:
        opcode, tags, cell = op.desc.opcode, op.desc.tags, partial(self._cell, op)
        if "dual_bitop" in tags and (simple := _PLAIN_TABLES.get(op.number("bitop3") or 0)):
            self._arithmetic(op, [Result("vdst", simple, ("src0", "src1"))])
        elif results := results_on(self._subtarget.name, opcode):
            meaning = words.MEANINGS[results[0].function]
            on_data = meaning.on_floats and self._here() in self.flow.on_data
            masks_by_dpp = "dpp" in tags and op.writes & registers.SCALAR
            if _UNMODELLED_MODIFIERS.isdisjoint(op.modifiers) and not (on_data or masks_by_dpp):
                self._arithmetic(op, results)
        elif "indexing_on" in tags or "indexing_index" in tags:
            self._arithmetic(op, [Result("m0", words.extract(0, 8), ("src0",))])
        elif opcode in PERMUTES:
            function, names = PERMUTES[opcode]
            self._permute(
                op, "src0", self._emit(None, function, map(cell, ("lane", *names.split())))
            )
        elif opcode in SWAPS:
            self._swap(op, SWAPS[opcode])
        elif "indexed_move" in tags and tags.isdisjoint(("dpp", "sdwa")):
            self._emit(cell("vdst"), words.copy, (self._indexed_by_m0(cell("src0")),))
        elif "tells_first" in tags:
            self._emit(SCC_INDEX, steps.is_first, (), Needs.VALUES)
        elif "gets_pc" in tags or ("call" in tags and "sdst" in op.operands):
            after = self._code.addresses[self._here()] + op.size
            self._emit(cell("sdst"), words.copy, (self.cells.of_number(after),))
            self._emit(cell("sdst+"), partial(steps.symbol, "pc"), (), Needs.FRAME)
        elif "readlane" in tags:
            self._emit(cell("vdst"), steps.read_lane, map(cell, ("src0", "src1")), Needs.FRAME)
        elif "reads_a_lane" in tags:
            self._emit(cell("vdst"), steps.read_first_lane, (cell("src0"), *_EXEC), Needs.FRAME)
        elif "writelane" in tags:
            sources = map(cell, ("vdst", "src0", "src1"))
            self._emit(cell("vdst"), steps.write_lane, sources, Needs.VALUES)
        elif "backward_permute" in tags and "fetches_inactive" not in tags:
            address = self._emit(None, words.add, (cell("addr"), cell("offset")))
            source = BY_ADDRESS[self._subtarget.permute_reach]
            self._permute(op, "data0", self._emit(None, source, (cell("lane"), address)))
        elif "packed_move" in tags:
            selects = op.modifiers.get("op_sel")
            low, high = (*selects, 0)[:2] if isinstance(selects, tuple) else (0, 0)
            lower = Result("vdst", words.copy, ("src0+" if low else "src0",))
            self._arithmetic(
                op, [lower, Result("vdst+", words.copy, ("src1+" if high else "src1",))]
            )
        elif self.is_spill(op):
            self._spill(op)
        elif "load" in tags and op.writes and (transfer := transfer_of(opcode)):
            plain = transfer.half is None and not (transfer.transposed_bits or "adds_lane" in tags)
            # LLVM reaches private arrays through a descriptor that gives each lane its own bytes.
            plain &= not (self._has_scratch and "mubuf" in tags)
            if plain and _UNMODELLED_ADDRESSES.isdisjoint(op.modifiers):
                self._load(op, transfer)

    def _permute(self, op: Op, data: str, chosen: int) -> None:
        old = (self._cell(op, "vdst"),) if "valu" in op.desc.tags else ()
        sources = chosen, self._cell(op, data), *old, *_EXEC
        moved = self._emit(None, steps.permute_by_lane, sources, Needs.FRAME)
        self._emit(self._cell(op, "vdst"), words.copy, (moved,))

    def _swap(self, op: Op, bit: int) -> None:
        cells = self._cell(op, "vdst"), self._cell(op, "src0")
        halves = (partial(steps.swap_lanes, bit, first) for first in (True, False))
        results = [self._emit(None, half, (*cells, *_EXEC), Needs.FRAME) for half in halves]
        for cell, result in zip(cells, results, strict=True):
            self._emit(cell, words.copy, (result,))

    def _indexed_by_m0(self, cell: int) -> int:
        window = range(cell, min(cell + _INDEX_WINDOW, registers.AGPR0))
        return self._emit(None, steps.read_indexed, (registers.M0_INDEX, *window), Needs.FRAME)

    def _arithmetic(self, op: Op, results: list[Result]) -> None:
        assert op.form
        vector = "valu" in op.desc.tags
        names = dict.fromkeys(name for result in results for name in result.inputs)
        inputs = {name: self._input(op, name) for name in names}
        early = [result for result in results if result.function is not words.nonzero]
        pending = []
        for result in early:
            sources = [inputs[name] for name in result.inputs]
            keeps_half = result.bits == 16 and keeps_other_half(op.form, self._subtarget)
            if vector and result.destination == "sdst":
                pending += self._lane_mask(op, self._emit(None, result.function, sources))
            elif len(early) == 1 and not (keeps_half or op.desc.tags & {"sdwa", "dpp"}):
                self._emit(self._cell(op, result.destination), result.function, sources)
            else:
                value = self._placed(op, self._emit(None, result.function, sources), keeps_half)
                pending.append((self._cell(op, result.destination), value))
        for destination, value in pending:
            self._emit(destination, words.copy, (value,))
        for result in results[len(early) :]:
            sources = [inputs[name] for name in result.inputs]
            self._emit(self._cell(op, result.destination), result.function, sources)

    def _lane_mask(self, op: Op, bits: int) -> list[tuple[int, int]]:
        """Pair each half of each mask that an instruction writes with its new value."""
        halves = [
            self._emit(None, _GATHER[half], (bits, EXEC_LO + half), Needs.VALUES)
            for half in self.mask_halves
        ]
        written = members(op.writes & registers.SCALAR)
        return [(cell, halves[cell % len(halves)]) for cell in written]

    def _input(self, op: Op, name: str) -> int:
        cell, tags = self._cell(op, name), op.desc.tags
        if "valu" not in tags or not name.startswith("src"):
            return cell
        if registers.VGPR0 <= cell < registers.AGPR0 and self._indexed >> int(name[3]) & 1:
            cell = self._indexed_by_m0(cell)
        if name == "src2" and "takes_mask" in tags:
            upper = [self._cell(op, "src2+") for _ in self.mask_halves[1:]]
            return self._emit(None, steps.spread_bits, (cell, *upper), Needs.VALUES)
        if "sdwa" in tags and (field := sdwa_field(op, f"{name}_sel")) != WHOLE:
            return self._emit(None, words.extract(*field), (cell,)) if field else self._anything()
        if "dpp" in tags and name.startswith("src0"):
            move = partial(steps.permute, dpp_sources(op, self._subtarget.wave_size))
            cell = self._emit(None, move, (cell, *_EXEC), Needs.FRAME)
        if reads_half(op, name):
            return self._emit(None, words.extract(*half_field(op, name)), (cell,))
        return cell

    def _placed(self, op: Op, cell: int, keeps_half: bool) -> int:
        """Put a result in the part of the destination that it goes to."""
        if keeps_half and "sdwa" not in op.desc.tags:
            merge = words.insert(*half_field(op, "vdst"))
            cell = self._emit(None, merge, (cell, self._cell(op, "vdst")))
        if "dpp" in op.desc.tags:
            kept = partial(steps.kept_by_dpp, dpp_sources(op, self._subtarget.wave_size))
            operands = members((op.reads | op.writes) & ~registers.EXEC & ~registers.HWREGS)
            return self._emit(None, kept, (cell, *operands, *_EXEC), Needs.FRAME)
        if "sdwa" not in op.desc.tags or (field := sdwa_field(op, "dst_sel")) == WHOLE:
            return cell
        if field is None or op.modifiers.get("dst_unused") == Name("UNUSED_SEXT"):
            return self._anything()
        rest = self._cell(op, "vdst") if "keeps_dst" in op.desc.tags else self.cells.of_number(0)
        return self._emit(None, words.insert(*field), (cell, rest))

    def _present(self, op: Op, *names: str) -> dict[str, int]:
        named = (name for name in names if op.operands.get(name, Name("off")) != Name("off"))
        return {name: self._cell(op, name) for name in named}

    def _spill(self, op: Op) -> None:
        data, offset = op.operands.get("vdata") or op.operands.get("vdst"), op.number("offset")
        if not isinstance(data, Register) or offset is None:
            return
        bases = self._present(op, "saddr", "vaddr", "soffset")
        if "scale_offset" in op.modifiers and "vaddr" in bases:
            size = self.cells.of_number(4 * data.count)
            bases["vaddr"] = self._emit(None, words.multiply, (bases["vaddr"], size))
        area, whole = op.operands.get("srsrc"), "_dword" in op.desc.opcode
        # A buffer's soffset counts the bytes of the whole wave.
        scale = self._subtarget.wave_size if area else 1
        loaded = []
        for number, cell in enumerate(members(data.mask)):
            place = area, ((offset & ~3) + 4 * number) * scale
            if "store" in op.desc.tags:
                sources = SCRATCH_INDEX, cell if whole else self._anything(), *bases.values()
                store = partial(steps.store_scratch, *place)
                self._emit(SCRATCH_INDEX, store, sources, Needs.FRAME)
            elif whole:
                load, sources = (
                    partial(steps.load_scratch, *place),
                    (SCRATCH_INDEX, *bases.values()),
                )
                loaded.append((cell, self._emit(None, load, sources, Needs.FRAME)))
        for cell, temporary in loaded:
            self._emit(cell, words.copy, (temporary,))

    def _load(self, op: Op, transfer: Transfer) -> None:
        tags, size, offset = op.desc.tags, min(transfer.size, 4), op.number("offset")
        if offset is None:
            return
        addends = [*self._present(op, "sbase", "srsrc", "saddr", "vaddr", "soffset").values()]
        if "offset" in op.operands:
            addends.append(self._cell(op, "offset"))
        named = op.registers("sbase srsrc saddr vaddr")
        others = [cell for cell in members(named) if cell not in addends]
        vector, changes = "smem" not in tags, None
        if is_coherent(op.modifiers) or "flat" in tags:
            changes = BY_WAVE
        elif "vmem" in tags and self.flow.follows_store(self._here()):
            changes = 0
        loaded = []
        for number, cell in enumerate(members(op.registers("sdst vdst vdata"))):
            if "ds" in tags:
                read, sources = partial(steps.read_lds, number, size), [self._cell(op, "addr")]
            else:
                how = Load(size, vector), cell, offset + 4 * number & ONES, changes, len(addends)
                read, sources = partial(steps.load, *how), [*addends, *others]
            value = self._emit(None, read, (*sources, *_EXEC * vector), Needs.FRAME)
            if transfer.signed:
                value = self._emit(None, words.formula(f"i32(i{8 * size}(a))"), (value,))
            loaded.append((cell, value))
        for cell, value in loaded:
            self._emit(cell, words.copy, (value,))

    def _unknown(self, op: Op, written: int, in_doubt: bool) -> None:
        """Give the results that are not modelled an unknown value."""
        tags = op.desc.tags
        on_lanes = not tags.isdisjoint(("valu", "vmem", "ds")) or bool(written & registers.VECTOR)
        only_uniform = op.reads & registers.HWREGS & ~registers.UNIFORM_HWREGS == 0
        volatile = "varies_by_wave" in tags and not ("getreg" in tags and only_uniform)
        volatile |= not tags.isdisjoint(("load", "atomic", "reads_lds_direct"))
        skipped = on_lanes and not self._follows_data and self._here() in self.flow.on_data
        if in_doubt or volatile or skipped:
            cause = self._anything(BY_THREAD if on_lanes else BY_WAVE)
        else:
            read = op.reads | op.writes ^ op.replaces
            inputs = [*members(read & ~registers.HWREGS & ~(registers.EXEC * on_lanes))]
            takes_mask = op.reads & registers.VCC or "takes_mask" in tags
            if on_lanes and not (matches(ACROSS_LANES, tags) or takes_mask):
                function = partial(steps.derived_in_lanes, 0)
            else:
                function = partial(steps.derived, 0, BY_LANE * on_lanes)
            cause = self._emit(None, function, (*inputs, *_EXEC * on_lanes), Needs.FRAME)
        if written & registers.SCALAR and ("vopc" in tags or (on_lanes and "sdst" in op.operands)):
            for cell, value in self._lane_mask(op, cause):
                self._emit(cell, words.copy, (value,))
            written &= ~registers.SCALAR
        result, target = op.operands.get("vdst"), next(self._temporaries)
        for number, cell in enumerate(members(written), 1):
            across = BY_WAVE if cell < registers.VGPR0 else 0
            self._emit(target, partial(steps.derived, -number, across), (cause,), Needs.FRAME)
            if isinstance(result, Register) and result.half:
                self._emit(cell, words.insert(*half_field(op, "vdst")), (target, cell))
            else:
                self._emit(cell, words.copy, (target,))


_GATHER = [partial(steps.gather_bits, half) for half in (0, 1)]
