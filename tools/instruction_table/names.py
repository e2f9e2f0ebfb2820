"""Find the names that each processor has for registers, messages, formats and export targets."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple


class Category(NamedTuple):
    """A sort of name. Candidates are listed, or are what some processor prints for a number."""

    line: str  # with {} for the name
    listed: Sequence[str] = ()
    numbered: str = ""  # a line with {} for the number
    printed: str = ""  # a pattern for the name in that line, as it is printed


_BUFFER_LOAD = "tbuffer_load_format_x v0, off, s[0:3], s0 format:"
_CATEGORIES = {
    "register": Category(
        "v_mov_b32 v0, {}",
        (
            *(f"{pair}_lo" for pair in ("vcc", "exec", "flat_scratch", "xnack_mask", "tba", "tma")),
            *("m0", "null", "scc", "vccz", "execz", "lds_direct", "pops_exiting_wave_id"),
            *(f"{space}_{end}" for space in ("shared", "private") for end in ("base", "limit")),
            "src_flat_scratch_base_lo",
        ),
    ),
    "hwreg": Category(
        "s_getreg_b32 s0, hwreg({})", (), "s_getreg_b32 s0, hwreg({} & 63)", r"HW_REG_\w+"
    ),
    "message": Category("s_sendmsg sendmsg({})", (), "s_sendmsg {}", r"MSG_\w+(?:, [A-Z]\w+)?"),
    "format": Category(_BUFFER_LOAD + "[{}]", (), _BUFFER_LOAD + "{}", r"BUF_\w+"),
    "export": Category(
        "exp {} v0, v0, v0, v0",
        (
            *("mrtz", "null", "prim", "dual_src_blend0", "dual_src_blend1"),
            *(f"{stem}{number}" for stem in ("mrt", "pos", "param") for number in range(32)),
        ),
    ),
}
# Defaults are never printed, and gfx12 also takes its hardware registers without `WAVE_`.
_UNPRINTED = {"format": ("BUF_DATA_FORMAT_8", "BUF_NUM_FORMAT_UNORM", "BUF_FMT_8_UNORM")}


def _assemble(processor: str, lines: Sequence[str]) -> subprocess.CompletedProcess[str]:
    command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu={processor}"]
    text = "".join(f"{line}\n\n" for line in lines)  # an error may skip the next line too
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def _candidates(key: str, processors: Sequence[str]) -> list[str]:
    category = _CATEGORIES[key]
    found = {*category.listed, *_UNPRINTED.get(key, ())}
    for processor in processors if category.numbered else ():
        lines = [category.numbered.format(number) for number in range(256)]
        found.update(re.findall(category.printed, _assemble(processor, lines).stdout))
    return sorted({*found, *(name.replace("REG_WAVE_", "REG_") for name in found)})


def known_names(processors: Sequence[str]) -> dict[str, dict[str, frozenset[str]]]:
    """Return the names that each processor's assembler takes, by category."""
    known: dict[str, dict[str, frozenset[str]]] = {processor: {} for processor in processors}
    for key, category in _CATEGORIES.items():
        names = _candidates(key, processors)
        for processor in processors:
            errors = _assemble(processor, [category.line.format(name) for name in names]).stderr
            refused = {int(line) // 2 for line in re.findall(r"<stdin>:(\d+):\d+: error", errors)}
            taken = (name for at, name in enumerate(names) if at not in refused)
            known[processor][key] = frozenset(name.replace(" ", "") for name in taken)
    return known
