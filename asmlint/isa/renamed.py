"""Later generations' names for the instructions of gfx9. Tables go by the gfx9 name."""

from functools import cache

_SIZES = {"u8": "ubyte", "i8": "sbyte", "u16": "ushort", "i16": "sshort", "b8": "byte"}
_SIZES |= {"b16": "short", "b32": "dword", **{f"b{32 * n}": f"dwordx{n}" for n in (2, 3, 4, 8, 16)}}

# Parts of names, in the order in which they are replaced. From the assembler's aliases, where it
# accepts the old name too, and from the ISA guides.
_RENAMED = {
    "v_dual_": "v_",
    "ds_load_": "ds_read_",
    "ds_store_": "ds_write_",
    "ds_storexchg_": "ds_wrxchg_",
    "_2addr_stride64": "2st64",
    "_2addr": "2",
    "read_tr4_b64": "read_b64_tr_b4",
    "read_tr6_b96": "read_b96_tr_b6",
    "read_tr8_b64": "read_b64_tr_b8",
    "read_tr16_b128": "read_b128_tr_b16",
    "ds_cmpstore_": "ds_cmpst_",
    **{f"_nc_{kind}": f"_{kind}" for kind in ("u16", "i16", "u32", "i32")},
    "v_add_co_ci_": "v_addc_co_",
    "v_sub_co_ci_": "v_subb_co_",
    "v_subrev_co_ci_": "v_subbrev_co_",
    "v_mad_co_": "v_mad_",
    "s_add_co_ci_": "s_addc_",
    "s_sub_co_ci_": "s_subb_",
    **{f"s_{name}_co_": f"s_{name}_" for name in ("add", "sub", "addk")},
    "_not1_": "n2_",
    "_not0_": "n1_",
    "s_ctz_": "s_ff1_",
    "s_clz_i32_u": "s_flbit_i32_b",
    "v_ctz_i32_": "v_ffbl_",
    "v_clz_i32_": "v_ffbh_",
    **{f"s_{name}_pc_i64": f"s_{name}pc_b64" for name in ("get", "set", "swap")},
    **{f"s_{name}_i64": f"s_{name}_b64" for name in ("call", "rfe")},
    "s_wait_alu": "s_waitcnt_depctr",
}
_MEMORY = ("s", "s_buffer", "buffer", "flat", "global", "scratch")
_ACCESSES = {f"{space}_{verb}" for space in _MEMORY for verb in ("load", "store")}


@cache
def gfx9_name(opcode: str) -> str:
    """Return the name by which tables know an opcode. A half of a dual pair has its plain name."""
    access, _, size = opcode.rpartition("_")
    if access in _ACCESSES and size in _SIZES:
        return f"{access}_{_SIZES[size]}"
    for new, old in _RENAMED.items():
        opcode = opcode.replace(new, old)
    return opcode
