"""Each generation's wait counters, and which instructions count on them.

Fields were measured with llvm-mc 22.
"""

from dataclasses import replace

from asmlint.isa.counters import Counter, CounterSet, Fields, WaitEvent
from asmlint.isa.registers import VGPRS

_LLVM = "LLVM's SIInsertWaitcnts"
_DATA = "data0 data1 src0 src1 src2 src3"
_WHOLE: Fields = ((0, 16),)


def _field(name: str, maximum: int, stalls: bool = False) -> Counter:
    return Counter(name, maximum, "s_waitcnt", name + "({})", stalls)


def _own(name: str, maximum: int, stalls: bool = True) -> Counter:
    return Counter(name, maximum, f"s_wait_{name}", "{}", stalls)


def _exports(expcnt: Counter) -> tuple[WaitEvent, ...]:
    return (
        WaitEvent("GDS", "gds|gws", expcnt, True, _LLVM, holds=_DATA),
        *(
            WaitEvent("export", selector, expcnt, True, _LLVM, holds=_DATA)
            for selector in ("to_pos", "to_param", "exp !to_pos|to_param")
        ),
        WaitEvent("parameter load", "ldsdir", expcnt, True, _LLVM),
    )


def _scalar(counter: Counter) -> tuple[WaitEvent, ...]:
    messages = "s_sendmsg|s_sendmsghalt|s_sendmsg_rtn_b32|s_sendmsg_rtn_b64"
    return (
        WaitEvent("scalar memory", "smem|s_get_barrier_state", counter, False, _LLVM),
        WaitEvent("message", messages, counter, True, _LLVM),
    )


# gfx9. The stall of a full counter is described in ROCm/rocm-systems#11202.

VMCNT, EXPCNT = _field("vmcnt", 63, stalls=True), _field("expcnt", 7, stalls=True)
LGKMCNT = _field("lgkmcnt", 15, stalls=True)
_FLAT = "may reach either memory or LDS, so both counters must drain (measured with LLVM 22)"
VECTOR_MEMORY = WaitEvent(
    "vector memory",
    "vmem !flat load|store|atomic|buffer_wbl2 !cache_invalidate",
    VMCNT,
    ordered=True,
    evidence=f"{_LLVM}; LDS DMA counts here alone (llvm-project#179305)",
    lands_in_order=True,
)
LDS = WaitEvent("LDS", "ds !gds|gws", LGKMCNT, True, _LLVM, lands_in_order=True)
GFX9 = CounterSet(
    (
        VECTOR_MEMORY,
        LDS,
        WaitEvent("flat", "flat", VMCNT, False, _FLAT),
        WaitEvent("flat", "flat", LGKMCNT, False, _FLAT),
        *_scalar(LGKMCNT),
        WaitEvent("GDS", "gds|gws", LGKMCNT, True, _LLVM, lands_in_order=True),
        *_exports(EXPCNT),
    ),
    {"s_waitcnt": {VMCNT: ((0, 4), (14, 2)), EXPCNT: ((4, 3),), LGKMCNT: ((8, 4),)}},
    LDS,
    VECTOR_MEMORY,
)

# gfx10 and gfx11: stores have a counter of their own, and flat accesses keep their order.

_LOADS = "vm_cnt load !store, vm_cnt returns|lds_dma"
_STORES = "vm_cnt store !returns|lds_dma"


def _with_vscnt(vm: Fields, exp: Fields, lgkm: Fields) -> CounterSet:
    vmcnt, expcnt, lgkmcnt = _field("vmcnt", 63), _field("expcnt", 7), _field("lgkmcnt", 63)
    vscnt = Counter("vscnt", 63, "s_waitcnt_vscnt", "null, {}")
    memory = WaitEvent("vector memory", _LOADS, vmcnt, True, _LLVM, lands_in_order=True)
    lds = replace(LDS, selector="ds|flat !gds|gws", counter=lgkmcnt)
    return CounterSet(
        (
            memory,
            lds,
            WaitEvent("store", _STORES, vscnt, True, _LLVM),
            *_scalar(lgkmcnt),
            WaitEvent("GDS", "gds|gws", lgkmcnt, True, _LLVM, lands_in_order=True),
            *_exports(expcnt),
        ),
        {
            "s_waitcnt": {vmcnt: vm, expcnt: exp, lgkmcnt: lgkm},
            **{f"s_waitcnt_{c.name}": {c: _WHOLE} for c in (vmcnt, expcnt, lgkmcnt, vscnt)},
            "s_wait_idle": dict.fromkeys((vmcnt, expcnt, lgkmcnt, vscnt), ()),
        },
        lds,
        memory,
    )


GFX10 = _with_vscnt(((0, 4), (14, 2)), ((4, 3),), ((8, 6),))
GFX11 = _with_vscnt(((10, 6),), ((0, 3),), ((4, 6),))

# gfx12: one counter, and one instruction, for each class. The RDNA4 and CDNA5 guides (5.7.1)
# promise that a full one stalls, and list all but xcnt.

# The fields of s_waitcnt_depctr, which is s_wait_alu from gfx12 on.
DEPENDENCY_FIELDS: dict[str, Fields] = {
    "va_vdst": ((12, 4),),
    "va_sdst": ((9, 3),),
    "va_ssrc": ((8, 1),),
    "hold_cnt": ((7, 1),),
    "vm_vsrc": ((2, 3),),
    "va_vcc": ((1, 1),),
    "sa_sdst": ((0, 1),),
}


def dependency_fields(target: str) -> list[str]:
    """Return the fields that a target's assembler knows by name. RDNA1 has no `hold_cnt`."""
    is_rdna1 = target.startswith(("gfx101", "gfx10-1"))
    return [name for name in DEPENDENCY_FIELDS if not (is_rdna1 and name == "hold_cnt")]


_LOADCNT, _STORECNT, _DSCNT = _own("loadcnt", 63), _own("storecnt", 63), _own("dscnt", 63)
_SAMPLECNT, _BVHCNT, _KMCNT = _own("samplecnt", 63), _own("bvhcnt", 7), _own("kmcnt", 31)
_EXPCNT, _XCNT = _own("expcnt", 7), _own("xcnt", 63, stalls=False)
_ASYNCCNT, _TENSORCNT = _own("asynccnt", 63), _own("tensorcnt", 63)
_VA_VDST = Counter("va_vdst", 15, "s_wait_alu", "depctr_va_vdst({})")
_VM_VSRC = Counter("vm_vsrc", 7, "s_wait_alu", "depctr_vm_vsrc({})")
_COMMON = _LOADCNT, _STORECNT, _DSCNT, _KMCNT

_LOAD = WaitEvent(
    "load",
    "vm_cnt load !store|sampler|bvh, vm_cnt returns|global_inv",
    _LOADCNT,
    ordered=True,
    evidence=f"{_LLVM}; results may land in any order (llvm-project#105549)",
)
_DS = replace(LDS, selector="ds|flat !async_cnt", counter=_DSCNT)
_EXPERT = f"{_LLVM}; failures in ROCm/aiter#5402 and ROCm/rocm-libraries#8603"
_SCALED = "|".join(
    f"v_wmma_{scale}_f32_{shape}"
    for scale in ("scale", "scale16")
    for shape in ("16x16x128_f8f6f4", "32x16x128_f4")
)
_PREFETCHES = "global_prefetch_b8|flat_prefetch_b8"  # at worst, the wrong line is fetched
_GFX12_QUEUES = (
    _LOAD,
    _DS,
    WaitEvent("store", f"{_STORES}, global_wb|global_wbinv", _STORECNT, True, _LLVM),
    *_scalar(_KMCNT),
    WaitEvent("barrier", "s_barrier_signal_isfirst", _KMCNT, False, _LLVM,
              drained_by="s_barrier_wait"),
    WaitEvent("barrier", "s_barrier_leave", _KMCNT, False, _LLVM),
    # The two classes overtake each other, but an XDL WMMA ends after all that came before it
    # (llvm-project#218326). Sources are held too, though that is seldom seen to fail (#201619).
    # A scaled WMMA is two operations (#196353).
    # LLVM 22 also lets a VALU overtake a WMMA; the output of Triton 3.9's later LLVM does not.
    *(
        WaitEvent(name, selector, _VA_VDST, True, _EXPERT, holds, VGPRS, others,
                  "vmem|ds|exp|ldsdir", counts_twice=_SCALED, only="expert",
                  rarely_fails=holds == "reads")
        for name, selector, others in (
            ("VALU", "valu !trans", ""),
            ("transcendental", "trans|xdl", "xdl"),
        )
        for holds in ("writes", "reads")
    ),
    *(
        WaitEvent(name, selector, _VM_VSRC, True, _EXPERT, "reads", VGPRS, ends_first=True,
              only="expert", harmless=_PREFETCHES)
        for name, selector in (
            ("flat or global", "flat|global|scratch load|store"),
            ("LDS", "ds"),
            ("buffer or image", "mubuf|mtbuf|mimg"),
        )
    ),
)  # fmt: skip


def _split(*counters: Counter) -> dict[str, dict[Counter, Fields]]:
    return {
        **{counter.mnemonic: {counter: _WHOLE} for counter in counters},
        "s_wait_loadcnt_dscnt": {_LOADCNT: ((8, 6),), _DSCNT: ((0, 6),)},
        "s_wait_storecnt_dscnt": {_STORECNT: ((8, 6),), _DSCNT: ((0, 6),)},
        "s_waitcnt_depctr": {c: DEPENDENCY_FIELDS[c.name] for c in (_VA_VDST, _VM_VSRC)},
        # The old s_waitcnt acts as s_wait_idle (ROCm/composable_kernel#3003).
        **dict.fromkeys(
            ("s_wait_idle", "s_waitcnt"), dict.fromkeys((*counters, _VA_VDST, _VM_VSRC), ())
        ),
    }


GFX12 = CounterSet(
    (
        *_GFX12_QUEUES,
        WaitEvent("sample", "sampler", _SAMPLECNT, True, _LLVM),
        WaitEvent("BVH", "bvh", _BVHCNT, True, _LLVM),
        *_exports(_EXPCNT),
    ),
    _split(*_COMMON, _SAMPLECNT, _BVHCNT, _EXPCNT),
    _DS,
    _LOAD,
)

# An instruction is replayed after a page fault, so its operands must last until its address has
# been translated.
_DRAINS_XCNT = (
    "branch|call|indirect|end|s_trap|s_getreg_b32|s_setreg_b32|s_setreg_imm32_b32|s_sendmsg|"
    "s_sendmsghalt|s_sendmsg_rtn_b32|s_sendmsg_rtn_b64|s_barrier_wait|s_barrier_signal|"
    "s_barrier_signal_isfirst"
)
_ASYNC_STORES = "|".join(f"global_store_async_from_lds_b{bits}" for bits in (8, 32, 64, 128))
_APART = "loads end in order, and so do stores, but all reach LDS in any order (CDNA5 guide, 10.8)"
_TENSORS = "one wave's tensor loads and stores stay in order (CDNA5 guide, 10.11.1)"
_REPLAY = "LLVM 22 waits for it; later LLVM does so only with XNACK on"
GFX125 = CounterSet(
    (
        *_GFX12_QUEUES,
        WaitEvent("asynchronous", f"async_cnt !{_ASYNC_STORES}", _ASYNCCNT, True, _APART),
        WaitEvent("asynchronous store", _ASYNC_STORES, _ASYNCCNT, True, _APART),
        WaitEvent("tensor", "tensor_cnt", _TENSORCNT, True, _TENSORS, lands_in_order=True),
        WaitEvent("vector memory", f"vmem load|store !{_PREFETCHES}", _XCNT, True,
              _REPLAY, "reads", users="!vmem", others_wait=True,
              drained_by=f"{_DRAINS_XCNT}|smem", ends_first=True, only="xnack",
              hold_nothing="async_cnt"),  # as in the output of Triton 3.9's later LLVM
        WaitEvent("scalar memory", "smem", _XCNT, False, _REPLAY, "reads",
              drained_by=f"{_DRAINS_XCNT}|vmem", ends_first=True, only="xnack"),
    ),
    _split(*_COMMON, _XCNT, _ASYNCCNT, _TENSORCNT),
    _DS,
    _LOAD,
)  # fmt: skip

# s_setreg of this register turns expert scheduling on with this value in its low two bits.
SCHEDULING_REGISTER, EXPERT_MODE = 26, 2
