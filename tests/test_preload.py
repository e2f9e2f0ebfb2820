"""The second entry of a kernel whose arguments are preloaded into SGPRs."""

import pytest

from asmlint.host import SystemHost
from asmlint.program.code import Code
from asmlint.program.decode import encoded_size
from asmlint.syntax.reader import read
from asmlint.syntax.source import Source
from asmlint.syntax.unit import Assumptions


def kernel(code, target="gfx942", length=1):
    return f"""\
.amdgcn_target "amdgcn-amd-amdhsa--{target}"
k:
{code}
.rodata
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_kernarg_preload_length {length}
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 8
  .amdhsa_group_segment_fixed_size 1024
.end_amdhsa_kernel
"""


ALIGNED = "s_nop 0\ns_branch body\n.p2align 8\nbody: s_endpgm"


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (kernel(ALIGNED), {0: 2}),
        (kernel(ALIGNED.replace("8", "9")), {0: 2}),
        (kernel(".rept 70\ns_nop 0\n.endr\ns_endpgm"), {0: 64}),
        (kernel(ALIGNED, length=0), {}),
        (kernel(ALIGNED, "gfx1250"), {}),
        (kernel("s_endpgm"), {}),
        (kernel(".rept 63\ns_nop 0\n.endr\ns_mov_b32 s4, 999\ns_endpgm"), {}),
    ],
)
def test_where_the_entry_is(text, entries):
    unit = read(Source(text, "k.s"), Assumptions(SystemHost(open)), encoded_size)
    assert Code(unit, unit.processor).preload_entries == entries
