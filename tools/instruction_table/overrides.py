"""What is true of an instruction although LLVM's descriptors do not say it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from .model import Form, Slot

# LLVM's SGEMM class begins with gfx942; before it, every MFMA but the f64 ones is XDL.
WITHOUT_SGEMM = ("gfx908", "gfx90a")


class Override(NamedTuple):
    """A correction for the opcodes that match a pattern."""

    pattern: str
    reason: str
    roles: str = ""  # slot=r, slot=w or slot=rw
    add: str = ""  # traits
    remove: str = ""
    reads: str = ""  # implicit registers
    never: str = ""  # implicit registers that are neither read nor written
    modifiers: str = ""  # that it takes as well
    specials: str = ""  # slot=sort, for a sort of register that it takes as well
    encoding: str = ""  # if given, only this one is corrected
    with_slot: str = ""  # if given, only forms that have this slot are corrected
    only_if_read: bool = False  # correct only forms whose first operand is read

    def concerns(self, form: Form) -> bool:
        """Tell whether a form is to be corrected."""
        return (
            re.fullmatch(self.pattern, form.opcode) is not None
            and self.encoding in ("", form.encoding)
            and self.with_slot in ("", *(slot.name for slot in form.slots))
            and (not self.only_if_read or form.slots[0].reads)
        )


OVERRIDES = (
    Override(r"s_endpgm\w*", "no flag is for the end of a program alone", add="end"),
    Override(
        r"s_set_?pc_[bi]64|s_rfe_\w+|s_add_pc_i64",
        "code generation uses other opcodes, so these carry no control flow flags",
        add="indirect",
    ),
    Override(
        r"s_cbranch_(g_fork|join)",
        "they may jump to an address in registers, and carry no control flow flags",
        add="indirect conditional",
    ),
    Override(r"s_swap_?pc_[bi]64|s_call_[bi]64", "code generation uses SI_CALL", add="call"),
    Override(r"s_cmovk?_\w+", "the old value survives if SCC is 0, but is not tied", "sdst=rw"),
    Override(
        r"v_writelane_b32|v_swap\w*_b\d+|v_permlane\d+_swap_b32",
        "the tied input is named like a merely preserved one",
        "vdst=rw",
        remove="keeps_dst",
    ),
    Override(r"s_bitset[01]_b\d+", "only the pseudo opcode ties the old value", "sdst=rw"),
    Override(
        r"v_dual_dot2acc_\w+", "dual opcodes do not inherit the flags of their halves", add="dot"
    ),
    Override(r"v_interp_p2_f32", "only e32 ties the accumulator", "vdst=rw", with_slot="attr"),
    Override(r"v_pk_fmac_f16", "the accumulator is not tied", "vdst=rw"),
    Override(
        r"v_movrel(d|sd|sd_2)_b32|s_movreld_b\d+",
        "the indexed destination is listed as an input",
        "vdst=w sdst=w",
    ),
    Override(r"v_movrelsd_2_b32|v_swaprel_b32", "m0 displaces exec from the list", reads="exec"),
    Override(r"s_subvector_loop_\w+", "the saved half of exec is listed as an input", "sdst=rw"),
    Override(
        r"v_cvt_(scalef32_)?(sr_|pk_|sr_pk_)(fp8|bf8|fp4)_b?f(16|32)",
        "the assembler copies a partly written result into a spare input",
        "vdst=w",
        add="keeps_dst",
        only_if_read=True,
    ),
    Override(
        r"v_fma_mix(lo|hi)_b?f16",
        "the assembler copies a partly written result into a spare input",
        "vdst=w",
        only_if_read=True,
    ),
    Override(
        r"v_cvt_pkaccum_u8_f32|t?buffer_load_(format_d16_(hi_)?|d16_(hi_)?format_)x",
        "part of the destination survives, but is not tied",
        add="keeps_dst",
    ),
    Override(
        r"v_cmpx?_class_f\d+",
        "SDWA names its result, yet inherits the implicit one",
        never="vcc",
        encoding="sdwa",
    ),
    Override(
        r"v_cmpx_\w+",
        "DPP8 inherits the vcc result that v_cmpx lost in gfx10",
        never="vcc",
        encoding="dpp8",
    ),
    Override(
        r"ds_\w+_src2_\w+|ds_nop|ds_bpermute_fi_b32|ds_bvh_stack_\w+",
        "they lack the twin that drops the m0 bound of gfx8 and earlier",
        never="m0",
    ),
    Override(
        r"ds_(wrxchg2\w*|storexchg_2addr\w*)_rtn_b\d+",
        "only the one-address exchanges are flagged",
        add="atomic returns",
    ),
    Override(
        r"ds_read_b96_tr_b6|(ds|global)_load_tr6_b96",
        "the assembler's C++ code exempts their results from the alignment of VGPR ranges",
        add="unaligned",
    ),
    Override(
        r"\w+_prefetch_\w+|image_sample\w*",
        "the store flag only keeps an instruction without a result from being deleted",
        remove="store",
    ),
    Override(r"tensor_\w+_lds", "LLVM 23 takes these too", specials="vaddr2=null vaddr3=null"),
    Override(r"v_ashr_pk_[iu]8_i32", "LLVM 23 takes this too", specials="vdst=half"),
    Override(
        r"s_\w*prefetch_\w+|s_atc_probe\w*", "LLVM 23 takes these too", modifiers="th scope nv"
    ),
    Override(
        r"v_(cos|exp|log|rcp|rsq|sin|sqrt|tanh)_bf16",
        "LLVM 23 takes these too",
        modifiers="clamp mul div",
        encoding="e64",
    ),
)


def false_counters(traits: set[str]) -> set[str]:
    """Return the counters that LLVM flags but its own wait insertion does not use."""
    if "lds_dma" in traits:
        return {"lgkm_cnt", "exp_cnt"}
    return {"exp_cnt"} if traits & {"mubuf", "mtbuf", "mimg"} else set()  # needed on gfx6 only


def apply(form: Form) -> list[Form]:
    """Return a form with every correction that concerns it; one correction splits it in two."""
    for override in OVERRIDES:
        if override.concerns(form):
            never = set(override.never.split())
            form = replace(
                form,
                slots=tuple(_corrected(slot, override) for slot in form.slots),
                modifiers=form.modifiers.union(override.modifiers.split()),
                traits=form.traits.union(override.add.split()).difference(override.remove.split()),
                implicit_reads=form.implicit_reads.union(override.reads.split()) - never,
                implicit_writes=form.implicit_writes - never,
            )
    if "mfma" in form.traits and form.opcode.endswith("f8f6f4"):
        form = replace(form, passes=_mixed_format_passes(form))
    return _split_image_atomic(form) if {"mimg", "atomic"} <= form.traits else [form]


def _corrected(slot: Slot, override: Override) -> Slot:
    roles, specials = (
        dict(word.split("=") for word in words.split())
        for words in (override.roles, override.specials)
    )
    if role := roles.get(slot.name):
        slot = replace(slot, reads="r" in role, writes="w" in role)
    return replace(slot, specials=slot.specials.union(specials.get(slot.name, "").split()))


def _split_image_atomic(form: Form) -> list[Form]:
    """The assembler has one opcode for an image atomic, whether it returns a value or not."""
    returning = form.modifiers & {"glc", "sc0", "th"}
    data, *rest = form.slots
    plain = replace(
        form,
        slots=(replace(data, writes=False), *rest),
        traits=form.traits - {"returns"},
        modifiers=form.modifiers - (returning - {"th"}),
    )
    return [replace(form, requires=returning), plain]


def _mixed_format_passes(form: Form) -> int:
    """LLVM picks the timing of f8f6f4 in C++ code: an 8-bit A or B doubles the passes."""
    result, a, b = (slot.widths[0] for slot in form.slots[:3])
    return {4: 4, 16: 8}[result] * (2 if 8 in (a, b) else 1)
