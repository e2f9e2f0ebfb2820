"""Tell whether new constants do nothing but give the bytes in LDS new places."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.occupancy import LDS_FIELD
from asmlint.isa.registers import EXEC, members
from asmlint.isa.selectors import matches
from asmlint.program.definitions import ARITHMETIC, definitions_of
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.syntax.cancellation import checkpoint
from asmlint.syntax.unit import Data, Unit


def only_moves_bytes(old: Context, kernel: Kernel, new: Context) -> bool:
    """Compare a file before and after, of which only one kernel may have changed."""
    before, after = old.code.ops, new.code.ops
    if len(before) != len(after) or len(old.program.kernels) != len(new.program.kernels):
        return False
    changed = set()
    for index, (one, other) in enumerate(zip(before, after, strict=True)):
        if (one.desc.opcode, one.reads, one.writes) != (
            other.desc.opcode,
            other.reads,
            other.writes,
        ):
            return False
        if (one.operands, one.modifiers, one.statement.data) != (
            other.operands,
            other.modifiers,
            other.statement.data,
        ):
            changed.add(index)
    elsewhere = (one.indices for one in old.program.kernels if one is not kernel)
    if not (changed <= set(kernel.indices) and all(map(changed.isdisjoint, elsewhere))):
        return False
    lds, twin = old.lds(kernel), new.program.kernels[old.program.kernels.index(kernel)]
    return (
        _apart_from_code(old.code.unit) == _apart_from_code(new.code.unit)
        and _reach_only_addresses(kernel, changed, set(lds.instructions))
        and _is_one_to_one(lds, new.lds(twin))
    )


def _apart_from_code(unit: Unit) -> object:
    fields = {name: {**own, LDS_FIELD: 0} for name, own in unit.descriptors.items()}
    contents = (one for section in unit.sections.values() for one in section.contents)
    return fields, [one for one in contents if isinstance(one, Data)]


def _reach_only_addresses(kernel: Kernel, changed: set[int], accesses: set[int]) -> bool:
    chains, ops = definitions_of(kernel), kernel.code.ops
    work = sorted(changed - accesses)
    seen = set(work)
    for index in work:
        op = ops[index]
        if index in chains.opaque or not matches(ARITHMETIC, op.desc.tags) or op.writes & EXEC:
            return False
        for cell in members(op.writes):
            for use in chains.fate(index, cell).uses:
                if use in accesses:
                    as_address = ops[use].registers("addr") & ~ops[use].registers("data0 data1")
                    if not as_address >> cell & 1:
                        return False
                elif use not in seen:
                    seen.add(use)
                    work.append(use)
    return True


def _is_one_to_one(old: LdsBehaviour, new: LdsBehaviour) -> bool:
    """Say whether two lanes meet in a byte afterwards exactly if they did before."""
    if any(lds.placed != set(lds.instructions) or lds.flat for lds in (old, new)):
        return False
    forward: dict[int | None, int | None] = {None: None}
    backward = dict(forward)
    try:
        for index in old.instructions:
            checkpoint()
            pairs = zip(old.accesses.get(index, ()), new.accesses.get(index, ()), strict=True)
            for one, other in pairs:
                if any(access.pattern.ranged or access.window for access in (one, other)):
                    return False
                for was, now in zip(_bytes(one), _bytes(other), strict=True):
                    if (forward.setdefault(was, now), backward.setdefault(now, was)) != (now, was):
                        return False
    except ValueError:  # they do not pair up
        return False
    return True


def _bytes(access: Access) -> Iterator[int | None]:
    for start in access.starts:
        for at in access.pattern.addresses:
            for byte in range(access.pattern.width):
                yield None if at is None else start + at + byte
