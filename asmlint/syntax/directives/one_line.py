"""Directives that act on one line: symbols, sections, alignment, data and the target."""

import re
from collections.abc import Callable
from contextlib import suppress

from asmlint.isa.spellings import ENDS_FLOW
from asmlint.isa.subtargets import parse_target
from asmlint.syntax import limits, transcript, vocabulary
from asmlint.syntax.builder import Builder
from asmlint.syntax.operands import split_pieces
from asmlint.syntax.source import Origin
from asmlint.syntax.statements import Statement
from asmlint.syntax.unit import Data, Padding
from asmlint.syntax.values import ParseError, Value

Handler = Callable[[Builder, str, str, Origin], None]


def _assign(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    found = re.fullmatch(r'([\w.$@?]+|"[^"]+")\s*,(.*)', text)
    if found is None:
        raise ParseError(f"expected `{directive} name, value`")
    name = found[1].strip('"')
    if directive == ".equiv" and name in builder.unit.symbols:
        raise ParseError(f"`{name}` is already defined")
    assign(builder, name, found[2], origin)
    if directive == ".equiv":
        builder.constants.add(name)


def assign(builder: Builder, name: str, text: str, origin: Origin) -> None:
    """Carry out `name = text`. Assigning to `.` leaves a space."""
    if name != ".":
        builder.assign(name, builder.evaluate(text), origin)
    elif not builder.section.executable:
        builder.record(f".org {text}")
        builder.section.contents.append(Data(".org", text))
    elif isinstance(builder.evaluate(text), int):
        raise ParseError("the offset of `.` in its section is not known", "label-arithmetic")
    elif (distance := builder.integer(f"({text})-.")) < 0:
        raise ParseError("`.` cannot move backwards")
    else:
        run(builder, ".space", str(distance), origin)


def _section(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    name, flags, subsection = directive, "", text
    if directive.endswith("section"):
        name, _, flags = text.partition(",")
        subsection = ""
        if directive == ".pushsection" and not flags.lstrip().startswith(('"', "#")):
            subsection, _, flags = flags.partition(",")
        if not (name := name.strip(' \t"')):
            raise ParseError("expected the name of a section")
    if directive == ".pushsection":
        builder.section_stack.append(builder.section)
    executable = name.startswith(".text") or bool(re.match(r'\s*"\w*x|.*#execinstr', flags))
    builder.enter_subsection(name, executable, subsection)
    if name.startswith((".data", ".bss")) or re.match(r'\s*"\w*w|.*#write', flags):
        builder.unit.sections[name].writable = True


def _subsection(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    builder.enter_subsection(builder.section.name, builder.section.executable, text)


def _section_before(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    if directive == ".previous":
        builder.enter_section(builder.previous_section)
    elif builder.section_stack:
        builder.enter_section(builder.section_stack.pop())
    else:
        raise ParseError("there is no `.pushsection` to go back to")


def _align(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    amount, _, most = [*split_pieces(text), "", ""][:3]
    boundary = builder.integer(amount or "0")
    if directive.startswith(".p2"):
        boundary = 1 << boundary if 0 <= boundary < 32 else -1
    if boundary < 0 or boundary & (boundary - 1):
        raise ParseError("the alignment must be a power of 2 below 2**32")
    builder.mark(Padding(boundary or 1, builder.integer(most) if most.strip() else None))


def _preferred_alignment(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    """Align in full, although the assembler pads less before a very short function."""
    if len(pieces := split_pieces(text)) != 3:
        raise ParseError("expected `.prefalign power, end_label, fill`")
    _align(builder, ".p2align", pieces[0], origin)


def _data(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    if not builder.section.executable:
        return
    pieces = split_pieces(text) if text else [""]
    numbers: list[Value] = []
    if width := vocabulary.DATA_WIDTHS.get(directive, 0):
        numbers = [builder.evaluate(piece) for piece in pieces] if text else []
        size = width * len(numbers)
    else:
        width = min(builder.integer(pieces[1]), 8) if directive == ".fill" and pieces[1:] else 1
        size = (times := builder.integer(pieces[0])) * max(width, 0)
        if pieces[2:] and 0 < size <= limits.FILL_BYTES and not _pads_the_end(builder):
            numbers = [builder.integer(pieces[2]) & 0xFFFFFFFF] * times
            builder.work -= size  # they are all decoded
    if size > 0:
        statement = Statement(directive, directive, opaque=True, size=size)
        builder.add_data(statement, numbers, origin)


def _pads_the_end(builder: Builder) -> bool:
    """Compilers end their code with an alignment and a `.fill`, which is not worth decoding."""
    statements, marks = builder.section.statements, builder.section.marks
    aligned = bool(marks) and marks[-1][0] == len(statements) and type(marks[-1][1]) is Padding
    return aligned and all(ENDS_FLOW.match(last.mnemonic) for last in statements[-1:])


def _target(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    try:
        builder.unit.target = builder.unit.target or parse_target(text.strip('"'))
    except ValueError as error:
        raise ParseError(str(error)) from None


def _old_target(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    if len(pieces := split_pieces(text)) >= 3:
        major, minor, stepping = map(builder.integer, pieces[:3])
        with suppress(ValueError):  # its steppings once encoded XNACK too
            builder.unit.target = builder.unit.target or parse_target(
                f"gfx{major}{minor}{stepping:x}"
            )


def _error(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    said = text.strip('"')
    raise ParseError(f"the source stops here: {said}" if said else "the source stops here", "error")


def _export(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    if directive != ".type" or "func" in text.partition(",")[2].lower():
        builder.unit.functions.add(text.partition(",")[0].strip(' \t"'))


HANDLERS: dict[str, Handler] = {
    name: handler
    for handler, names in (
        (_assign, ".set .equ .equiv"),
        (_section, ".section .pushsection .text .data .bss .rodata .tdata .tbss"),
        (_subsection, ".subsection"),
        (_section_before, ".popsection .previous"),
        (_align, ".p2align .p2alignl .p2alignw .balign .balignl .balignw .align .align32"),
        (_preferred_alignment, ".prefalign"),
        (_data, " ".join((*vocabulary.DATA_WIDTHS, ".fill .zero .space .skip"))),
        (_target, ".amdgcn_target"),
        (_old_target, ".hsa_code_object_isa"),
        (_error, ".error .err .abort"),
        (_export, ".type .globl .global .amdgpu_hsa_kernel"),
    )
    for name in names.split()
}


def run(builder: Builder, directive: str, text: str, origin: Origin) -> None:
    """Carry out a directive, given in lower case with the rest of its line."""
    if HANDLERS.get(directive) is not _assign:
        numeric = HANDLERS.get(directive) in (_align, _data, _subsection)
        builder.record(f"{directive} {text}".rstrip(), substitute=numeric)
    if directive in vocabulary.MAKE_BYTES and builder.section.is_data:
        is_numbers = HANDLERS.get(directive) is _data
        known = transcript.with_values(text, builder.unit.symbols) if is_numbers else text
        builder.section.contents.append(Data(directive, known))
    if directive in HANDLERS:
        HANDLERS[directive](builder, directive, text, origin)
    elif directive in vocabulary.DESCRIPTOR_FIELDS:
        raise ParseError(f"`{directive}` belongs inside an `.amdhsa_kernel` block")
    elif not (directive in vocabulary.INERT or directive.startswith(vocabulary.INERT_PREFIXES)):
        names = (
            *HANDLERS,
            *vocabulary.INERT,
            ".amdhsa_kernel",
            ".amdgpu_metadata",
            *builder.unit.macros,
        )
        raise ParseError(
            f"unknown directive `{directive}`" + vocabulary.did_you_mean(directive, names),
            "unknown-directive",
        )
