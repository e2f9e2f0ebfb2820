"""Random programs with branches, made of instructions that take part in hazards."""

import re
from collections.abc import Sequence
from random import Random

SUBTARGETS = ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950")

# `{v4}` is any four VGPRs in a row. `{m}` is in the file that the program keeps MFMA results in.
_COMMON = (
    "v_mov_b32 {v1}, {v1}",
    "v_add_f32 {v1}, {s1}, {v1}",
    "v_fma_f32 {v1}, {v1}, {v1}, {v1}",
    "v_fma_f64 {v2}, {v2}, {v2}, {v2}",
    "v_add_co_u32 {v1}, vcc, {v1}, {v1}",
    "v_addc_co_u32 {v1}, vcc, {v1}, {v1}, vcc",
    "v_cmp_lt_f32 vcc, {v1}, {v1}",
    "v_cmp_eq_u32 {s2}, {v1}, {v1}",
    "v_cmpx_lt_u32 vcc, {v1}, {v1}",
    "v_cndmask_b32 {v1}, {v1}, {v1}, {s2}",
    "v_div_fmas_f32 {v1}, {v1}, {v1}, {v1}",
    "v_exp_f32 {v1}, {v1}",
    "v_rcp_f32 {v1}, {v1}",
    "v_dot2_f32_f16 {v1}, {v1}, {v1}, {v1}",
    "v_dot4_i32_i8 {v1}, {v1}, {v1}, {v1}",
    "v_pk_add_f16 {v1}, {v1}, {v1}",
    "v_add_f16_sdwa {v1}, {v1}, {v1} dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
    "v_mov_b32_dpp {v1}, {v1} row_shr:1",
    "v_add_f32_dpp {v1}, {v1}, {v1} row_shl:2",
    "v_readlane_b32 {s1}, {v1}, {s1}",
    "v_readfirstlane_b32 {s1}, {v1}",
    "v_writelane_b32 {v1}, 7, {s1}",
    "v_accvgpr_read_b32 {v1}, {a1}",
    "v_accvgpr_write_b32 {a1}, {v1}",
    "ds_read_b64 {v2}, {v1}",
    "ds_write_b32 {v1}, {v1}",
    "ds_write_addtid_b32 {v1}",
    "global_load_dword {v1}, {v1}, {s2}",
    "global_store_dwordx4 {v2}, {v4}, off",
    "buffer_load_dword {v1}, {v1}, {s4}, {s1} offen",
    "buffer_store_dwordx4 {v4}, {v1}, {s4}, 0 offen",
    "buffer_store_dwordx4 {v4}, {v1}, {s4}, {s1} offen",
    "s_mov_b32 m0, {s1}",
    "s_add_u32 {s1}, {s1}, 4",
    "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), {s1}",
    "s_getreg_b32 {s1}, hwreg(HW_REG_MODE, 0, 4)",
)
_FROM_GFX942 = (
    "v_pk_mul_f32 {v2}, {v2}, {v2}",
    "v_cvt_pk_fp8_f32 {v1}, {v1}, {v1} op_sel:[0,0,1]",
    "global_load_lds_dword {v1}, {s2}",
)
_OTHERS = {
    "gfx906": tuple(text for text in _COMMON if "accvgpr" not in text),
    "gfx908": _COMMON,
    "gfx90a": (*_COMMON, "v_pk_mul_f32 {v2}, {v2}, {v2}", "ds_write_b64 {v1}, {a2}"),
    "gfx942": _COMMON + _FROM_GFX942,
    "gfx950": (*_COMMON, *_FROM_GFX942, "v_permlane32_swap_b32 {v1}, {v1}"),
}

_MATRIX_GFX908 = (
    "v_mfma_f32_4x4x1f32 {m4}, {v1}, {v1}, {m4}",
    "v_mfma_f32_16x16x16f16 {m4}, {v2}, {v2}, {m4}",
    "v_mfma_f32_16x16x4f32 {m4}, {a1}, {v1}, {m4}",
    "v_mfma_f32_32x32x8f16 {m16}, {v2}, {v2}, {m16}",
)
_MATRIX_GFX942 = (
    "v_mfma_f32_4x4x1_16b_f32 {m4}, {v1}, {v1}, {m4}",
    "v_mfma_f32_16x16x4_f32 {m4}, {a1}, {v1}, {m4}",
    "v_mfma_f32_4x4x4_16b_f16 {m4}, {v2}, {v2}, {m4}",
    "v_mfma_f32_16x16x16_f16 {m4}, {v2}, {v2}, {m4}",
    "v_mfma_f32_32x32x8_f16 {m16}, {v2}, {v2}, {m16}",
    "v_mfma_f64_4x4x4_4b_f64 {m2}, {v2}, {v2}, {m2}",
    "v_mfma_f64_16x16x4_f64 {m8}, {v2}, {v2}, {m8}",
    "v_smfmac_f32_16x16x32_f16 {m4}, {v2}, {v4}, {v1}",
)
_MATRIX = {
    "gfx906": ("v_interp_p1_f32 {v1}, {v1}, attr0.x", "v_mov_b32_dpp {v1}, {v1} row_shl:1"),
    "gfx908": _MATRIX_GFX908,
    "gfx90a": (
        *_MATRIX_GFX908,
        "v_mfma_f64_4x4x4f64 {m2}, {v2}, {v2}, {m2}",
        "v_mfma_f64_16x16x4f64 {m8}, {v2}, {v2}, {m8}",
    ),
    "gfx942": _MATRIX_GFX942,
    "gfx950": (
        *_MATRIX_GFX942,
        "v_mfma_f32_16x16x32_f16 {m4}, {v4}, {v4}, {m4}",
        "v_mfma_f32_32x32x64_f8f6f4 {m16}, {v8}, {v8}, {m16}",
    ),
}
_CONDITIONS = ("scc0", "scc1", "vccnz", "execz")
_DEEPEST = 2


def random_program(subtarget: str, random: Random, templates: Sequence[str] = ()) -> str:
    """Return a program with skips, if/else and loops, nested. `templates` replace the usual."""
    return "\n".join([*_Writer(subtarget, random, templates).sequence(0), "s_endpgm\n"])


class _Writer:
    def __init__(self, subtarget: str, random: Random, templates: Sequence[str]) -> None:
        self.random = random
        self.matrix = templates or _MATRIX[subtarget]
        self.others = templates or _OTHERS[subtarget]
        self.results = "a" if subtarget == "gfx908" else random.choice("avv")
        self.registers = random.choice((16, 16, 32))  # few, so that instructions share them
        self.labels = 0

    def sequence(self, depth: int) -> list[str]:
        lines = []
        for _ in range(self.random.randint(1, 3) if depth else self.random.randint(4, 8)):
            branches = depth < _DEEPEST and self.random.random() < (0.15 if depth else 0.3)
            lines += self._construct(depth + 1) if branches else [self._instruction()]
        return lines

    def _construct(self, depth: int) -> list[str]:
        self.labels += 1
        label, end = f"label{self.labels}", f"end{self.labels}"
        branch = f"s_cbranch_{self.random.choice(_CONDITIONS)} {label}"
        body, shape = self.sequence(depth), self.random.choice(("skip", "else", "loop"))
        if shape == "skip":
            return [branch, *body, f"{label}:"]
        if shape == "loop":
            return [f"{label}:", *body, branch]
        return [branch, *body, f"s_branch {end}", f"{label}:", *self.sequence(depth), f"{end}:"]

    def _instruction(self) -> str:
        roll = self.random.random()
        if roll < 0.1:
            return f"s_nop {self.random.randrange(8)}"
        template = self.random.choice(self.matrix if roll < 0.3 else self.others)
        return re.sub(r"\{(\w)(\d+)\}", lambda slot: self._operand(slot[1], int(slot[2])), template)

    def _operand(self, file: str, width: int) -> str:
        # The assembler refuses a wide SrcC that overlaps the destination in part.
        step = width if file == "s" or (file == "m" and width > 4) else min(width, 2)
        first = self.random.randrange(0, (8 if file == "s" else self.registers) - width + 1, step)
        name = self.results if file == "m" else file
        return f"{name}{first}" if width == 1 else f"{name}[{first}:{first + width - 1}]"
