"""Which pairs of `v_dual_` halves fit the 8-byte encoding. From gfx1250 on, others take 12.

The rows are those of `VOPD::InstInfo` and `getCanBeVOPD` in LLVM's `AMDGPUBaseInfo`, and the tests
compare them with llvm-mc.
"""

WIDE_SIZE = 12
# The halves must use different banks for each of these. A bank is a register's number modulo this.
BANKS = {"vdst": 2, "src0": 4, "src1": 4, "src2": 2}
WIDE_BANKS = {"src0": 4, "src1": 4, "src2": 4}
# From this generation on, the halves can share a source (LLVM 23), and the second of two moves
# reads through the port of src2.
SHARING_FROM = 12
# The first half's opcode field is one bit shorter, and has no room for the integer operations.
SECOND_ONLY = frozenset(
    f"v_dual_{name}"
    for name in (
        *("add_nc_u32", "sub_nc_u32", "max_i32", "min_i32"),
        *("lshlrev_b32", "lshrrev_b32", "ashrrev_i32"),
    )
)
# llvm-mc 22 takes these only as the second half, in the longer encoding too.
NEVER_FIRST = frozenset(("v_dual_and_b32", "v_dual_bitop2_b32", "v_dual_max_i32", "v_dual_min_i32"))
