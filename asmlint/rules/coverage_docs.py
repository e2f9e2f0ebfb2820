"""The documentation of the `coverage/` rules."""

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
MACHINE_CODE = Rule(
    "coverage/machine-code",
    "Data lies where instructions run, and could not be decoded",
    "Words written with `.long` and the like are decoded with llvm-objdump, from PATH or ROCm. "
    "Without it, or if they are no instruction of the target, nothing is carried across them and "
    "LDS accesses after them are not followed.",
    """
    - .long 0xffffffff
    + s_nop 0
      s_endpgm
    """,
    when_to_ignore="If the words are data that never runs, or an instruction that LLVM lacks and "
    "whose hazards you have checked yourself.",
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
UNKNOWN_JUMP = Rule(
    "coverage/unknown-jump",
    "A jump or call leads somewhere that is not known",
    "Nothing is carried across it. A call is taken to drain every counter, as compiled functions "
    "do, and LDS accesses after it are not followed.",
    """
    - s_swappc_b64 s[30:31], s[4:5]
      s_endpgm
    """,
    when_to_ignore="If it calls a compiled function, which keeps to the calling convention. For a "
    "jump table, check the ends of the jump yourself first.",
)
INDEXED = Rule(
    "coverage/indexed-registers",
    "An instruction's registers are chosen at run time",
    "After s_set_gpr_idx_on or an s_setreg of MODE's bit 27, and in s_movrel, M0 is added to a "
    "register's number. Hazards and waits are checked as if it were 0.",
    """
    - s_movrels_b32 s0, s4
    + s_mov_b32 s0, s4
    """,
    when_to_ignore="Once you have seen that no register in the indexed range has a load or a "
    "hazard pending there.",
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
WORKGROUP_SIZE = Rule(
    "coverage/workgroup-size",
    "The workgroup size is unknown, so barriers were not checked",
    "Pass --workgroup-size, or add an `; asmlint: workgroup-size=...` comment or "
    "`.reqd_workgroup_size` to the metadata. `.max_flat_workgroup_size` serves for a kernel of one "
    "dimension, unless it is 1024, which compilers write when they know nothing. Bank conflicts "
    "are still checked, for a first wave whose work-items differ only in x.",
    """
    + ; asmlint: workgroup-size=256
      v_lshlrev_b32 v1, 2, v0
      ds_write_b32 v1, v0
    """,
    when_to_ignore="If the kernel always runs as one wave, though stating a size of 64 says so "
    "better.",
)
LDS_ADDRESS = Rule(
    "coverage/lds-address",
    "Some LDS accesses were not checked for races and bank conflicts",
    "Addresses are recovered by running the code for each wave. An unknown base, or an index of "
    "known range, is allowed for. Anything else that the text does not give can be supplied with "
    "`; asmlint: assume`. Flat accesses, lds_direct and v_interp are not followed.",
    """
    + ; asmlint: assume s4=132
      v_mul_u32_u24 v1, s4, v0
      ds_write_b32 v1, v0
    """,
    "target=gfx942 workgroup-size=64",
    when_to_ignore="If the addresses really depend on data, as in a histogram or a gather, and "
    "you have checked their barriers another way.",
)
LDS_FLAGS = Rule(
    "coverage/lds-flags",
    "The waves wait for each other through flags in LDS, so barriers were not checked",
    "Only barriers are understood as ordering waves. A kernel that spins on an LDS value has its "
    "own protocol, in which accesses with no barrier between them are expected.",
    """
      v_mov_b32 v1, 0
    - again: ds_read_b32 v2, v1
    - s_waitcnt lgkmcnt(0)
    - v_cmp_eq_u32 vcc, 0, v2
    - s_cbranch_vccnz again
    + s_barrier
      ds_write_b32 v1, v1 offset:4
    """,
    "target=gfx942 workgroup-size=128",
    when_to_ignore="If the flags are by design and their protocol is tested another way. No "
    "setting makes asmlint follow it.",
)
OTHER_BARRIER = Rule(
    "coverage/other-barrier",
    "Waves are ordered by a barrier that could not be followed",
    "A named barrier is followed if its id and member count are known, and each wait has just that "
    "many signals. A barrier that is kept in LDS is not. In such a kernel no races are reported. "
    "In a cluster, only the waves of one workgroup are checked against each other.",
    """
    + ; asmlint: assume s4=0x20001
      s_mov_b32 m0, s4
      s_barrier_join 1
      s_barrier_signal m0
      s_barrier_wait 1
      v_lshlrev_b32 v1, 2, v0
      ds_store_b32 v1, v0
    """,
    "target=gfx1250 workgroup-size=64",
    when_to_ignore="If the protocol is tested another way.",
)
PATH_BUDGET = Rule(
    "coverage/path-budget",
    "The search of a kernel's paths was cut short",
    "The kernel has so many paths, or such long loops, that some LDS accesses may have been seen "
    "in only some of their states. Check it with smaller counts, through -D or "
    "`; asmlint: assume`.",
    """
    - .set ROWS, 128
    + .set ROWS, 2
      v_lshlrev_b32 v1, 2, v0
      s_mov_b32 s4, 0
      row: s_mov_b32 s5, 0
      column: ds_write_b32 v1, v0
      s_add_u32 s5, s5, 1
      s_cmp_lt_u32 s5, 128
      s_cbranch_scc1 column
      s_add_u32 s4, s4, 1
      s_cmp_lt_u32 s4, ROWS
      s_cbranch_scc1 row
      s_endpgm
    """,
    "target=gfx942 workgroup-size=1024",
    when_to_ignore="If the kernel cannot be checked with smaller counts. What was reported still "
    "holds, but silence means less.",
)
# These mean that a whole file went unchecked. They are reported whatever is selected.
WHOLE_FILE = (NO_TARGET, UNSUPPORTED_TARGET, NO_CODE, OTHER_LANGUAGE, LIMIT, MISSING_TOOL)
RULES = (
    *WHOLE_FILE,
    MACHINE_CODE,
    COMMENT_OVERRUN,
    UNKNOWN_JUMP,
    INDEXED,
    METADATA,
    WORKGROUP_SIZE,
    LDS_ADDRESS,
    LDS_FLAGS,
    OTHER_BARRIER,
    PATH_BUDGET,
)
