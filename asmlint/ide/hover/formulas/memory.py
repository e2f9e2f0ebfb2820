"""The formula of a load, a store or an atomic."""

from __future__ import annotations

from asmlint.ide.hover.formulas.operands import has, part, plain, word
from asmlint.isa.registers import spell
from asmlint.isa.semantics import memory
from asmlint.isa.semantics.memory import Transfer
from asmlint.isa.semantics.printing import Printer, Text, number
from asmlint.isa.semantics.table import EMULATED, Semantics
from asmlint.isa.subtargets import Subtarget
from asmlint.program.ops import Op
from asmlint.rules.wording import counted
from asmlint.syntax import values
from asmlint.syntax.values import Register

_SPACES = {"gds": "gds", "ds": "lds", "scratch": "scratch", "flat": "flat"}


def memory_formula(op: Op, subtarget: Subtarget) -> tuple[list[str], list[str]] | None:
    """Return the assignments of a memory instruction and notes on them, if the tables have it."""
    tags, opcode = op.desc.tags, op.desc.opcode
    if tags.isdisjoint(("ds", "vmem", "smem")) or not tags.isdisjoint(("from_lds", "mimg")):
        return None
    if semantics := memory.atomic_of(opcode, subtarget.name, subtarget.generation):
        lines, notes = _atomic(op, semantics)
    elif transfer := memory.transfer_of(opcode):
        if transfer.transposed_bits and subtarget.name not in EMULATED:
            return None
        lines, notes = _transfer(op, transfer, subtarget)
    else:
        return None
    if "mubuf" in tags or op.registers("sbase").bit_count() == 4:
        outcome = "reads 0" if "store" not in tags or "lds_dma" in tags else "is dropped"
        notes.append(f"what is beyond the descriptor's range {outcome}")
    return lines, notes


def _sum(terms: list[str]) -> str:
    return " + ".join(term for term in terms if term != "0").replace("+ -", "- ") or "0"


def _offset(op: Op, name: str = "offset", unit: int = 1) -> str:
    value = op.operands.get(name, op.modifiers.get(name, 0))
    if isinstance(value, int):
        return number(value * unit)
    return values.spell(value) + f" * {unit}" * (unit != 1)


def _place(op: Op, size: int, offset: str = "") -> str:
    """Write the memory that an instruction reaches."""
    tags, terms = op.desc.tags, list[str]()
    scale = f" * {size}" if "scale_offset" in op.modifiers else ""
    if "mubuf" in tags:
        resource = plain(op, "srsrc")
        terms += f"base({resource})", plain(op, "soffset") if has(op, "soffset") else "0"
        if "idxen" in op.modifiers:
            terms.append(f"stride({resource}) * {word(op, 'vaddr', 0)}")
        if "offen" in op.modifiers:
            terms.append(word(op, "vaddr", "idxen" in op.modifiers))
    elif "smem" in tags:
        base = plain(op, "sbase")
        terms.append(f"base({base})" if op.registers("sbase").bit_count() == 4 else base)
        terms += [plain(op, "soffset") + scale] if has(op, "soffset") else []
    else:
        terms += [plain(op, "saddr")] if has(op, "saddr") else []
        terms += [plain(op, name) + scale for name in ("vaddr", "addr") if has(op, name)]
        if "adds_lane" in tags:
            terms += ["m0.l"] * ("ds" in tags) + ["4 * lane"]
    space = next((name for tag, name in _SPACES.items() if tag in tags), "global")
    return f"{space}[{_sum([*terms, offset or _offset(op)])}]"


def _first(op: Op, *names: str) -> str:
    return next(name for name in names if name in op.operands)


def _pieces(op: Op, name: str, count: int) -> list[str]:
    """Cut an operand into equal runs of registers."""
    register = op.operands[name]
    if count == 1 or not isinstance(register, Register):
        return [plain(op, name)] * count
    each = register.count // count
    return [spell((1 << each) - 1 << register.first + n * each) for n in range(count)]


def _transfer(op: Op, transfer: Transfer, subtarget: Subtarget) -> tuple[list[str], list[str]]:
    tags, size, unit = op.desc.tags, transfer.size, transfer.pair_unit
    offsets = [_offset(op, f"offset{n}", unit) for n in (0, 1)] if unit else [""]
    places = [_place(op, size, offset) for offset in offsets]
    amount = counted(size, "byte") + " each" * bool(unit)
    notes = [amount if "smem" in tags else f"{amount}, in each active lane"]
    if "lds_dma" in tags:
        lanes = f"{memory.DMA_LANE_BYTES[size]} * lane"
        return [f"lds[{_sum(['m0', _offset(op), lanes])}] = {places[0]}"], notes
    if "load" not in tags:
        data = [
            plain(op, name)
            for name in ("vdata", "sdata", "sdst", "data0", "data1")
            if has(op, name)
        ]
        field = 16 * (transfer.half or 0), 8 * size
        return [f"{at} = {part(one, field)}" for at, one in zip(places, data, strict=False)], notes
    targets = _pieces(op, _first(op, "vdst", "vdata", "sdst"), len(places))
    if size < (4 if transfer.half is None else 2):
        places = [f"{'sext' if transfer.signed else 'zext'}({places[0]})"]
    if transfer.half is not None:
        clears = subtarget.name in memory.D16_CLEARS
        notes.append(f"the rest of {targets[0]} {'becomes 0' if clears else 'stays'}")
        targets = [part(targets[0], (16 * transfer.half, 16))]
    if bits := transfer.transposed_bits:
        places = [f"transposed({places[0]})"]
        notes.append(
            f"in each 16 lanes, the {bits}-bit elements are dealt out to the lanes in turn"
        )
    return [f"{one} = {at}" for one, at in zip(targets, places, strict=True)], notes


def _atomic(op: Op, semantics: Semantics) -> tuple[list[str], list[str]]:
    result = semantics.results["d"]
    place, dwords = _place(op, result.type.bits // 8), result.type.bits // 32
    names = [name for name in ("vdata", "sdata", "data0", "data1") if has(op, name)] or ["sdst"]
    data = [
        piece
        for name in names
        if name in op.operands
        for piece in _pieces(op, name, max(op.registers(name).bit_count() // dwords, 1))
    ] or ["data"]
    printer = Printer({"a": Text("old"), "b": Text(data[0]), "c": Text(data[-1])})
    lines = [f"old = {place}", f"{place} = {printer(result).text}"]
    if "returns" in op.desc.tags:
        lines.append(f"{plain(op, 'vdst') if 'vdst' in op.operands else data[0]} = old")
    lanes = "" if "smem" in op.desc.tags else ", for each active lane"
    return lines, [f"{result.type.name}, as one atomic step{lanes}", *printer.glosses]
