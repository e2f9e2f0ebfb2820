"""The steps at which the offset into an argument can wrap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from asmlint.analysis.dataflow.pointers import pointers_of
from asmlint.program.arguments import argument_name
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.rules.faults import Fault, checks_each_kernel
from asmlint.rules.rule import Rule
from asmlint.rules.wording import in_bytes, some

if TYPE_CHECKING:
    from asmlint.analysis.dataflow.offsets import Step

RULE = Rule(
    "memory/offset-wrap",
    "The offset into an argument can wrap",
    "A product or shift that grows with an argument, a workgroup's id or loaded data is kept in "
    "32 bits, or takes 24 bits of a factor, on its way to an address. That is a limit on the size "
    "of a tensor and no fault by itself, so this rule is off unless it is selected. `asmlint "
    "report` lists each argument's limit.",
    """
      k: s_load_dwordx4 s[4:7], s[0:1], 0
      s_waitcnt lgkmcnt(0)
    - s_mov_b32 s7, 0
    + s_mul_hi_u32 s7, s2, s6
      s_mul_i32 s6, s2, s6
      s_add_u32 s4, s4, s6
      s_addc_u32 s5, s5, s7
      s_load_dword s6, s[4:5], 0
      s_endpgm
      .amdhsa_kernel k
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_next_free_sgpr 8
      .amdhsa_next_free_vgpr 8
      .amdhsa_accum_offset 8
      .end_amdhsa_kernel
    """,
    when_to_ignore="If the host refuses tensors of that size.",
    setups=("with --select memory/offset-wrap", ""),
)
_NAMES_SHOWN = 3


@checks_each_kernel(RULE)
def check(context: Context, kernel: Kernel) -> Iterator[Fault]:
    from asmlint.analysis.dataflow.offsets import Offsets

    by_place: dict[int, list[Step]] = defaultdict(list)
    for step in Offsets(pointers_of(kernel)).steps():
        by_place[step.at].append(step)
    for index, steps in by_place.items():
        names = [argument_name(kernel, step.argument) for step in steps]
        step = min(steps, key=lambda one: one.limit or 0)
        size = f"at {in_bytes(step.limit)}" if step.limit else "when a factor reaches 2^24"
        message = (
            f"the offset into {some(names, _NAMES_SHOWN)} wraps {size}: "
            f"{context.mnemonic(index)} {how_it_wraps(step)}"
        )
        yield Fault(index, 0, message, "hint", data={"arguments": names, "limit": step.limit})


def how_it_wraps(step: Step) -> str:
    """Say what an instruction does to an offset."""
    if step.is_access:
        return "takes an offset of 32 bits"
    if step.bits == 24:
        return "takes 24 bits of each factor"
    return "keeps 32 bits of its result" + ", which is then taken as signed" * (step.bits == 31)
