"""Turn instructions into MIR, the form that LLVM's code generator works on."""

import re
from collections.abc import Sequence

from .llvm import TRIPLE, run, target_flags
from .tables import mir_register, tables

MARK = "debug-instr-number"  # tells our instructions from those that LLVM adds
_SIGNED_SOPK = re.compile(r"S_(SETREG|C?MOVK|ADDK|MULK|CMPK_\w+_I32)")


def translate(processor: str, instructions: Sequence[str]) -> dict[str, str]:
    """Return the MIR of each instruction. None may be a branch or name a symbol."""
    flags = f"-triple={TRIPLE}", *target_flags(processor), "-show-inst"
    dumps = run("llvm-mc", *flags, text="\n".join(instructions) + "\n").split("<MCInst #")[1:]
    return {text: _mir(text, dump) for text, dump in zip(instructions, dumps, strict=True)}


def _mir(text: str, dump: str) -> str:
    opcode = tables().pseudo(dump.split()[1].rstrip(">"))
    operands = [
        mir_register(value) if kind == "Reg" else value
        for kind, value in re.findall(r"<MCOperand (\w+):(.*?)>+$", dump, re.M)
    ]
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
    return f"{assignment}{opcode.name} {', '.join([*uses, f'{MARK} 1'])}"
