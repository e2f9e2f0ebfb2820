"""Faulty directives, symbols and files. The reader finds these, in `syntax/`."""

from __future__ import annotations

from asmlint.rules.rule import Rule

INVALID_DIRECTIVE = Rule(
    "syntax/invalid-directive",
    "A directive is unknown or its arguments are wrong",
    "The directive is skipped, and the rest of the file is still checked.",
    """
    - .set PITCH 132
    + .set PITCH, 132
      s_endpgm
    """,
    when_to_ignore="If your assembler accepts the directive and it affects no instruction. If "
    "it defines a symbol or a macro, the code that uses it cannot be checked.",
)
UNKNOWN_DIRECTIVE = Rule(
    "syntax/unknown-directive",
    "No directive or macro has this name",
    "The line is skipped, and the rest of the file is still checked.",
    """
    - .p2aling 8
    + .p2align 8
      s_endpgm
    """,
    when_to_ignore="If it belongs to another assembler or a later build step, and produces no "
    "instructions.",
)
UNDEFINED_SYMBOL = Rule(
    "syntax/undefined-symbol",
    "A symbol has no value where one is needed",
    "A register index, a condition and a count must be known when their line is read. Define "
    "the symbol above, or pass -D NAME=VALUE. A conditional or repetition that needs it is "
    "skipped whole, and nothing is carried across the gap.",
    """
    + .set first, 4
      v_mov_b32 v[first], 0
    """,
    when_to_ignore="In a fragment that is only ever included; exclude that file and check "
    "those that include it. Elsewhere, supply the value: ignoring the finding hides that code "
    "went unchecked.",
)
INCLUDE = Rule(
    "syntax/include",
    "An included file cannot be found or read",
    "It is looked for in the current folder, in each -I folder, beside the file being "
    "checked, and beside the file that includes it. Names that it might have defined are not "
    "reported as unknown.",
    """
    - .include "no such file.inc"
      s_endpgm
    """,
    when_to_ignore="If the file is generated later in the build and has only data. Otherwise "
    "pass -I, since its macros and instructions go unchecked.",
)
ERROR = Rule(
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
    when_to_ignore="Never: the assembler stops there too. Pass the symbols that the build passes.",
)
RUNAWAY = Rule(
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
    when_to_ignore="Only if the build raises the assembler's nesting limit and the recursion "
    "does end. The file is still not checked.",
)
DUPLICATE_LABEL = Rule(
    "syntax/duplicate-label",
    "A name is defined twice",
    "Branches are taken to go to the first definition.",
    """
      step: s_nop 0
    - step: s_endpgm
    + done: s_endpgm
    """,
    when_to_ignore="If a later build step renames the labels, as a compiler does in inline "
    "assembly. Check that step's output instead, because branches may be followed to the "
    "wrong place here.",
)
INVALID_SETTING = Rule(
    "syntax/invalid-setting",
    "An `; asmlint:` comment cannot be understood",
    "It takes `target=NAME`, `workgroup-size=X[,Y,Z]` and `wave-size=N`; `ignore=`, "
    "`ignore-file=`, `disable=` or `enable=` with codes; `assume` and register=value pairs; or "
    "the scheduler's marks. Words of your own go after ` -- `. A second size is for the kernel "
    "just below it, and a file has one target.",
    """
    - ; asmlint: workgroup=256
    + ; asmlint: workgroup-size=256
      s_endpgm
    """,
    when_to_ignore="If the comment is for a newer asmlint that others on the project use. "
    "Otherwise correct it, since what it asks for is not done.",
)
NOT_TEXT = Rule(
    "syntax/not-text",
    "The file is neither UTF-8 text nor a built file that can be read",
    "Nothing in it is checked. Save UTF-16 as UTF-8, and build or copy a damaged binary again. "
    "An archive that unpacks to more than `--max-unpacked` gets this too.",
    """
      v_mov_b32 v1, 0
      s_endpgm
    """,
    when_to_ignore="If the file is not a kernel and only has an assembly suffix. Excluding "
    "its path is better, because a damaged kernel is then still reported.",
    setups=("saved as UTF-16", "saved as UTF-8"),
)
