"""Later generations' names for the instructions of gfx9. Tables go by the gfx9 name."""

import re
from functools import cache

_DWORDS = {"32": "dword", "64": "dwordx2", "96": "dwordx3", "128": "dwordx4"}
_DWORDS |= {"256": "dwordx8", "512": "dwordx16"}
_PARTS = {"u8": "ubyte", "i8": "sbyte", "u16": "ushort", "i16": "sshort", "b8": "byte"}
_PARTS |= {"b16": "short"}

# From the assembler's aliases, where it accepts the old name too, and from the ISA guides.
_RENAMED = (
    (r"^v_dual_", "v_"),
    (r"^ds_load_", "ds_read_"),
    (r"^ds_store_", "ds_write_"),
    (r"^ds_storexchg_", "ds_wrxchg_"),
    (r"^(ds_[a-z]+)_2addr_stride64", r"\g<1>2st64"),
    (r"^(ds_[a-z]+)_2addr", r"\g<1>2"),
    (r"^ds_read_tr(\d+)_b(\d+)", r"ds_read_b\2_tr_b\1"),
    (r"^ds_cmpstore_", "ds_cmpst_"),
    (r"^v_(add|sub|subrev)_nc_([ui](?:16|32))$", r"v_\1_\2"),
    (r"^v_add_co_ci_", "v_addc_co_"),
    (r"^v_sub(rev)?_co_ci_", r"v_subb\1_co_"),
    (r"^v_mad_co_", "v_mad_"),
    (r"^s_add_co_ci_", "s_addc_"),
    (r"^s_sub_co_ci_", "s_subb_"),
    (r"^s_(add|sub|addk)_co_", r"s_\1_"),
    (r"^s_(and|or)_not1_", r"s_\1n2_"),
    (r"^s_(and|or)_not0_", r"s_\1n1_"),
    (r"^s_ctz_", "s_ff1_"),
    (r"^s_clz_i32_u", "s_flbit_i32_b"),
    (r"^v_ctz_i32_", "v_ffbl_"),
    (r"^v_clz_i32_", "v_ffbh_"),
    (r"^s_(get|set|swap)_pc_i64", r"s_\1pc_b64"),
    (r"^s_(call|rfe)_i64", r"s_\1_b64"),
    (r"^s_wait_alu$", "s_waitcnt_depctr"),
)
_MEMORY = re.compile(r"((?:s|s_buffer|buffer|flat|global|scratch)_(?:load|store))_([bui])(\d+)")


@cache
def gfx9_name(opcode: str) -> str:
    """Return the name by which tables know an opcode. A half of a dual pair has its plain name."""
    if found := _MEMORY.fullmatch(opcode):
        return f"{found[1]}_{_DWORDS.get(found[3]) or _PARTS[found[2] + found[3]]}"
    for pattern, old in _RENAMED:
        opcode = re.sub(pattern, old, opcode)
    return opcode
