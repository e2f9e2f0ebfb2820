"""Arguments that are loaded from the wrong place, or used as what they are not."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.dataflow.arguments import has_several_layouts, loaded_words, uses_past_copies
from asmlint.analysis.dataflow.pointers import (
    ARGUMENTS,
    UNTRACED,
    Pointers,
    Word,
    base_cell,
    pointers_of,
)
from asmlint.isa.registers import spell
from asmlint.program.arguments import argument_at, argument_name, arguments_of
from asmlint.program.kernels import Kernel, is_compiled
from asmlint.rules.abi.directives import END_WITH_ARGUMENTS
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.findings import Severity
from asmlint.rules.rule import Rule

_REST = (
    """
      s_waitcnt lgkmcnt(0)
      global_store_byte v0, v0, s[4:5]"""
    + END_WITH_ARGUMENTS
)
BEYOND = Rule(
    "abi/argument-offset",
    "An argument is loaded from where none is",
    "The bytes are beyond the segment, or in the padding between two arguments, so they hold "
    "anything. Compilers widen a load past the last argument, so only what is used counts, and "
    "in compiled code only a load that has no argument at all.",
    """
      .p2align 8
    - k: s_load_dwordx2 s[4:5], s[0:1], 16
    + k: s_load_dwordx2 s[4:5], s[0:1], 8"""
    + _REST,
    when_to_ignore="If the host passes more than the metadata says, in one packed buffer. It is "
    "better to correct the metadata.",
)
KIND = Rule(
    "abi/argument-kind",
    "A number among the arguments is used as a pointer, or a pointer as a number",
    "The offset of the load is wrong, or the metadata is. An address is taken from two arguments, "
    "or from one that is passed by value; half of a pointer is multiplied; or one number is "
    "taken both for an integer and for a float. In compiled code, a struct that is passed by value "
    "may hold pointers, and where the metadata lists no pointer at all, so may any 64-bit "
    "number. A kernel that loads pointers from a further block of arguments is not checked.",
    """
      .p2align 8
    - k: s_load_dwordx2 s[4:5], s[0:1], 0
    + k: s_load_dwordx2 s[4:5], s[0:1], 8"""
    + _REST,
    when_to_ignore="If an address is passed as an integer on purpose.",
)
_ON_NUMBERS = frozenset(
    ("low_product", "high_of_24", "high_of_32", "on_floats", "minimum", "above", "below")
)


@checks_each_kernel(BEYOND)
def check_offsets(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, metadata = pointers_of(kernel), kernel.code.unit.metadata.get(kernel.name)
    sizes = (
        kernel.descriptor.get("kernarg_size", 0),
        metadata.numbers.get("kernarg_segment_size", 0) if metadata else 0,
    )
    listed, size, reported = arguments_of(kernel), max(sizes), set[int]()
    last = max((one.offset for one in listed), default=0)
    words = list(loaded_words(pointers)) if size else []
    if is_compiled(kernel):  # it may use what a widened load brings, as a value that is undefined
        widened = {load for load, _, offset in words if argument_at(kernel, offset)}
        words = [word for word in words if word[0] not in widened]
    for load, cell, offset in words:
        in_gap = offset < last and not any(argument_at(kernel, offset + n) for n in range(4))
        if load in reported or not (offset >= size or offset < 0 or in_gap):
            continue
        if use := next(uses_past_copies(pointers.chains, load, cell), None):
            reported.add(load)
            where = (
                "where the metadata has no argument" if in_gap else f"but they have {size} bytes"
            )
            message = (
                f"{context.mnemonic(load)} loads {spell(1 << cell)} from byte {offset} of the "
                f"arguments, {where}"
            )
            yield Fault(load, 1 << cell, message, related=[(use[0], "it is used here")])


@checks_each_kernel(KIND)
def check_kinds(context: Context, kernel: Kernel) -> Iterator[Fault]:
    pointers, reported = pointers_of(kernel), set[Word]()
    if not arguments_of(kernel) or has_several_layouts(pointers):
        return
    for access in pointers.bases.values():
        if (word := _no_pointer(kernel, pointers, access)) and word not in reported:
            reported.add(word)
            yield _number_as_pointer(context, kernel, access, word.offset)
    if not is_compiled(kernel):
        yield from _pointers_as_factors(context, kernel, pointers)
        yield from _integers_as_floats(context, kernel, pointers)


def _number_as_pointer(context: Context, kernel: Kernel, access: int, offset: int) -> Fault:
    lower, upper = (argument_at(kernel, offset + step) for step in (0, 4))
    first, second = (argument_name(kernel, offset + step) for step in (0, 4))
    what = f"{first}, which is passed by value" if lower == upper else f"{first} and {second}"
    message = f"{context.mnemonic(access)} takes its address from {what}"
    loads = [at for at, _, own in loaded_words(pointers_of(kernel)) if own == offset]
    related = [(at, f"this loads byte {offset} of the arguments") for at in loads[:1]]
    # Hosts that pad their arguments pack them themselves, whatever the metadata says.
    severity: Severity = "hint" if upper and upper.is_padding else "warning"
    base = 3 << (base_cell(kernel.code.ops[access]) or 0)
    return Fault(access, base, message, severity, related=related)


def _no_pointer(kernel: Kernel, pointers: Pointers, access: int) -> Word | None:
    """Return where an address is from, if that is among the arguments and none is a pointer."""
    words, cell = pointers.of_access(access), base_cell(kernel.code.ops[access]) or 0
    if not words or UNTRACED in pointers.before(access, cell + 1):
        return None
    lists_pointers = any(one.is_pointer for one in arguments_of(kernel))
    may_be_numbers = is_compiled(kernel) or not lists_pointers
    for word in words:
        argument = argument_at(kernel, word.offset) if word.source == ARGUMENTS else None
        if argument is None or argument_at(kernel, word.next.offset) is None:
            return None
        is_whole = word.offset + 8 <= argument.offset + argument.size
        if is_whole and (argument.kind != "by_value" or may_be_numbers or argument.size > 8):
            return None
    return words[0]


def _pointers_as_factors(context: Context, kernel: Kernel, pointers: Pointers) -> Iterator[Fault]:
    for load, cell, offset in loaded_words(pointers):
        if not ((argument := argument_at(kernel, offset)) and argument.is_pointer):
            continue
        for use, held in uses_past_copies(pointers.chains, load, cell):
            op = pointers.chains.ops[use]
            if op.desc.tags & _ON_NUMBERS and op.registers("src0 src1") >> held & 1:
                message = (
                    f"{context.mnemonic(use)} takes {spell(1 << held)} for a number, but that is "
                    f"half of the pointer {argument_name(kernel, argument.offset)}"
                )
                yield Fault(use, 1 << held, message, related=[(load, "it is loaded here")])
                break


def _integers_as_floats(context: Context, kernel: Kernel, pointers: Pointers) -> Iterator[Fault]:
    """Yield where float arithmetic takes an argument that is also multiplied as an integer."""
    ops = pointers.chains.ops
    for load, cell, offset in loaded_words(pointers):
        uses = dict(uses_past_copies(pointers.chains, load, cell))
        floats = [at for at in uses if "float_arithmetic" in ops[at].desc.tags]
        integers = [at for at in uses if at not in floats and "scales" in ops[at].desc.tags]
        # A register that has another value on some path was only borrowed for the argument.
        floats = [at for at in floats if pointers.chains.only(at, uses[at]) is not None]
        if floats and integers and (argument := argument_at(kernel, offset)):
            held = 1 << uses[use := min(floats)]
            message = (
                f"{context.mnemonic(use)} takes {spell(held)} for a float, but "
                f"{context.naming(min(integers))} takes {argument_name(kernel, argument.offset)} "
                "for an integer"
            )
            yield Fault(use, held, message, related=[(min(integers), "an integer here")])
