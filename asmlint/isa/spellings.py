"""Mnemonics as text: for code that sees a line before it is decoded, or writes a new one."""

import re

NOP = "s_nop"
DUAL_PREFIX = "v_dual_"
VECTOR_PREFIX = "v_"
# These take fields by name, in any number, where the instruction table has one operand.
COMBINED_WAIT, DEPENDENCY_WAIT = "s_waitcnt", "s_waitcnt_depctr"
CLAUSE, DELAY = "s_clause", "s_delay_alu"

IMAGE_PREFIX, BUFFER_PREFIXES = "image_", ("buffer_", "tbuffer_")
VECTOR_MEMORY_PREFIXES = (IMAGE_PREFIX, *BUFFER_PREFIXES, "flat_", "global_", "scratch_")
TAKE_OFF = (*BUFFER_PREFIXES, "global_", "scratch_", "exp")  # `off` can be one of their operands

# Names of LLVM's own opcodes leak into its assembler as aliases with these endings.
INTERNAL_ALIAS = re.compile(r"_(?:t16|fake16|gfx\d+|op_sel|pseudo)$")

# On gfx12 llvm-mc 22 has these only with `-mattr=+real-true16`.
ONLY_IN_TRUE16 = frozenset(("v_mov_b16", "v_swap_b16"))

# Each matches at the start of an instruction.
ENDS_FLOW = re.compile(r"s_(?:endpgm\w*|branch|set_?pc_[bi]64|rfe_[bi]64|add_pc_i64|code_end)\b")
BRANCH = re.compile(r"s_(?:branch|cbranch_(?!g_fork|join)\w+|call_[bi]64|subvector_loop_\w+) ")
GET_PC = re.compile(r"s_get_?pc_[bi]64 s\[(\d+):\d+\]")
ADD_CARRY_TO_ITSELF = re.compile(r"s_add(?:c|_co_ci)_u32 s(\d+), s\1, ")
ADD_TO_ITSELF = re.compile(
    r"s_add_(?:(?:co_)?u32 s(\d+), s\1|nc_u64 s\[(\d+):(\d+)\], s\[\2:\3\]), "
)
MAY_NAME_A_PLACE = re.compile(r"s_(?:c?branch|call|addc?_(?:co_|ci_|nc_)*u(?:32|64))")
INSERTED_BY_FIXES = re.compile(r"\s*(s_nop|s_wait\w+|s_barrier\w*|v_nop)\b", re.IGNORECASE)


def nop(wait_states: int = 1) -> str:
    """Write one nop that is worth so many wait states."""
    return f"{NOP} {wait_states - 1}"


def inserted_dwords(text: str) -> int:
    """Return the size of an instruction that a fix inserts. None of those has a literal."""
    return 2 if "_e64" in text else 1


# The instruction of the same size that gives a carry in place of an overflow.
WITH_CARRY = {
    f"s_{name}{co}_i32": f"s_{name}{co}_u32" for name in ("add", "sub") for co in ("", "_co")
}
# The multiply that takes all 32 bits of each factor, in place of 24.
FULL_PRODUCT = {
    **dict.fromkeys(("v_mul_u32_u24", "v_mul_i32_i24"), "v_mul_lo_u32"),
    "v_mul_hi_u32_u24": "v_mul_hi_u32",
    "v_mul_hi_i32_i24": "v_mul_hi_i32",
}
