"""A kernel's arguments, as its metadata names them."""

from __future__ import annotations

from asmlint.program.kernels import Kernel
from asmlint.syntax.unit import Argument


def arguments_of(kernel: Kernel) -> list[Argument]:
    """Return those that the metadata lists."""
    metadata = kernel.code.unit.metadata.get(kernel.name)
    return (metadata and metadata.arguments) or []


def argument_at(kernel: Kernel, offset: int) -> Argument | None:
    """Return the argument that a byte is in."""
    listed = arguments_of(kernel)
    return next((one for one in listed if offset - one.offset in range(one.size)), None)


def argument_name(kernel: Kernel, offset: int) -> str:
    """Name the bytes from some offset on, as the kernel's author would."""
    if not (argument := argument_at(kernel, offset)):
        return f"the argument at byte {offset}"
    own = argument.name or (argument.kind if "hidden_" in argument.kind else "")
    within, number = offset - argument.offset, arguments_of(kernel).index(argument)
    return (own or f"argument {number}") + f" at byte {within}" * bool(within)
