"""Instructions that do more than their operands say, and instructions that must stay adjacent.

A pattern is a regular expression. It names an instruction if it matches the whole of its opcode,
of one of its tags, or of the name of one of its operands.
"""

from enum import Enum
from typing import NamedTuple

from asmlint.isa.selectors import check_selectors


class Hidden(Enum):
    """What is not known of an instruction. Each value ends a sentence about it."""

    INDEXED = "may use other registers than it names"
    ALIASED = "names an AGPR as a VGPR beyond `accum_offset`"
    LDS = "reaches LDS at an address that is not followed"
    SKIPPED = "may be skipped under VSKIP"
    ANYTHING = "has effects that are not known"


class HiddenEffect(NamedTuple):
    """A hidden effect of the instructions that a pattern names."""

    pattern: str
    hidden: Hidden
    evidence: str


EFFECTS = (
    HiddenEffect(
        r"[sv]_movrel\w+|v_swaprel_b32|s_set_gpr_idx_\w+",
        Hidden.INDEXED,
        "Vega and CDNA3 guides, VGPR Indexing: M0 is added to a register's number",
    ),
    HiddenEffect(
        r"reads_lds_direct|ldsdir|attr",
        Hidden.LDS,
        "Vega guide, LDS Direct Reads: M0 gives the address, as it does for interpolation",
    ),
    HiddenEffect(
        r"ds_\w+_src2_\w+|ds_bvh_stack_\w+",
        Hidden.LDS,
        "the guides' pseudocode: they also touch words other than the one that is addressed",
    ),
    HiddenEffect(
        r"gds|gws|ds_ordered_count|ds_\w+_gs_reg_rtn|ds_atomic_\w*barrier_arrive\w+",
        Hidden.ANYTHING,
        "they order waves or workgroups through state that is not modelled",
    ),
    HiddenEffect(
        r"s_rfe_\w+|s_cbranch_(\w_fork|join)|s_subvector_loop_\w+|s_alloc_vgpr",
        Hidden.ANYTHING,
        "the guides' pseudocode: they change the wave's state, branch stack or registers",
    ),
)

# An instruction that accesses no memory, and has no result or reads M0 without naming it, exists
# for some other effect. Unless it is listed here, that effect is taken to be unknown. So one that
# a new target adds is safe before anybody has looked at it.
UNDERSTOOD = (
    r"branch|indirect|call|end|s_code_end|[sv]_nop|s_wait\w+|s_barrier\w*|s_wakeup\w*|s_sleep\w*"
    r"|s_monitor_sleep|s_setprio\w*|s_clause|s_delay_alu|s_set_vgpr_msb|s_(denorm|round)_mode"
    r"|s_inst_prefetch|s_set_inst_prefetch_distance|s_version|s_sendmsg|s_ttracedata\w*"
    r"|s_(inc|dec)perflevel|s_setreg\w+|exp|v_\w+_ld_scale\w+"
)
# The hardware registers for which the same holds of `s_setreg`.
UNDERSTOOD_REGISTERS = ("MODE", "SCHED_MODE", "FLAT_SCR_LO", "FLAT_SCR_HI")
# With these, a load may write a status word after its data.
STATUS_MODIFIERS = ("tfe", "lwe")

GPR_INDEX_BIT = 27  # of MODE, before gfx10; VSKIP is the next (CDNA3 guide, Mode Register)
INDEXED_OPERANDS = ("SRC0", "SRC1", "SRC2", "DST")  # by their bit in the mode of s_set_gpr_idx_on


class Pair(NamedTuple):
    """Two selectors. Nothing may come between such instructions."""

    first: str
    second: str
    evidence: str


PAIRS = (
    Pair("scale_prefix", "", "CDNA4 and CDNA5 guides: the two are one instruction of four dwords"),
    Pair("gws", "s_waitcnt", "CDNA1 to CDNA3 guides: GWS must be immediately followed by a wait"),
)
check_selectors(*(selector for pair in PAIRS for selector in (pair.first, pair.second)))


def may_use_pc(dword: int) -> bool:
    """Say whether an encoded word may be a branch, a call or `s_getpc_b64`.

    Those are SOPP, SOPK and SOP1 instructions, which start with 0b1011 on every target.
    """
    return dword >> 28 == 0b1011 and dword >> 16 != 0xBF80  # s_nop
