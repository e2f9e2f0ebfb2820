"""Kernels and helpers for tests of the command line."""

import json
from pathlib import Path
from typing import NamedTuple

HEADER = "; asmlint: target=gfx942 workgroup-size=128\n"
BARE_HAZARD = "  v_readfirstlane_b32 s4, v0\n  v_readlane_b32 s5, v0, s4\n"
HAZARD = HEADER + BARE_HAZARD
FIXED = HAZARD.replace("  v_readlane", "  s_nop 3\n  v_readlane")
CLEAN = HEADER + "  s_endpgm\n"
BARE_MISSING_WAIT = "  global_load_dword v1, v0, s[0:1]\n  v_add_u32 v2, v1, v1\n"
TWO_FAULTS = HAZARD + BARE_MISSING_WAIT
BARE_RACE = """\
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 0x100, v1
  ds_write_b32 v1, v0
  ds_read_b32 v3, v2
  s_waitcnt lgkmcnt(0)
  global_store_dword v1, v3, s[0:1]
"""
# Waves that load a zero skip both accesses, and would skip a barrier between them.
RACE_UNDER_A_BRANCH = (
    HEADER
    + "  global_load_dword v4, v0, s[0:1]\n  s_waitcnt vmcnt(0)\n  v_cmp_ne_u32 vcc, 0, v4\n"
    + f"  s_cbranch_vccz done\n{BARE_RACE}done:\n  s_endpgm\n"
)
JSON = "--output-format=json"


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def codes(self):
        return [finding["code"] for finding in json.loads(self.out)]


def save(name, contents):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name
