"""What random programs for gfx10 and later are made of. `programs` explains the braces."""

from collections.abc import Iterator

# Each with its wave size.
SUBTARGETS = (
    ("gfx1010", 32),
    ("gfx1030", 32),
    ("gfx1100", 32),
    ("gfx1100", 64),
    ("gfx1150", 64),
    ("gfx1200", 32),
    ("gfx1200", 64),
    ("gfx1250", 32),
)

_COMMON = (
    "v_nop",
    "v_mov_b32 {v1}, {v1}",
    "v_add_f32 {v1}, {s1}, {v1}",
    "v_fma_f32 {v1}, {v1}, {v1}, {v1}",
    "v_fmac_f32 {v1}, {v1}, {v1}",
    "v_add_co_u32 {v1}, MASK, {v1}, {v1}",
    "v_add_co_ci_u32 {v1}, VCC, {v1}, {v1}, VCC",
    "v_cmp_lt_f32 VCC, {v1}, {v1}",
    "v_cmp_eq_u32 MASK, {v1}, {v1}",
    "v_cmpx_lt_u32 {v1}, {v1}",
    "v_cndmask_b32 {v1}, {v1}, {v1}, MASK",
    "v_cndmask_b32 {v1}, {v1}, {v1}, VCC",
    "v_exp_f32 {v1}, {v1}",
    "v_rcp_f32 {v1}, {v1}",
    "v_mov_b32_dpp {v1}, {v1} row_shr:1",
    "v_permlane16_b32 {v1}, {v1}, 0, 0",
    "v_readlane_b32 {s1}, {v1}, {s1}",
    "v_readfirstlane_b32 {s1}, {v1}",
    "v_writelane_b32 {v1}, 7, {s1}",
    "ds_read_b64 {v2}, {v1}",
    "ds_write_b32 {v1}, {v1}",
    "global_load_dword {v1}, {v1}, {s2}",
    "buffer_store_dword {v1}, {v1}, {s4}, {s1} offen",
    "s_load_dword {s1}, {s2}, 0",
    "s_add_u32 {s1}, {s1}, 4",
    "s_mov_b64 {s2}, 0",
    "s_mov_bWAVE VCC, MASK",
    "s_mov_bWAVE EXEC, MASK",
    "s_and_saveexec_bWAVE MASK, VCC",
    "s_waitcnt_depctr depctr_va_vdst(0)",
    "s_waitcnt_depctr depctr_sa_sdst(0)",
    "s_waitcnt_depctr depctr_vm_vsrc(0)",
    "s_waitcnt_depctr depctr_va_sdst(0) depctr_va_vcc(0)",
)
_GFX10 = (
    "global_atomic_fmax {v1}, {v1}, {s2}",
    "s_denorm_mode 0",
    "s_waitcnt vmcnt(0)",
    "s_waitcnt lgkmcnt(0)",
    "s_waitcnt_vscnt null, 0",
)
_BY_GENERATION = {
    ("gfx10", 32): _GFX10,
    ("gfx11", 32): ("v_wmma_f32_16x16x16_f16 {v8}, {v8}, {v8}, 0",),
    ("gfx11", 64): ("v_wmma_f32_16x16x16_f16 {v4}, {v8}, {v8}, 0",),
    ("gfx11", 0): ("lds_direct_load {v1} wait_vdst:15", "lds_param_load {v1}, attr0.x wait_vdst:2"),
    ("gfx120", 32): (
        "v_wmma_f32_16x16x16_f16 {v8}, {v4}, {v4}, 0",
        "v_swmmac_f32_16x16x32_f16 {v8}, {v4}, {v8}, {v1}",
    ),
    ("gfx120", 0): ("ds_direct_load {v1} wait_va_vdst:15 wait_vm_vsrc:1",),
    ("gfx125", 32): (
        "v_wmma_f32_16x16x32_f16 {v8}, {v8}, {v8}, 0",
        "v_wmma_i32_16x16x64_iu8 {v8}, {v8}, {v8}, 0",
        "v_wmma_f32_16x16x4_f32 {v8}, {v2}, {v2}, 0",
        "v_swmmac_f32_16x16x64_f16 {v8}, {v8}, {v16}, {v1}",
        "v_s_rcp_f32 {s1}, {s1}",
        "s_mov_b32 s102, 0",
        "s_mov_b32 {s1}, src_flat_scratch_base_lo",
    ),
}


def templates(subtarget: str, wave_size: int) -> Iterator[str]:
    """Yield those that a processor has."""
    own = (
        text
        for (prefix, size), texts in _BY_GENERATION.items()
        if subtarget.startswith(prefix) and size in (0, wave_size)
        for text in texts
    )
    low = "_lo" * (wave_size == 32)
    names = {"MASK": f"{{s{wave_size // 32}}}", "VCC": f"vcc{low}", "EXEC": f"exec{low}"}
    for text in (*_COMMON, *own):
        for word, name in (names | {"WAVE": str(wave_size)}).items():
            text = text.replace(word, name)
        yield text
