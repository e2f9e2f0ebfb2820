"""`coverage/`: what could not be checked, and what would let it be."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from asmlint.analysis.polling import polling_read
from asmlint.isa import lds
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.findings import Finding, Related
from asmlint.rules.locations import instruction_span
from asmlint.rules.reports import Report
from asmlint.rules.rule import Rule, counted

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
)
UNSUPPORTED_TARGET = Rule(
    "coverage/unsupported-target",
    "There are no rules for the target, so nothing was checked",
    "gfx908, gfx90a, gfx940, gfx941, gfx942 and gfx950 are checked.",
    """
    - .amdgcn_target "amdgcn-amd-amdhsa--gfx803"
    + .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
      s_endpgm
    """,
    settings="",
)
NO_CODE = Rule(
    "coverage/no-code",
    "The file has no instructions",
    "An empty file often means that a generator failed, so it does not pass as clean.",
    """
      .text
    + s_endpgm
    """,
)
OTHER_LANGUAGE = Rule(
    "coverage/other-language",
    "The file is not AMDGPU assembly, so it was skipped",
    "It seems to be for another architecture, or in SP3. This is only a hint, so that a folder of "
    "mixed files can pass. An `; asmlint: target=...` comment overrides the guess of another "
    "architecture.",
    """
    - movq %rdi, %rax
    + s_endpgm
    + .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    """,
    settings="",
)
LIMIT = Rule(
    "coverage/limit",
    "The file expands beyond a limit, so nothing was checked",
    "The limits lie well above real kernels, and keep a mistake from using up time and memory. "
    "So is a condition or count that needs a distance between labels which is not yet known.",
    """
    - .rept 1 << 40
    + .rept 4
      s_nop 0
      .endr
    """,
)
MISSING_TOOL = Rule(
    "coverage/missing-tool",
    "A program that the file needs is missing or failed, so nothing was checked",
    "A code object needs llvm-objdump and llvm-readelf, from PATH or ROCm. A .S file with "
    "preprocessor directives needs cpp, clang or gcc.",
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
)
INDEXED = Rule(
    "coverage/indexed-registers",
    "An instruction's registers are chosen at run time",
    "After s_set_gpr_idx_on, and in s_movrel, M0 is added to a register's number. Hazards and "
    "waits are checked as if it were 0.",
    """
    - s_movrels_b32 s0, s4
    + s_mov_b32 s0, s4
    """,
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
)
LDS_ADDRESS = Rule(
    "coverage/lds-address",
    "Some LDS accesses were not checked for races and bank conflicts",
    "Addresses are recovered by running the code for each wave. An unknown base, or an index of "
    "known range, is allowed for. Anything else that the text does not give can be supplied with "
    "`; asmlint: assume`. Flat accesses are not followed.",
    """
    + ; asmlint: assume s4=132
      v_mul_u32_u24 v1, s4, v0
      ds_write_b32 v1, v0
    """,
    "target=gfx942 workgroup-size=64",
)
LDS_FLAGS = Rule(
    "coverage/lds-flags",
    "The waves wait for each other through flags in LDS, so barriers were not checked",
    "Only s_barrier is understood as ordering waves. A kernel that spins on an LDS value has its "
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
)
PATH_BUDGET = Rule(
    "coverage/path-budget",
    "The search of a kernel's paths was cut short",
    "The kernel has so many paths, or such long loops, that some LDS accesses may have been seen "
    "in only some of their states.",
)
# These mean that a whole file went unchecked. They are reported whatever is selected.
WHOLE_FILE = (NO_TARGET, UNSUPPORTED_TARGET, NO_CODE, OTHER_LANGUAGE, LIMIT, MISSING_TOOL)
RULES = (
    *WHOLE_FILE,
    MACHINE_CODE,
    UNKNOWN_JUMP,
    INDEXED,
    METADATA,
    WORKGROUP_SIZE,
    LDS_ADDRESS,
    LDS_FLAGS,
    PATH_BUDGET,
)
_INDEXING = ("s_set_gpr_idx_on", "s_movrel")
_RELATED_SHOWN = 5


def check(context: Context) -> Iterator[Report]:
    """Report the parts of each kernel that went unchecked."""
    wants_lds = {
        WORKGROUP_SIZE.code,
        LDS_ADDRESS.code,
        LDS_FLAGS.code,
        PATH_BUDGET.code,
    } & context.enabled
    for kernel in context.program.kernels:
        yield from _control_flow(context, kernel)
        if wants_lds:
            yield from _lds(context, kernel)


def _about(
    context: Context, rule: Rule, indices: Sequence[int], message: str, whole: bool = False
) -> Report:
    others = (instruction_span(context.code, index) for index in indices[1 : 1 + _RELATED_SHOWN])
    finding = Finding(
        instruction_span(context.code, indices[0]),
        rule.code,
        "warning" if whole else "hint",
        message,
        tuple(Related(span, "also here") for span in others),
        {"lines": [context.code.origins[index].chain()[-1].line for index in indices]},
    )
    return Report(indices[0], finding)


def _control_flow(context: Context, kernel: Kernel) -> Iterator[Report]:
    ops = context.code.ops
    indices = kernel.indices
    if words := [i for i in indices if "opaque" in ops[i].kind.tags and ops[i].size]:
        size = counted(sum(ops[index].size for index in words), "byte")
        reason = context.code.unit.undecoded_because
        why = reason or f"they are not instructions of {context.target.name}"
        message = f"{size} of machine code went unchecked: {why}"
        yield _about(
            context, MACHINE_CODE, words, message, bool(reason) or 2 * len(words) > len(indices)
        )
    if indexed := [index for index in indices if ops[index].kind.opcode.startswith(_INDEXING)]:
        message = (
            f"registers are chosen at run time in {counted(len(indexed), 'place')}; hazards and "
            "waits were checked only for the registers that are named there"
        )
        yield _about(context, INDEXED, indexed, message)
    for block in kernel.blocks:
        if block.leaves and ops[block.stop - 1].form and not kernel.returns_from(block):
            message = (
                f"the target of {context.mnemonic(block.stop - 1)} is not known, so hazards, "
                "counters and LDS accesses were not followed through it"
            )
            yield _about(context, UNKNOWN_JUMP, [block.stop - 1], message)


def _lds(context: Context, kernel: Kernel) -> Iterator[Report]:
    ops, behaviour = context.code.ops, context.lds(kernel)
    everything = behaviour.instructions
    if flat := behaviour.flat:
        message = f"{counted(len(flat), 'flat access')} may reach LDS, and went unchecked"
        yield _about(context, LDS_ADDRESS, flat, message)
    if not everything:
        return
    if kernel.launched and kernel.workgroup_size is None and behaviour.writes:
        message = (
            "barriers were not checked, because the workgroup size is unknown; "
            "pass --workgroup-size or add a comment such as `; asmlint: workgroup-size=256`"
        )
        yield _about(context, WORKGROUP_SIZE, everything[:1], message)
    if behaviour.writes and (poll := polling_read(kernel)) is not None:
        message = "barriers were not checked, because the waves seem to wait on this flag instead"
        yield _about(context, LDS_FLAGS, [poll], message)
    if behaviour.cut_short:
        message = "the search of this kernel's paths was cut short, so races may have been missed"
        yield _about(context, PATH_BUDGET, everything[:1], message)
    seen = behaviour.unresolved.union(behaviour.accesses)
    unreached = "no path to them was found" if kernel.launched else "no kernel here leads to them"
    unpriced = [
        index
        for index, found in behaviour.accesses.items()
        if found
        and (ops[index].kind.opcode in lds.UNPRICED_OPCODES or found[0].shape.use is lds.Use.ATOMIC)
    ]
    ranged = {i for i, found in behaviour.accesses.items() if any(a.pattern.ranged for a in found)}
    unpriced = [index for index in unpriced if index not in ranged]
    for indices, checks, reason in (
        (
            behaviour.unresolved,
            "",
            "their addresses or lanes depend on values that the text does not give; "
            "a comment such as `; asmlint: assume s4=128` can supply one",
        ),
        (set(everything) - seen, "", unreached),
        (behaviour.apart, " against the others", "they start from an unknown base"),
        (ranged, " for bank conflicts", "data gives their addresses"),
        (unpriced, " for bank conflicts", "their lane groups are not published"),
    ):
        if indices:
            share = f"{len(indices)} of {counted(len(everything), 'LDS access')}"
            message = f"{share} went unchecked{checks}, because {reason}"
            yield _about(context, LDS_ADDRESS, sorted(indices), message)
