"""The addresses of an LDS access, and a picture of its banks."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.banks import Conflict, bank_load, misalignment, worst_conflict
from asmlint.analysis.lds.buffers import Buffer, buffers
from asmlint.analysis.lds.cures.search import Cure, cures
from asmlint.analysis.lds.lane_formulas import address_formulas, lane_ranges
from asmlint.ide.hover.quoting import plain
from asmlint.ide.view import View
from asmlint.isa.lds import BANK_BYTES
from asmlint.output.markdown import block
from asmlint.program.decoding.lds_shapes import shape_of
from asmlint.program.kernels import Kernel
from asmlint.rules.wording import counted

_DIGITS = ".123456789"


def about_lds(view: View, indices: list[int]) -> Iterator[str]:
    """Yield paragraphs on the costliest access that the expansions of a line make."""
    assert view.context and view.code
    context, code = view.context, view.code
    seen = [(context.lds(k), index) for index in indices for k in context.program.kernels_at(index)]
    accesses = [access for found, index in seen for access in found.accesses.get(index, ())]
    if not accesses:
        yield "No address was recovered, so this access is not checked."
        return
    op, subtarget = code.ops[indices[0]], code.subtarget_at(indices[0])
    access, cost = worst_conflict(accesses, op, subtarget) or (accesses[0], None)
    yield from _addresses(access, len(accesses))
    if any(index in found.unresolved for found, index in seen):
        yield "On some path its addresses were not recovered."
    if cost:
        yield _verdict(cost, cost.phases.basis_for(subtarget, op.desc.opcode))
        yield _picture(access, cost)
        if cost.ways > 1:
            yield from _advice(view, access)
    elif not (access.pattern.ranged or access.shape.dma) and misalignment(access):
        yield "It is misaligned, so the bank tables do not hold."
    else:
        yield "Its bank conflicts are not worked out."


def about_conflicts(view: View, line: int) -> Iterator[str]:
    """Yield paragraphs on the worst conflict that a macro call or an include brings in, if any."""
    assert view.context and view.code
    context, code, worst = view.context, view.code, (0, 0)
    for index in (at for at in view.brought_in(line) if shape_of(code.ops[at])):
        kernels = context.program.kernels_at(index)
        accesses = [one for k in kernels for one in context.lds(k).accesses.get(index, ())]
        found = worst_conflict(accesses, code.ops[index], code.subtarget_at(index))
        if found and found[1].ways > 1 and found[1].extra_cycles > worst[0]:
            worst = found[1].extra_cycles, index
    if worst[0]:
        yield "**The costliest LDS access** that this line gives:"
        yield block(plain(code, worst[1]))
        yield from about_lds(view, [worst[1]])


class _Cures:
    """The buffers and cures of one version of a document, each sought when first asked for."""

    def __init__(self, view: View) -> None:
        assert view.context
        self._context = view.context
        self._buffers: dict[Kernel, list[Buffer]] = {}
        self._cures: dict[Buffer, list[Cure]] = {}

    def of(self, access: Access) -> tuple[Buffer, list[Cure]] | None:
        for kernel in self._context.program.kernels_at(access.index):
            lds = self._context.lds(kernel)
            if kernel not in self._buffers:
                self._buffers[kernel] = buffers(kernel, lds)
            for buffer in self._buffers[kernel]:
                if access.index in buffer.instructions and access in buffer.accesses(lds):
                    if buffer not in self._cures:
                        self._cures[buffer] = cures(buffer, kernel, lds)
                    return buffer, self._cures[buffer]
        return None


def _advice(view: View, access: Access) -> Iterator[str]:
    if not (known := view.kept(_Cures).of(access)):
        return
    buffer, found = known
    users = counted(len(buffer.instructions), "instruction")
    subject = f"the buffer at bytes {buffer.start}-{buffer.end - 1}, used by {users}"
    if not found:
        yield f"No padding or swizzle was found that helps {subject}."
        return
    best, *others = found
    yield f"**{'Partial cure' if best.left else 'Cure'}** for {subject}. {best.advice}"
    yield from (f"**Or:** {cure.advice}" for cure in others)
    if best.caveats:
        yield " ".join(best.caveats)


def _addresses(access: Access, count: int) -> Iterator[str]:
    lanes = access.pattern.addresses
    verb = f"{access.shape.use.value}s {counted(access.shape.width, 'byte')}"
    formulas = address_formulas(access)
    text = f"Each lane {verb} at " + " and at ".join(f"`{one}`" for one in formulas)
    if access.shape.tile:
        first, size = access.starts[0] - access.window, access.pattern.bytes.bit_count()
        last = access.end - access.window - 1
        text = f"The wave {access.shape.use.value}s {counted(size, 'byte')} from {first} to {last}"
    text += " past an unknown base" if access.window else ""
    text += ", plus an index from data" if access.pattern.ranged else ""
    if None in lanes:
        active = [lane for lane, at in enumerate(lanes) if at is not None]
        text += f". Only lanes {lane_ranges(active)} take part"
    others = f" Waves, trips and expansions give {count} sets of addresses." if count > 1 else ""
    yield f"{text}.{others}"


def _verdict(cost: Conflict, basis: str) -> str:
    caveat = " The lane groups are assumed, not measured." if basis == "assumed" else ""
    if cost.ways == 1:
        return f"No bank conflict.{caveat}"
    lanes = lane_ranges(sorted(cost.lanes))
    return (
        f"**{cost.ways}-way bank conflict**, {counted(cost.extra_cycles, 'extra cycle')}: lanes "
        f"{lanes} want different dwords from bank {cost.bank}.{caveat}"
    )


def _picture(access: Access, cost: Conflict) -> str:
    """Draw a row for the lanes that are served together, and a column for each bank."""
    row, addresses = cost.phases, access.pattern.addresses
    loads = (bank_load(addresses, access.shape.width, at, row) for at in access.starts)
    load = max(loads, key=lambda found: max(map(len, found.values())))
    ruler = "".join(f"{bank:<9}" for bank in range(0, row.banks, 8))
    lines = [f"bank {ruler}lanes"]
    for phase in sorted({phase for phase, _ in load}):
        counts = [len(load.get((phase, bank), ())) for bank in range(row.banks)]
        cells = "".join(
            (_DIGITS[count] if count < len(_DIGITS) else "#") + (" " if bank % 8 == 7 else "")
            for bank, count in enumerate(counts)
        )
        lanes = [lane for lane in range(len(addresses)) if row.phase_of(lane) == phase]
        lines.append(f"     {cells}{lane_ranges(lanes)}")
    many = "; # is 10 or more" if cost.ways >= len(_DIGITS) else ""
    lines.append(f"cell: {BANK_BYTES}-byte words wanted at once{many}")
    return block("\n".join(lines), "text")
