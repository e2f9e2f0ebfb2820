"""Where branches, computed jumps and calls lead."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from asmlint.isa.constants import signed
from asmlint.isa.registers import SCALAR, members
from asmlint.program.code import GOT_SLOT, Code
from asmlint.program.dataflow import propagate
from asmlint.program.ops import Op
from asmlint.syntax import values
from asmlint.syntax.source import Problem
from asmlint.syntax.values import Name, Register, Value
from asmlint.syntax.vocabulary import did_you_mean

TRANSFERS = frozenset(("branch", "indirect", "call", "end", "plain_branch"))
_ARITHMETIC = ("scalar_move", "scalar_add", "scalar_subtract")
_MOST_VALUES = 64
_ADDRESS_SEQUENCE = 8  # instructions, with the sign extension and the waits of gfx12

# What SGPRs may hold: code addresses (their low half), or distances between labels.
Pointers = dict[int, frozenset[int]]


@dataclass
class Jumps:
    """The instructions that each transfer of control may go to.

    A computed jump or call that is absent goes somewhere unknown.
    """

    transfers: list[int]
    targets: dict[int, list[int]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # What an insertion must respect: branches by a number, each with where it lands, and
    # stretches (first, last) whose length the code has built in.
    numeric: dict[int, int] = field(default_factory=dict)
    rigid: set[tuple[int, int]] = field(default_factory=set)
    # Each direct branch within a section: where it lands, and the dwords that it encodes.
    offsets: dict[int, tuple[int, int]] = field(default_factory=dict)


def find_jumps(code: Code) -> Jumps:
    """Resolve every transfer of control in a file."""
    used = {op.desc for op in set(code.ops)}
    descs = {desc for desc in used if desc.tags & TRANSFERS}
    transfers = [index for index, op in enumerate(code.ops) if op.desc in descs]
    # A run of data is one gap, not many.
    opaque = {index for index in transfers if "opaque" in code.ops[index].desc.tags}
    jumps = Jumps([index for index in transfers if not {index, index + 1} <= opaque])
    computed = False
    for index in jumps.transfers:
        op = code.ops[index]
        slots = op.form.slots if op.form else ()
        if op.form and "adds_to_pc" in op.desc.tags:
            _relative(code, index, jumps)
        elif names := [slot.name for slot in slots if "label" in slot.accepts]:
            jumps.targets[index] = _direct(code, index, op.operands[names[0]], jumps)
        elif op.form and "end" not in op.desc.tags:
            computed = True
    if computed or any("gets_pc" in desc.tags for desc in used):
        _follow_pointers(code, jumps)
    return jumps


def _direct(code: Code, index: int, target: Value, jumps: Jumps) -> list[int]:
    def complain(rule: str, message: str) -> list[int]:
        statement = code.ops[index].statement
        operand = statement, len(statement.items) - 1
        jumps.problems.append(Problem(rule, message, code.origins[index], operand))
        return []

    def measure(address: int, reached: int) -> None:
        offset = (address - code.addresses[index] - 4) // 4
        if index not in code.section_at(address):
            return
        if -0x8000 <= offset <= 0x7FFF:
            jumps.offsets[index] = reached, offset
        elif not code.unit.incomplete:
            message = f"the target is {offset} dwords away, but a branch reaches -32768 to 32767"
            complain("syntax/invalid-operand", message)

    if isinstance(target, Name) and target.text in code.unit.labels:
        if (place := code.address_of(target.text)) is not None:
            measure(place, code.labels.get(target.text, code.section_at(place).stop))
        return [code.labels[target.text]] if target.text in code.labels else []
    for part in values.parts(target):
        if isinstance(part, Name) and part.text != "." and part.text not in code.unit.labels:
            name = part.text.partition("#")[0]
            if code.unit.incomplete:  # it may be in the code that was skipped
                return []
            hint = did_you_mean(name, code.unit.labels) or "; define it or correct the name"
            return complain("syntax/undefined-label", f"the label `{name}` is not defined{hint}")
    if isinstance(target, int):
        if not -0x8000 <= target <= 0xFFFF:
            return complain("syntax/invalid-operand", "a branch offset must fit in 16 bits")
        address: int | None = code.addresses[index] + 4 + 4 * signed(target, 16)
    else:
        address = code.evaluate(target, index)
    if address is not None:
        landing = code.index_at(address)
        reached = code.end_at(address) if landing is None else landing
        if reached is not None:
            measure(address, reached)
            if isinstance(target, int):
                jumps.numeric[index] = reached
            else:
                names = (part.text for part in values.parts(target) if isinstance(part, Name))
                ends = [index, reached, *(code.labels.get(name, index) for name in names)]
                jumps.rigid.add((min(ends), max(ends)))
            return [] if landing is None else [landing]
    jumps.rigid.add((0, len(code.ops)))
    message = "this branch does not land on an instruction of this file, so it was not followed"
    return complain("coverage/unknown-jump", message)


def _relative(code: Code, index: int, jumps: Jumps) -> None:
    """Follow a jump by a number of bytes, unless a register holds it."""
    op = code.ops[index]
    distance = code.evaluate(op.operands["src0"], index)
    following = code.addresses[index] + op.size
    if distance is not None and (landing := code.index_at(following + distance)) is not None:
        jumps.targets[index] = [landing]
        if isinstance(op.operands["src0"], int):
            jumps.rigid.add((min(index, landing), max(index, landing)))


def _follow_pointers(code: Code, jumps: Jumps) -> None:
    """Carry the results of `s_getpc_b64` forward, to the jumps that use them."""
    ops, stops = code.ops, set(jumps.transfers)
    ends = {indices.stop for indices in code.sections}
    seeds = {op for op in set(ops) if _may_start_pointer(op, code)}
    after = (index + 1 for index in stops)
    leaders = {0, *code.labels.values(), *ends, *after}.union(*jumps.targets.values())
    leaders.discard(len(ops))

    def transfer(index: int, before: Pointers) -> Iterator[tuple[int, Pointers]]:
        pointers = dict(before)
        held = sum(1 << register for register in pointers)
        while index not in stops:
            op = ops[index]
            if op.writes & SCALAR and (op in seeds or (op.reads | op.writes) & held):
                _step(code, jumps, index, pointers)
                held = sum(1 << register for register in pointers)
            if index + 1 in leaders or index + 1 in ends:
                break
            index += 1
        else:
            _leave(code, jumps, index, pointers)
            yield from ((target, pointers) for target in jumps.targets.get(index, ()))
            if not ops[index].desc.tags & {"conditional", "call"}:
                return
        if index + 1 not in ends:
            yield index + 1, pointers

    propagate({leader: Pointers() for leader in leaders}, transfer, _either)


def _either(one: Pointers, other: Pointers) -> Pointers:
    merged = dict(one)
    for register, found in other.items():
        if len(both := found | merged.get(register, found)) <= _MOST_VALUES:
            merged[register] = both
    return merged


def _may_start_pointer(op: Op, code: Code) -> bool:
    return (
        "gets_pc" in op.desc.tags
        or _is_built_in_distance(op)
        or (
            not op.desc.tags.isdisjoint(_ARITHMETIC)
            and any(
                isinstance(part, Name) and part.text in code.unit.labels
                for operand in op.operands.values()
                for part in values.parts(operand)
            )
        )
    )


def _is_built_in_distance(op: Op) -> bool:
    """Recognise Tensile's `s_add_i32 s2, label, 4` once the label has become a number."""
    numbers = type(op.operands.get("src0")) is int and op.operands.get("src1") == 4
    return numbers and "signed_add" in op.desc.tags


def _leave(code: Code, jumps: Jumps, index: int, pointers: Pointers) -> None:
    op = code.ops[index]
    source = op.operands.get("src0")
    if isinstance(source, Register) and source.first in pointers:
        landings = {code.index_at(address) for address in pointers[source.first]}
        if None not in landings:
            found = {landing for landing in landings if landing is not None}
            jumps.targets[index] = sorted(found.union(jumps.targets.get(index, ())))
    for register in members(op.writes & SCALAR):
        pointers.pop(register, None)


def _keep_apart(code: Code, jumps: Jumps, addresses: Iterable[int]) -> None:
    ends = [bisect_left(code.addresses, address) for address in addresses]
    jumps.rigid.add((min(ends, default=0) - 1, max(ends, default=0)))


def _has_no_offset(op: Op) -> bool:
    offsets = (op.operands.get(name, 0) for name in ("offset", "soffset"))
    return op.number("offset") == 0 and all(
        offset == 0 or (isinstance(offset, Register) and offset.name == "null")
        for offset in offsets
    )


def _step(code: Code, jumps: Jumps, index: int, pointers: Pointers) -> None:
    op = code.ops[index]

    def source(name: str) -> frozenset[int] | None:
        operand = op.operands.get(name, 0)
        if isinstance(operand, Register):
            return pointers.get(operand.first)
        number = code.literal(operand, index)
        if any(item.late and item.value == 0 for item in op.statement.items):
            return None  # `lit(0)` in an object file, which the linker has yet to fill in
        return None if number is None else frozenset((number,))

    tags, result = op.desc.tags, None
    if "gets_pc" in tags:
        result = frozenset((code.addresses[index] + 4,))
        # A label in the next few instructions is encoded relative to the one that it is in.
        near = enumerate(code.ops[index : index + _ADDRESS_SEQUENCE], index)
        uses = [
            i for i, one in near if one.statement.uses and (i < index + 3 or one.reads & op.writes)
        ]
        jumps.rigid.add((index, max(uses, default=index)))
    elif "scalar_absolute" in tags and (distances := source("src0")) is not None:
        # Tensile's long branch has an arm for each sign, and only one of them can run.
        result = frozenset(-distance for distance in distances if distance < 0)
    elif "pointer_load" in tags and _has_no_offset(op) and (slots := source("sbase")):
        if all(slot % 4 == GOT_SLOT for slot in slots):
            result = frozenset(slot - GOT_SLOT for slot in slots)
    elif not tags.isdisjoint(_ARITHMETIC):
        names = ("sdst", "simm16") if "simm16" in op.operands else ("src0", "src1")
        left, right = map(source, names)
        if left is not None and right is not None:
            sign = -1 if "scalar_subtract" in tags else 1
            sums = (a + sign * b for a in left for b in right)
            result = frozenset(map(signed, sums))
            operands = [op.operands.get(name) for name in names]
            if _is_built_in_distance(op):
                here = code.addresses[index]
                _keep_apart(code, jumps, {here, *(here + distance for distance in result)})
            elif Register in map(type, operands) and any(type(n) is int and n for n in operands):
                _keep_apart(
                    code, jumps, result | (left if type(operands[0]) is Register else right)
                )
    for register in members(op.writes & SCALAR):
        pointers.pop(register, None)
    if result is not None and isinstance(destination := op.operands.get("sdst"), Register):
        pointers[destination.first] = result
