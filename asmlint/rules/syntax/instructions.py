"""Faulty instructions. The decoder finds these, in `program/decoding/`."""

from __future__ import annotations

from asmlint.rules.rule import Rule

INVALID_LINE = Rule(
    "syntax/invalid-line",
    "A line cannot be parsed",
    "The rest of the file is still checked. A broken s_nop, s_waitcnt or s_barrier is taken to "
    "do its job, so that it causes no second finding.",
    """
    - v_mov_b32 v[1, 0
    + v_mov_b32 v[1], 0
    """,
    when_to_ignore="Only if your assembler accepts the line, as a fork with its own syntax "
    "might. The line itself is then not checked.",
)
UNKNOWN_INSTRUCTION = Rule(
    "syntax/unknown-instruction",
    "No AMD GPU has this instruction",
    "The message suggests the nearest mnemonic that the target has.",
    """
    - v_mvo_b32 v1, 0
    + v_mov_b32 v1, 0
    """,
    when_to_ignore="If your assembler is newer than LLVM 22 and has the instruction; its "
    "hazards are then not checked. If the name is a macro from another file, include that "
    "file instead.",
)
UNSUPPORTED_INSTRUCTION = Rule(
    "syntax/unsupported-instruction",
    "The target lacks this instruction",
    "Another processor has it. Check the target, or use this one's spelling.",
    """
    - ds_load_u8 v1, v0
    + ds_read_u8 v1, v0
    """,
    when_to_ignore="If an older or newer assembler accepts this spelling for your target. If "
    "the line is meant for another processor, check the file for that target instead.",
)
INVALID_OPERAND = Rule(
    "syntax/invalid-operand",
    "An operand or modifier does not fit the instruction",
    "This covers their number, kind, width, alignment and range, and the limit of one SGPR or "
    "literal in a VALU instruction.",
    """
    - global_load_dwordx2 v[3:4], v0, s[0:1]
    + global_load_dwordx2 v[4:5], v0, s[0:1]
    """,
    when_to_ignore="If the assembler that builds the file accepts the operand. The forms are "
    "those of LLVM 22, and other versions differ in places.",
)
UNDEFINED_LABEL = Rule(
    "syntax/undefined-label",
    "A label is used but not defined",
    "The branch is not followed, so what it carries to its target is not checked.",
    """
    - s_branch dnoe
    + s_branch done
      done: s_endpgm
    """,
    when_to_ignore="In a fragment whose label is in the file that includes it, or that is "
    "joined to others before assembly. Checking the whole is better.",
)
