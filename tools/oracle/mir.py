"""Turn instructions into MIR, the form that LLVM's code generator works on."""

import re
from collections.abc import Mapping, Sequence

from .llvm import TRIPLE, run, target_flags
from .tables import mir_register, tables

MARK = "debug-instr-number"  # tells our instructions from those that LLVM adds
_SIGNED_SOPK = re.compile(r"S_(SETREG|C?MOVK|ADDK|MULK|CMPK_\w+_I32)")
LABEL = "%bb.label"
_SOME_LITERAL = "4660"  # no hazard depends on which
_VGPRS = re.compile(r"\bv\[?(\d+)(?::(\d+))?")
_WINDOWED = re.compile(r"\bv[\d:\[\].lh]+ /\*v\[?(\d+)(?::(\d+)\])?(\.[lh])?\*/")


def translate(subtarget: str, instructions: Sequence[str], *features: str) -> dict[str, str]:
    """Return the MIR of each instruction. A symbol becomes a number, and a label `LABEL`."""
    flags = f"-triple={TRIPLE}", *target_flags(subtarget, *features), "-show-inst"
    plain = [_unwindowed(text) if "/*" in text else _unshared(text) for text in instructions]
    source = "".join(f"{text}\n" for text, _ in plain)
    dumps = run("llvm-mc", *flags, text=source).split("<MCInst #")[1:]
    found = zip(instructions, dumps, plain, strict=True)
    mir = {text: _mir(text, dump, numbers) for text, dump, (_, numbers) in found}
    if "wavefrontsize64" in features:  # a carry-out that is thrown away
        return {
            text: one.replace(", $sgpr_null =", ", $sgpr_null64 =") for text, one in mir.items()
        }
    return mir


def _unwindowed(text: str) -> tuple[str, dict[int, int]]:
    """Give each operand that is beyond v255 unused VGPRs in its banks, and say what they stand for.

    LLVM writes such an operand as `v4 /*v260*/`.
    """
    numbers: dict[int, int] = {}
    used = {n for found in _VGPRS.finditer(text) for n in _span(found)}

    def substitute(found: re.Match[str]) -> str:
        real = _span(found)
        starts = range(real.start % 8, 256 - len(real), 8)
        free = (range(n, n + len(real)) for n in starts)
        own = next(
            one
            for one in free
            if used.isdisjoint(one)
            and all(numbers.get(a, b) == b for a, b in zip(one, real, strict=True))
        )
        numbers.update(zip(own, real, strict=True))
        return (f"v[{own[0]}:{own[-1]}]" if len(own) > 1 else f"v{own[0]}") + (found[3] or "")

    return _WINDOWED.sub(substitute, text), numbers


def _unshared(text: str) -> tuple[str, dict[int, int]]:
    """The same for a source of both halves of a dual pair, which only later LLVM assembles."""
    first, joint, second = text.partition(" :: ")
    used = {n for found in _VGPRS.finditer(text) for n in _span(found)} if joint else set()
    numbers: dict[int, int] = {}
    operands = second.split(", ")
    for position, (mine, theirs) in enumerate(zip(operands, first.split(", "), strict=False)):
        if position and mine == theirs and re.fullmatch(r"v\d+", mine):
            real = int(mine[1:])
            own = next(n for n in range((real + 1) % 4, 256, 4) if n not in {*used, *numbers})
            operands[position], numbers[own] = f"v{own}", real
    return first + joint + ", ".join(operands), numbers


def _span(found: re.Match[str]) -> range:
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _mir(text: str, dump: str, numbers: Mapping[int, int]) -> str:
    opcode = tables().pseudo(dump.split()[1].rstrip(">"))
    symbol = LABEL if opcode.name.startswith(("S_BRANCH", "S_CBRANCH")) else _SOME_LITERAL
    operands = [
        mir_register(value) if kind == "Reg" else value if kind == "Imm" else symbol
        for kind, value in re.findall(r"<MCOperand (\w+):(.*?)>+$", dump, re.M)
    ]
    operands = [
        re.sub(r"vgpr(\d+)", lambda v: f"vgpr{numbers.get(int(v[1]), v[1])}", operand)
        for operand in operands
    ]
    if "64" in opcode.name.removesuffix("_e64"):
        operands = [operand.replace("scratch_base_lo", "scratch_base") for operand in operands]
    # The assembler leaves out trailing operands that only the code generator has.
    operands = (operands + ["0"] * len(opcode.ties))[: len(opcode.ties)]
    operands = [
        own if tie is None else operands[tie]
        for own, tie in zip(operands, opcode.ties, strict=True)
    ]
    if _SIGNED_SOPK.match(opcode.name):  # the verifier wants these 16 bits sign-extended
        operands[-1] = str((int(operands[-1]) + 0x8000) % 0x10000 - 0x8000)
    results, uses = operands[: opcode.def_count], operands[opcode.def_count :]
    uses += [f"implicit-def {register}" for register in opcode.implicit_defs]
    uses += [f"implicit {register}" for register in opcode.implicit_uses]
    preserves = "UNUSED_PRESERVE" in text or "dst_unused" not in text  # it is the default
    if preserves and opcode.name.endswith("_sdwa") and results[0].startswith("$vgpr"):
        uses.append(f"implicit {results[0]}(tied-def 0)")
    assignment = f"{', '.join(results)} = " if results else ""
    mir = f"{assignment}{opcode.name} {', '.join([*uses, f'{MARK} 1'])}"
    access = "load" if opcode.may_load else "store" if opcode.may_store else None
    if access and opcode.name.startswith("IMAGE_"):
        return f"{mir} :: ({access} (s32), addrspace 8)"  # the verifier insists on one
    return mir
