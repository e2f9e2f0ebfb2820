"""Instructions that could not be decoded or followed."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.program.kernels import Kernel
from asmlint.program.walls import indexing_places
from asmlint.rules.context import Context
from asmlint.rules.coverage.unchecked import unchecked
from asmlint.rules.raw_findings import RawFinding
from asmlint.rules.rule import Rule, checks, for_each_kernel
from asmlint.rules.wording import counted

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


@checks(MACHINE_CODE, UNKNOWN_JUMP, INDEXED)
@for_each_kernel
def check(context: Context, kernel: Kernel) -> Iterator[RawFinding]:
    """Report what could not be followed."""
    ops = context.code.ops
    if words := kernel.indices_of(op for op in kernel.ops_where("opaque") if op.size):
        size = counted(sum(ops[index].size for index in words), "byte")
        reason = context.code.unit.undecoded_because
        why = reason or f"they are not instructions of {context.target.name}"
        message = f"{size} of machine code went unchecked: {why}"
        yield unchecked(
            context,
            MACHINE_CODE,
            words,
            message,
            bool(reason) or 2 * len(words) > len(kernel.indices),
        )
    if indexed := indexing_places(kernel):
        message = (
            f"registers are chosen at run time in {counted(len(indexed), 'place')}; hazards and "
            "waits were checked only for the registers that are named there"
        )
        yield unchecked(context, INDEXED, indexed, message)
    for block in kernel.blocks:
        if block.exits_to_unknown and ops[block.stop - 1].form and not kernel.returns_from(block):
            message = (
                f"the target of {context.mnemonic(block.stop - 1)} is not known, so hazards, "
                "counters and LDS accesses were not followed through it"
            )
            yield unchecked(context, UNKNOWN_JUMP, [block.stop - 1], message)
