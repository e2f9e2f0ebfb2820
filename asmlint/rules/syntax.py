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
        "syntax/unknown-directive",
        "No directive or macro has this name",
        "The line is skipped, and the rest of the file is still checked.",
        """
        - .p2aling 8
        + .p2align 8
          s_endpgm
        """,
    ),
    Rule(
        "syntax/undefined-symbol",
        "A symbol has no value where one is needed",
        "A register index, a condition and a count must be known when their line is read. Define "
        "the symbol above, or pass -D NAME=VALUE. A conditional or repetition that needs it is "
        "skipped whole, and nothing is carried across the gap.",
        """
        + .set first, 4
          v_mov_b32 v[first], 0
        """,
    ),
    Rule(
        "syntax/include",
        "An included file cannot be found or read",
        "It is looked for in the current folder, in each -I folder, beside the file being "
        "checked, and beside the file that includes it. Names that it might have defined are not "
        "reported as unknown.",
        """
        - .include "no such file.inc"
          s_endpgm
        """,
    ),
    Rule(
        "syntax/error",
        "The source reaches an `.error` directive",
        "One of its own checks has failed, often because a -D symbol has the wrong value.",
        """
        - .set WAVES, 3
        + .set WAVES, 4
          .if WAVES % 2
          .error "WAVES must be even"
          .endif
          s_endpgm
        """,
    ),
    Rule(
        "syntax/runaway",
        "A macro or include calls itself without end",
        "The assembler stops at 20 nested macros. Nothing in the file is checked.",
        """
          .macro pad n
        + .if \\n
          s_nop 0
          pad (\\n-1)
        + .endif
          .endm
          pad 3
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
        "It takes `target=NAME` and `workgroup-size=X[,Y,Z]`; `ignore=`, `ignore-file=`, "
        "`disable=` or `enable=` with codes; or `assume` and register=value pairs. Words of your "
        "own go after ` -- `.",
        """
        - ; asmlint: workgroup=256
        + ; asmlint: workgroup-size=256
          s_endpgm
        """,
    ),
    Rule(
        "syntax/not-text",
        "The file is binary, or is not UTF-8",
        "Nothing in it is checked. Save UTF-16 as UTF-8, and unpack an offload bundle.",
    ),
)
