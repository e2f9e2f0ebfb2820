"""Find mnemonic aliases.

LLVM compiles its aliases into string comparisons, so they can be tested but not read from a
table. The candidates are the mnemonics of all processors, and the spellings below.
"""

from __future__ import annotations

import functools
import itertools
import re

from .archives import match_entries
from .bridge import Assembler
from .spelling import strip_suffix

# Names of the code generator's opcodes leak into the assembler with these endings.
_VARIANT_ENDINGS = ("", "_gfx9", "_gfx12", "_gfx1250", "_op_sel", "_pseudo")
_HALF_ENDINGS = ("", "_t16", "_fake16")
_OTHERS = """
    bvh64_intersect_ray bvh8_intersect_ray bvh_dual_intersect_ray bvh_intersect_ray
    ds_load_b128_tr_b16 ds_load_b64_tr_b4 ds_load_b64_tr_b8 ds_load_b96_tr_b6
    ds_load_tr_b128 ds_load_tr_b64
    ds_subrev_rtn_u32 ds_subrev_rtn_u64 ds_subrev_u32 ds_subrev_u64 flat_atomic_csub_u32
    global_load_b128_tr_b16 global_load_b64_tr_b4 global_load_b64_tr_b8 global_load_b96_tr_b6
    image_atomic_max_num_flt image_atomic_min_num_flt s_add_u64 s_sub_u64
    v_accvgpr_read v_accvgpr_write v_add3_nc_u32 v_fma_mix_f32_f16 v_interp_p2_new_f32
    v_cmp_tru_i32 v_cmp_tru_i64 v_cmp_tru_u32 v_cmp_tru_u64
    v_cmpx_tru_i32 v_cmpx_tru_i64 v_cmpx_tru_u32 v_cmpx_tru_u64 v_xor_add_u32
"""


@functools.cache
def candidates() -> list[str]:
    """Return every name, without an encoding suffix, that may be a mnemonic on some processor."""
    names = {strip_suffix(entry.mnemonic) for entry in match_entries()}
    for name in list(names):
        if matrix := re.fullmatch(r"(v_s?mfmac?_.*x\d+)(_.*)", name):
            names.add(matrix[1] + matrix[2].replace("_", ""))
        elif name.startswith("v_"):
            names.update(map("".join, itertools.product([name], _VARIANT_ENDINGS, _HALF_ENDINGS)))
    return sorted(names.union(_OTHERS.split()))


def find_aliases(assembler: Assembler) -> dict[str, str]:
    """Map each alias on this processor to the mnemonic that it stands for."""
    resolved = {name: assembler.resolve_alias(name) for name in candidates()}
    # The assembler applies aliases when it parses and again when it matches.
    return {name: resolved.get(once, once) for name, once in resolved.items() if once != name}
