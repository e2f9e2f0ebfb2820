"""`syntax/`: what the assembler would refuse. The reader and the decoder find these."""

from asmlint.rules.rule import Rule

RULES = (
    Rule(
        "syntax/invalid-line",
        "A line cannot be parsed",
        "The rest of the file is still checked. A broken s_nop, s_waitcnt or s_barrier is taken to "
        "do its job, so that it causes no second finding.",
        """
        - v_mov_b32 v[1, 0
        + v_mov_b32 v[1], 0
        """,
    ),
    Rule(
        "syntax/unknown-instruction",
        "No AMD GPU has this instruction",
        "The message suggests the nearest mnemonic that the target has.",
        """
        - v_mvo_b32 v1, 0
        + v_mov_b32 v1, 0
        """,
    ),
    Rule(
        "syntax/unsupported-instruction",
        "The target lacks this instruction",
        "Another processor has it. Check the target, or use this one's spelling.",
        """
        - ds_load_u8 v1, v0
        + ds_read_u8 v1, v0
        """,
    ),
    Rule(
        "syntax/invalid-operand",
        "An operand or modifier does not fit the instruction",
        "This covers their number, kind, width, alignment and range, and the limit of one SGPR or "
        "literal in a VALU instruction.",
        """
        - global_load_dwordx2 v[3:4], v0, s[0:1]
        + global_load_dwordx2 v[4:5], v0, s[0:1]
        """,
    ),
    Rule(
        "syntax/invalid-directive",
        "A directive is unknown or its arguments are wrong",
        "The directive is skipped, and the rest of the file is still checked.",
        """
        - .set PITCH 132
        + .set PITCH, 132
          s_endpgm
        """,
    ),
    Rule(
        "syntax/undefined-label",
        "A label is used but not defined",
        "The branch is not followed, so what it carries to its target is not checked.",
        """
        - s_branch dnoe
        + s_branch done
          done: s_endpgm
        """,
    ),
    Rule(
        "syntax/duplicate-label",
        "A name is defined twice",
        "Branches are taken to go to the first definition.",
        """
          step: s_nop 0
        - step: s_endpgm
        + done: s_endpgm
        """,
    ),
    Rule(
        "syntax/invalid-setting",
        "An `; asmlint:` comment cannot be understood",
        "It takes `target=NAME` and `workgroup-size=X[,Y,Z]`, separated by blanks.",
        """
        - ; asmlint: workgroup=256
        + ; asmlint: workgroup-size=256
          s_endpgm
        """,
    ),
    Rule(
        "syntax/not-text",
        "The file is binary, or is not UTF-8",
        "Nothing in it is checked. Disassemble a code object, and save UTF-16 as UTF-8.",
    ),
)
