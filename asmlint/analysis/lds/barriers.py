"""What each barrier instruction is, and where a split barrier is open."""

from enum import Enum, auto
from functools import cache
from operator import or_

from asmlint.isa.constants import signed
from asmlint.program.dataflow import solve
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.program.ops import Op
from asmlint.program.places import Place

WORKGROUP, CLUSTER = -1, -3  # barrier ids; 1 to 16 are named, and 0 is none
LAST_NAMED = 16


class Role(Enum):
    """The part that an instruction plays in lining waves up."""

    WHOLE = auto()  # signals the workgroup's barrier and waits for it
    SIGNAL = auto()
    WAIT = auto()
    OTHER = auto()  # works on a named barrier, or the cluster's
    IN_LDS = auto()  # arrives at a barrier that is kept in LDS


_ROLES = {
    "whole_barrier": Role.WHOLE,
    "barrier_signal": Role.SIGNAL,
    "barrier_wait": Role.WAIT,
    "barrier_membership": Role.OTHER,
    "barrier_in_lds": Role.IN_LDS,
}


def barrier_id(op: Op) -> int | None:
    """Return the barrier that an instruction names by a number."""
    number = op.operands.get("src0", op.operands.get("simm16"))
    return signed(number, 16) if isinstance(number, int) else None


@cache
def _role_by_tags(tags: frozenset[str]) -> Role | None:
    return next((role for tag, role in _ROLES.items() if tag in tags), None)


def role_of(op: Op) -> Role | None:
    """Return an instruction's role. A line that could not be decoded is the workgroup's."""
    role = _role_by_tags(op.desc.tags)
    if role in (Role.SIGNAL, Role.WAIT) and op.form and barrier_id(op) != WORKGROUP:
        return Role.OTHER
    return role


def roles_in(kernel: Kernel) -> dict[Op, Role]:
    """Return a kernel's barrier instructions."""
    return {op: role for op in kernel.ops_where("|".join(_ROLES)) if (role := role_of(op))}


def open_places(kernel: Kernel) -> set[Place]:
    """Return the places that may lie between a signal and its wait, where no barrier can go."""
    ops = kernel.code.ops
    found: set[Place] = set()

    def transfer(block: Block, is_open: bool) -> bool:
        for index in range(block.start, block.stop):
            if is_open:
                found.add(Place(index))
            role = role_of(ops[index])
            is_open = role is Role.SIGNAL or (is_open and role is not Role.WAIT)
            if is_open:
                found.add(Place(index, below=True))
        return is_open

    if Role.SIGNAL in roles_in(kernel).values():
        solve(kernel.blocks, False, transfer, or_)
    return found
