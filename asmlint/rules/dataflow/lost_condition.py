"""A compare's result is replaced before the branch or select that wanted it."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.isa.registers import EXEC, SCALAR, SCC, SCC_INDEX, members, spell
from asmlint.program.definitions import Definitions, definitions_of, first_cell
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule

RULE = Rule(
    "dataflow/lost-condition",
    "A compare's SCC or VCC is replaced before the branch or select that wanted it",
    "Most scalar arithmetic writes SCC, and an addition with a carry writes VCC. One that lands "
    "between a compare and its branch or select changes what that tests. This is reported if "
    "nothing reads the compare, or if what is tested is the overflow or last carry of an addition.",
    """
      loop: s_sub_u32 s4, s4, 1
    - s_cmp_lg_u32 s4, 0
      s_add_u32 s5, s5, 64
    + s_cmp_lg_u32 s4, 0
      s_cbranch_scc1 loop
    """,
    when_to_ignore="If the flag of the later instruction is the one that is meant, and the compare "
    "is left over; delete it.",
)
_TESTS = "conditional, scalar_select, takes_mask !takes_carry"
_COMPARES = frozenset(("scalar_compare", "vector_compare"))
_LARGEST_STEP = 1 << 24
_FARTHEST = 8  # writers of the flag, between a compare and its test


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    chains, reported = definitions_of(kernel), set[int]()
    for test in chains.where(_TESTS):
        cell = _tested_cell(chains.ops[test])
        if cell is None or (writer := chains.only(test, cell)) is None or writer in reported:
            continue
        if (compare := _lost_compare(chains, test, writer, cell)) is None:
            continue
        reported.add(writer)
        flag = chains.ops[writer].writes & chains.ops[test].reads & (SCALAR | SCC)
        message = (
            f"{context.mnemonic(test)} tests {spell(flag)} as {context.naming(writer)} left it, "
            f"which replaced the result of {context.naming(compare)}"
        )
        related = (compare, "this is lost"), (writer, f"this writes {spell(flag)}")
        again = _repetition(chains, compare, test)
        yield Fault(test, 0, message, related=related, above=again, safe=False)


def _tested_cell(op: Op) -> int | None:
    if op.reads & SCC:
        return SCC_INDEX
    if "conditional" in op.desc.tags:
        return next(members(op.reads & SCALAR & ~EXEC), None)
    return first_cell(op, "src2") if not op.pair else None


def _lost_compare(chains: Definitions, test: int, writer: int, cell: int) -> int | None:
    """Return the compare that a test was meant for, if that is not the flag's last writer."""
    tags = chains.ops[writer].desc.tags
    if tags & _COMPARES:
        # Two tests of one compare, with an unread one before it: code was put in between.
        uses, before = chains.fate(writer, cell).uses, chains.only(writer, cell)
        is_second = len(uses) > 1 and test == uses[-1] and before is not None
        return before if is_second and _is_unread_compare(chains, before, cell) else None
    if not _has_other_result(chains, writer, cell):
        return None  # its flag is all that it is there for
    # The last borrow of a subtraction does mean something: it is how 64 bits are compared.
    adds_carry = "takes_carry" in tags and "subtracts" not in tags
    is_last_carry = adds_carry and "conditional" in chains.ops[test].desc.tags
    is_meaningless = "gives_overflow" in tags or is_last_carry or _is_step(chains.ops[writer])
    earlier: int | None = writer
    for _ in range(_FARTHEST):
        if earlier is None or (earlier := chains.only(earlier, cell)) is None:
            break
        own = chains.ops[earlier].desc.tags
        if own & _COMPARES:
            return earlier if is_meaningless or _is_unread_compare(chains, earlier, cell) else None
        if is_meaningless and "gives_carry" in own and not chains.fate(earlier, cell).uses:
            return earlier  # a counter whose borrow was to end the loop
    return None


def _is_step(op: Op) -> bool:
    """Say whether an addition moves a register on by a number, so that its carry means nothing."""
    numbers = (one for one in op.operands.values() if isinstance(one, int))
    adds = "gives_carry" in op.desc.tags and "subtracts" not in op.desc.tags
    return adds and any(1 < number < _LARGEST_STEP for number in numbers)


def _has_other_result(chains: Definitions, writer: int, cell: int) -> bool:
    op = chains.ops[writer]
    result = first_cell(op, "vdst sdst")
    return result not in (None, cell) and not op.writes & EXEC


def _is_unread_compare(chains: Definitions, index: int | None, cell: int) -> bool:
    if index is None:
        return False
    op = chains.ops[index]
    is_compare = bool(op.desc.tags & _COMPARES) and not op.writes & EXEC
    return is_compare and not chains.fate(index, cell).uses


def _repetition(chains: Definitions, compare: int, test: int) -> tuple[str, ...]:
    """Return the compare's text, if it would give the same just above the test."""
    op = chains.ops[compare]
    same = all(chains.reaching(compare, c) == chains.reaching(test, c) for c in members(op.reads))
    return (op.statement.text,) if same and "scalar_compare" in op.desc.tags else ()
