"""Random loops that the emulator can run, whose two waves share LDS and global memory."""

import re
from functools import cache
from random import Random

import numpy as np

import asmlint
from asmlint.analysis.timing.timeline import estimate
from asmlint.schedule.search.loops import LoopSearch
from asmlint.schedule.search.regions import LoopPieces
from asmlint.schedule.verifying import Verifier

TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")
_FIRST, _COUNT = 8, 24  # the vector registers that hold data
_SLOT = 512  # bytes, one dword for each work-item

# v1 is a work-item's own offset and v2 that of its partner in the other wave. `{mine}` is a slot
# that this barrier interval writes, and `{theirs}` one that it does not.
_COMMON = (
    "v_xor_b32 {v}, {v}, {v}",
    "v_mul_u32_u24 {v}, {v}, {v}",
    "v_xor_b32 {v}, {s}, {v}",
    "v_rcp_f32 {v}, {v}",
    "v_readfirstlane_b32 {s}, {v}",
    "s_add_u32 {s}, {s}, 0xc0000001\ns_addc_u32 {s}, {s}, 0",
    "v_cmp_lt_u32 {vcc}, {v}, {v}\nv_cndmask_b32 {v}, {v}, {v}, {vcc}",
    "{ds_read} {v}, v1 offset:{mine}",
    "{ds_read} {v}, v2 offset:{theirs}",
    "{ds_read} {v}, v2 offset:{theirs}",
    "{ds_write} v1, {v} offset:{mine}",
    "{ds_write} v1, {v} offset:{mine}",
    "{load} {v}, v3, s[4:5] offset:{mine}",
    "{load} {v}, v3, s[4:5] offset:{theirs}",
    "{scalar_load} {s}, s[4:5], {mine}",
    "{some_wait}",
    "s_setprio 1",
    ".Ltmp{label}:",
)
_STORES = (
    "{store} v1, {v}, s[6:7] offset:{mine}",
    "{load} {v}, v1, s[6:7] offset:{mine}",
    "{load} {v}, v2, s[6:7] offset:{theirs}",
)
_CDNA = ("v_mfma_f32_16x16x4f32 {q}, v4, v5, {same}", "v_mov_b32_dpp {v}, {v} row_shr:1")
_DMA = (
    "s_add_u32 m0, s9, {mine}\nglobal_load_lds_dword v3, s[4:5]\nv_xor_b32 {v}, {v}, {v}\n"
    "s_waitcnt vmcnt(0)",
)
_RDNA = ("s_clause 0x1\n{load} v8, v3, s[4:5]\n{load} v9, v3, s[4:5] offset:4", "s_delay_alu 1")


def _spellings(target):
    if target.startswith("gfx9"):
        return {
            "ds_read": "ds_read_b32",
            "ds_write": "ds_write_b32",
            "load": "global_load_dword",
            "store": "global_store_dword",
            "scalar_load": "s_load_dword",
            "load_arguments": "s_load_dwordx4",
            "vcc": "vcc",
            "drain": "s_waitcnt vmcnt(0) lgkmcnt(0)",
            "barrier": "s_barrier",
        }
    found = {
        "ds_read": "ds_load_b32",
        "ds_write": "ds_store_b32",
        "load": "global_load_b32",
        "store": "global_store_b32",
        "scalar_load": "s_load_b32",
        "load_arguments": "s_load_b128",
        "vcc": "vcc_lo",
        "drain": "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_waitcnt_vscnt null, 0",
        "barrier": "s_barrier\nbuffer_gl0_inv",
    }
    if target == "gfx1200":
        found["drain"] = "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0"
        found["barrier"] = "s_barrier_signal -1\ns_barrier_wait -1\nglobal_inv scope:SCOPE_SE"
    return found


def lanes(target):
    return 64 if target.startswith("gfx9") else 32


def kernel_with(body, target, before=""):
    """Return a kernel that sets its registers and LDS, runs a body three times, and stores all."""
    data = range(_FIRST, _FIRST + _COUNT)
    text = "\n".join(
        [
            f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"',
            f"; asmlint: workgroup-size={2 * lanes(target)}",
            ".text\n.globl k\n.p2align 8\n.type k,@function\nk:",
            "{load_arguments} s[4:7], s[0:1], 0",
            "v_and_b32 v0, 0x3ff, v0\nv_lshlrev_b32 v1, 2, v0\nv_mov_b32 v3, v1",
            f"v_xor_b32 v2, {4 * lanes(target)}, v1\nv_cvt_f32_u32 v4, v0\nv_mov_b32 v5, 2.0",
            "v_readfirstlane_b32 s9, v1\ns_mov_b32 s8, 0",
            *(f"s_mov_b32 s{number}, {number}" for number in range(10, 14)),
            *(f"v_mul_u32_u24 v{number}, {977 * number}, v0" for number in data),
            *(f"{{ds_write}} v1, v{_FIRST + slot} offset:{_SLOT * slot}" for slot in range(4)),
            f"{{drain}}\n{{barrier}}\n{before}top:\n{body}",
            "v_add_co_u32 v3, {vcc}, v3, 4\ns_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 3",
            "s_cbranch_scc1 top\nv_add_co_u32 v3, {vcc}, v1, 0",
            *(f"v_xor_b32 v{number}, s{number}, v{number}" for number in range(10, 14)),
            *(
                f"v_add_co_u32 v3, {{vcc}}, v3, s14\n{{store}} v3, v{number}, s[6:7] offset:1536"
                for number in data
            ),
            "s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k",
            f".amdhsa_group_segment_fixed_size {4 * _SLOT}\n.amdhsa_kernarg_size 16",
            ".amdhsa_user_sgpr_kernarg_segment_ptr 1",
            ".amdhsa_next_free_vgpr 32\n.amdhsa_next_free_sgpr 16",
            ".amdhsa_accum_offset 32" if lanes(target) == 64 else ".amdhsa_wavefront_size32 1",
            ".end_amdhsa_kernel\n",
        ]
    ).replace("s_mov_b32 s8, 0", f"s_mov_b32 s8, 0\ns_movk_i32 s14, {_SLOT}")
    text = text.format_map(_spellings(target))
    return asmlint.fix(text, select="hazard,waitcnt", unsafe=True).text


@cache
def random_loop(seed, target):
    """Return a kernel with no race. With an odd seed, its loop stores to global memory."""
    random, labels = Random(f"{target} {seed}"), iter(range(1000))
    templates = _COMMON + (_CDNA if lanes(target) == 64 else _RDNA) + _STORES * (seed % 2)
    templates += _DMA * (target in ("gfx942", "gfx950"))

    def some_wait():
        count = random.randrange(3)
        names = ("s_wait_loadcnt {}", "s_wait_dscnt {}")
        older = ("s_waitcnt vmcnt({})", "s_waitcnt lgkmcnt({})")
        return random.choice(names if target == "gfx1200" else older).format(count)

    def line(interval):
        first = _FIRST + 4 * random.randrange(_COUNT // 4)
        makers = {
            "v": lambda: f"v{_FIRST + random.randrange(_COUNT)}",
            "s": lambda: f"s{10 + random.randrange(4)}",
            "mine": lambda: _SLOT * (interval + 2 * random.randrange(2)),
            "theirs": lambda: _SLOT * (1 - interval + 2 * random.randrange(2)),
            "some_wait": some_wait,
            "label": lambda: next(labels),
            **dict.fromkeys(("q", "same"), lambda: f"v[{first}:{first + 3}]"),
        }
        slots = re.compile(r"\{(" + "|".join(makers) + r")\}")
        return slots.sub(lambda found: str(makers[found[1]]()), random.choice(templates))

    lines = [line(0) for _ in range(7)] + ["{drain}\n{barrier}"]
    lines += [line(1) for _ in range(14)] + ["{drain}\n{barrier}"]
    return kernel_with("\n".join(lines + [line(0) for _ in range(7)]), target)


def outputs(text):
    """Return all that a kernel stores, and what the sanitizers saw."""
    given = np.random.default_rng(0).integers(1 << 30, size=1024, dtype=np.uint32)
    stored = np.arange(4096, dtype=np.uint32)
    result = asmlint.run(text, grid=1, args=[given, stored], packed=True)
    assert result.completed
    return stored.tobytes(), {finding.code for finding in result.findings}


def search_of(text):
    """Return the search of the hot loop before it has run, with the text's pieces."""
    verifier = Verifier(text, "<input>", asmlint.Linter().settings, repairs_all=False)
    context = verifier.context
    layout, kernel = LoopPieces(context.program), context.program.kernels[0]
    loop = estimate(kernel, context.lds(kernel)).hot_loop
    return LoopSearch(kernel, loop, layout, context, verifier.hazards), layout
