"""Files and parts of files that could not be read. The reader and `lint/reading.py` find these."""

from __future__ import annotations

from asmlint.rules.rule import Rule

NO_TARGET = Rule(
    "coverage/no-target",
    "The file names no target, so nothing was checked",
    "Hazards differ between processors, and none is guessed. Pass --target, or add an "
    "`; asmlint: target=...` comment or an `.amdgcn_target` directive.",
    """
    + .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
      s_endpgm
    """,
    settings="",
    when_to_ignore="For a fragment that is checked through the files that include it. For "
    "kernels, set the target in the configuration instead, or they pass unchecked.",
)
UNSUPPORTED_TARGET = Rule(
    "coverage/unsupported-target",
    "There are no rules for the target, so nothing was checked",
    "The targets from gfx900 to gfx1154 and from gfx1200 to gfx1251 are checked. Older ones are "
    "not, nor are gfx1170 to gfx1172, gfx1310 and any that come later. Such a file gets no "
    "`syntax/` finding either, since its assembler may know other words. An instruction that "
    "is newer than the tables gets this finding on its own line.",
    """
    - .amdgcn_target "amdgcn-amd-amdhsa--gfx803"
    + .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
      s_endpgm
    """,
    settings="",
    when_to_ignore="In a tree that also has kernels for other AMD processors, once you know that "
    "those pass unchecked.",
)
NO_CODE = Rule(
    "coverage/no-code",
    "The file has no instructions",
    "An empty file often means that a generator failed, so it does not pass as clean.",
    """
      .text
    + s_endpgm
    """,
    when_to_ignore="For a file that has only macros, symbols or data, or whose code is all for "
    "another configuration.",
)
OTHER_LANGUAGE = Rule(
    "coverage/other-language",
    "The file is not AMDGPU assembly, so it was skipped",
    "It is source code that has yet to be compiled, a built file with no machine code for an AMD "
    "GPU, SP3, or assembly for another architecture. The last is only a hint, so that a folder of "
    "mixed files can pass, and so is SP3 that was found in a folder. An `; asmlint: target=...` "
    "comment overrides the guess of another architecture.",
    """
    - movq %rdi, %rax
    + s_endpgm
    + .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    """,
    settings="",
    when_to_ignore="In a tree that mixes host and GPU assembly, once you have seen that no AMDGPU "
    "kernel is among the skipped files.",
)
LIMIT = Rule(
    "coverage/limit",
    "The file expands beyond a limit, so nothing was checked",
    "The limits lie well above real kernels, and keep a mistake from using up time and memory. "
    "A condition or count that needs a distance between labels which is not yet known is "
    "reported too.",
    """
    - .rept 1 << 40
    + .rept 4
      s_nop 0
      .endr
    """,
    when_to_ignore="If the file really is that large, and a smaller configuration of it is "
    "checked instead.",
)
MISSING_TOOL = Rule(
    "coverage/missing-tool",
    "A program that the file needs is missing or failed, so nothing was checked",
    "A built file needs llvm-objdump, from PATH or ROCm. A .S file with "
    "preprocessor directives needs cpp, clang or gcc.",
    """
      #define PITCH 132
      v_mov_b32 v1, PITCH
    """,
    when_to_ignore="On a machine where the program cannot be installed, provided that another, "
    "such as CI, checks the file.",
    setups=("as kernel.S, with no C preprocessor installed", "with cpp, gcc or clang on PATH"),
)
COMMENT_OVERRUN = Rule(
    "coverage/comment-overrun",
    "A block comment seems to lack its end, and hides instructions",
    "Block comments do not nest, so one whose `*/` is missing or mistyped runs on to the end of "
    "the next. The assembler accepts that and drops the code between them, and so does asmlint. "
    "A comment whose `/*` stands alone on its line is taken to be meant.",
    """
    - v_mov_b32 v1, 0 /* first *
    + v_mov_b32 v1, 0 /* first */
      v_mov_b32 v2, 0 /* second */
    """,
    when_to_ignore="If the code is commented out on purpose. `.if 0` says so more clearly.",
)
METADATA = Rule(
    "coverage/metadata",
    "The kernel metadata could not be read",
    "It gives the workgroup size, without which barriers are not checked.",
    """
      s_endpgm
      .amdgpu_metadata
    - amdhsa.version: [1, 2
    + amdhsa.version: [1, 2]
      amdhsa.kernels: []
      .end_amdgpu_metadata
    """,
    when_to_ignore="If the metadata is a template that a later step fills in. Give the workgroup "
    "size another way.",
)
# These mean that a whole file went unchecked. They are reported whatever is selected.
WHOLE_FILE = (NO_TARGET, UNSUPPORTED_TARGET, NO_CODE, OTHER_LANGUAGE, LIMIT, MISSING_TOOL)
