"""What LLVM 23's assembler has and the instruction table, which is LLVM 22's, lacks.

From the tests in its `llvm/test/MC/AMDGPU`. Code that uses these is valid.
"""

# What these do is not known, so they are reported as unchecked.
INSTRUCTIONS = {
    "gfx1251": frozenset(
        (
            *(f"v_pk_{name}_f64" for name in ("add", "mul", "fma", "min_num", "max_num")),
            *(f"v_pk_{name}_u64" for name in ("add_nc", "sub_nc", "lshl_add")),
            "v_wmma_f64_16x16x4_f64",
        )
    )
}
NAMES = dict.fromkeys(
    (("gfx1250", "message"), ("gfx1251", "message")), ("MSG_RTN_SAVE_WAVE_HAS_TDM",)
)
