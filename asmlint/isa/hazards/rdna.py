"""The hazards of gfx10 and later.

Most data dependencies stall by themselves there. These are the ones that do not. Where LLVM and
Mesa differ, the row that is on by default asks for what both do, and a milder one for the rest.
"""

from collections.abc import Iterator

from asmlint.isa.counter_sets import DEPENDENCY_FIELDS
from asmlint.isa.hazards.rows import Gap, Grade, Hazard, Instr, Limit, Remedy
from asmlint.isa.registers import EXEC, SCALAR, SGPRS, VCC, VGPRS
from asmlint.isa.subtargets import GFX125, RDNA1, RDNA2, RDNA3, RDNA4, RDNA35

ERROR, WARNING, PEDANTIC = Grade.ERROR, Grade.WARNING, Grade.PEDANTIC
GFX11 = RDNA3 + RDNA35
GFX1251 = tuple(name for name in GFX125 if name != "gfx1250")  # with the generic target

BOTH = "LLVM 22 and Mesa agree"
IGNORED = "LLVM 22 and Mesa agree, but MIOpen's hand-written Winograd kernels ignore it"
LLVM_ALONE = "LLVM 22 asks for it; no second source was found"
STRICTER = "LLVM 22 asks for it; Mesa takes the hazard to have ended"
_GUIDE = "LLVM and the CDNA5 guide ({}) agree"
_GUIDE_ALONE = "the CDNA5 guide (5.7.2) asks for it; LLVM 23 does not"
ROCROLLER_ALONE = "rocRoller asks for it; LLVM 22 and Mesa do not"

V_NOPS, S_NOPS = Remedy("v_nop", fills=True), Remedy("s_nop", fills=True)
MATRIX = "wmma|swmmac"
MEMORY = "vmem|ds|exp"  # these wait for every VALU result by themselves
WORK = "!waits|s_delay_alu|s_clause"
TAKES_MASK = (
    "v_cndmask_b32|v_cndmask_b16|v_addc_co_u32|v_subb_co_u32|v_subbrev_co_u32|v_div_fmas_f32|"
    "v_div_fmas_f64"
)


def _wait(*fields: str) -> Remedy:
    return Remedy(fields=fields)


def _valus(number: int) -> Limit:
    return Limit(number, "valu", "VALU instruction")


# fmt: off
_SCALAR_RESULT = Instr("salu|smem", "results", SCALAR)
_LOADS, _STORES = "vmem !store, vmem returns", "vmem store !returns"
_SEGMENT, _TO_REGISTERS = "vmem !flat|lds_dma", "vmem !lds_dma"
_VMEM_OR_LDS_ALONE = "LLVM 22 counts LDS DMA as LDS, and flat as vector memory; Mesa does neither"

_GFX10 = (
    Hazard("hardware-register", RDNA1 + RDNA2, Instr("vmem fp_atomic"), Instr("s_denorm_mode"),
           Gap(Limit(3), "valu|counter_wait"), ERROR, BOTH, S_NOPS),
    *(
        Hazard("scalar-overwrite", RDNA1, Instr(first, "reads", SCALAR), _SCALAR_RESULT,
               Gap(ended_by=ended_by), grade, evidence, _wait("vm_vsrc"))
        for first, ended_by, grade, evidence in (
            (_LOADS,    "valu|vm_vsrc_0|vmcnt_0",     ERROR,    BOTH),
            (_STORES,   "valu|vm_vsrc_0|vscnt_0",     ERROR,    BOTH),
            ("ds",      "valu|vm_vsrc_0|lgkmcnt_0",   ERROR,    BOTH),
            ("vmem|ds", "valu|vm_vsrc_0|s_waitcnt_0", PEDANTIC, STRICTER),
        )
    ),
    Hazard("scalar-overwrite", RDNA1, Instr("smem", "reads", SCALAR), Instr("valu", "writes"),
           Gap(ended_by="salu !control, lgkmcnt_0"), ERROR, BOTH, Remedy("s_mov_b32 null, 0")),
    *(
        Hazard("scalar-overwrite", RDNA1, Instr(first, "reads", EXEC), Instr("valu", "writes"),
               Gap(ended_by="valu writes_mask, sa_sdst_0"), grade, evidence, _wait("sa_sdst"))
        for first, grade, evidence in (
            (f"!valu|{MEMORY}", ERROR, BOTH), (MEMORY, WARNING, LLVM_ALONE),
        )
    ),
    *(
        Hazard("lds-branch", RDNA1, Instr(first), Instr(last), Gap(ended_by=f"{other}, vscnt_0"),
               grade, evidence, Remedy("s_waitcnt_vscnt null, 0"),
               then=((Instr("branch"), Gap(ended_by="ds|vmem|vscnt_0")),))
        for lds, memory, grade, evidence in (
            ("ds",         _SEGMENT,      ERROR,   BOTH),
            ("ds|lds_dma", _TO_REGISTERS, WARNING, _VMEM_OR_LDS_ALONE),
        )
        for first, last, other in ((lds, memory, _TO_REGISTERS), (memory, lds, "ds|lds_dma"))
    ),
    Hazard("image-address", RDNA1, Instr("mimg long_encoding"), Instr("mubuf|mtbuf offset_2_or_4"),
           Gap(Limit(1)), ERROR, BOTH, S_NOPS),
)

_CMPX = Instr("vector_compare", "writes", EXEC)
_COPY = Remedy("v_mov_b32 {0}, {0}")
# Under a VGPR window, a register's copy to itself may name two registers.
_IDLE_COMPARE = Remedy("v_cmp_eq_u32_e64 null, 0, 0")
_NOT_V_NOP = "LLVM 22 asks for it; the CDNA5 guide (7.2.7) is content with a v_nop"
_PERMLANE = tuple(
    Hazard("exec-write", targets, _CMPX, Instr("permlane"), Gap(ended_by=ended_by), grade, evidence,
           remedy)
    for targets, ended_by, remedy, grade, evidence in (
        (RDNA1,         "valu !v_nop", _COPY,         ERROR,    BOTH),
        (GFX11 + RDNA4, "valu",        _COPY,         ERROR,    BOTH),
        (GFX11 + RDNA4, "valu !v_nop", _COPY,         PEDANTIC, STRICTER),
        (GFX125,        "valu",        _IDLE_COMPARE, ERROR,    _GUIDE.format("7.2.7")),
        (GFX125,        "valu !v_nop", _IDLE_COMPARE, PEDANTIC, _NOT_V_NOP),
    )
)

_VALU_DONE = f"{MEMORY}|va_vdst_0"
_VALU_RESULT = Instr("valu", "results", VGPRS)
_TRANS_RESULT = Instr("trans", "results", VGPRS)
_TRANS_GAP = Gap(_valus(6), _VALU_DONE,
                 second_limit=Limit(2, "trans", "transcendental instruction"))
_KEPT = "LLVM 22 takes a destination that is partly kept for a source"
_KEEPS = "keeps_dst|dpp|v_writelane_b32"
_AFTER_EXEC = Gap(_valus(3), _VALU_DONE, "valu", continues=True, adds=True)

_FORWARDING = (
    Hazard("trans-result", RDNA3, _TRANS_RESULT, Instr("valu", "sources"), _TRANS_GAP, WARNING,
           IGNORED, _wait("va_vdst")),
    Hazard("trans-result", RDNA3, _TRANS_RESULT, Instr(f"valu {_KEEPS}", "results"), _TRANS_GAP,
           PEDANTIC, _KEPT, _wait("va_vdst")),
    *(
        Hazard("partial-forwarding", GFX11, _VALU_RESULT, last, Gap(_valus(3), _VALU_DONE, "valu"),
               grade, evidence, _wait("va_vdst"),
               then=((Instr("salu writes_exec"), _AFTER_EXEC),
                     (_VALU_RESULT, Gap(_valus(5), _VALU_DONE, "valu"))), wave_size=64)
        for last, grade, evidence in (
            (Instr("valu", "sources"), WARNING, IGNORED),
            (Instr(f"valu {_KEEPS}", "sources results"), PEDANTIC, _KEPT),
        )
    ),
)

# An SGPR that a VALU instruction has read is written, and then read again too soon.
_ALU = "valu|salu"
_REWRITES = (
    # writer  registers     field      ends it too, for Mesa
    ("salu",  SGPRS | VCC, "sa_sdst", ""),
    ("valu",  SGPRS,       "va_sdst", ", salu reads_sgpr"),
    ("valu",  VCC,         "va_vcc",  ", salu reads_vcc"),
)


def _mask_rewrites() -> Iterator[Hazard]:
    for writer, among, field, stalls in _REWRITES:
        mask, write = Instr(TAKES_MASK, "src2", among), Instr(writer, "writes")
        reader = Instr(_ALU if writer == "salu" else "valu", "reads")
        done = f"{field}_0|vmem|smem{stalls}" + (f", {_VALU_DONE}" if writer == "valu" else "")
        grade, evidence = (ERROR, BOTH) if writer == "salu" else (WARNING, IGNORED)
        yield Hazard("sgpr-rewrite", GFX11, mask, reader,
                     Gap(ended_by="valu reads_sgpr|reads_vcc", forgotten_by=f"{_ALU}|smem"), grade,
                     evidence, _wait(field), then=((write, Gap(ended_by=done)),), wave_size=64)
        yield Hazard("sgpr-rewrite", GFX11, mask, Instr("reads_sgpr|reads_vcc"),
                     Gap(forgotten_by=f"{_ALU}|smem"), PEDANTIC, STRICTER, _wait(field),
                     then=((write, Gap(ended_by=f"{field}_0")),), wave_size=64)


def _source_rewrites(wave_size: int) -> Iterator[Hazard]:
    read = Instr("valu", "reads", SGPRS | VCC)
    since_read = Gap(Limit(wave_size // 8, "ds_nop", "ds_nop"), by_pairs=True, may_be_none=True)
    for writer, among, field in (
        ("salu", SGPRS, "sa_sdst"), ("salu", VCC, "sa_sdst"),
        ("valu", SGPRS, "va_sdst"), ("valu", VCC, "va_vcc"),
    ):
        is_scalar, is_vcc = writer == "salu", among == VCC
        write = Instr(writer, "writes", among)
        reader = Instr(_ALU if is_scalar else "valu", "reads")
        for_llvm = Gap(
            ended_by=f"{field}_0|smem|mubuf|mtbuf|mimg",
            forgotten_by=("valu" if is_scalar else "salu") * is_vcc,
            settled_by=None if is_scalar else Instr("salu", "reads", among),
            by_pairs=is_vcc,
        )
        for_both = for_llvm._replace(
            limit=Limit(10, "salu !control", "scalar instruction") if is_scalar else None,
            ended_by=f"{field}_0|smem|vmem"
            + (f", salu reads_{'vcc' if is_vcc else 'sgpr'}" if not is_scalar else ""),
        )
        for gap, grade, evidence in ((for_both, ERROR, BOTH), (for_llvm, PEDANTIC, STRICTER)):
            yield Hazard("sgpr-rewrite", RDNA4, read, reader, since_read, grade, evidence,
                         _wait(field), then=((write, gap),), wave_size=wave_size,
                         crosses_calls=True)


def _direct_loads(targets: tuple[str, ...], valu_field: str, memory_field: str) -> Iterator[Hazard]:
    load, hasty = Instr("ldsdir", "writes"), Instr("ldsdir !own_va_vdst_0", "writes")
    used = Instr("valu", "reads writes", VGPRS)
    remedy = Remedy(fields=("va_vdst",), modifier=valu_field)
    for ended_by, grade, evidence in (
        (f"{_VALU_DONE}|own_va_vdst_0", ERROR, BOTH), (MEMORY, PEDANTIC, STRICTER),
    ):
        gap = Gap(_valus(15), ended_by)
        yield Hazard("lds-direct", targets, used, load, gap, grade, evidence,
                     remedy._replace(fills=True))
        # A transcendental result finishes out of turn, so only a count of 0 proves anything.
        yield Hazard("lds-direct", targets, used._replace(selector="trans"), hasty, gap, grade,
                     evidence, remedy)
        yield Hazard("lds-direct", targets, used, hasty, gap, grade, evidence, remedy,
                     then=((Instr("trans"), gap._replace(continues=True)),))
    yield Hazard("lds-direct", targets, Instr("trans"), Instr(hasty.selector),
                 Gap(_valus(15), MEMORY), PEDANTIC, STRICTER, remedy)
    done = "valu|exp|vm_vsrc_0|own_vm_vsrc_0"
    for first, ended_by, grade, evidence in (
        ("vmem",    f"{done}|vmcnt_0|vscnt_0|loadcnt_0|storecnt_0|samplecnt_0|bvhcnt_0", ERROR,
         BOTH),
        ("ds",      f"{done}|lgkmcnt_0|dscnt_0", ERROR, BOTH),
        ("vmem|ds", f"{done}|s_waitcnt_0", PEDANTIC, STRICTER),
    ):
        yield Hazard("lds-direct", targets, Instr(first, "reads writes", VGPRS),
                     Instr("ldsdir !own_vm_vsrc_0", "writes"), Gap(ended_by=ended_by), grade,
                     evidence, Remedy(fields=("vm_vsrc",), modifier=memory_field))


_FACTORS = Instr("wmma", "src0 src1"), Instr("swmmac", "src0 src1 src2")
_WMMA_RESULT = Instr(MATRIX, "results")

_WMMA = (
    *(
        Hazard("wmma-result", GFX11 + RDNA4 + GFX125, _WMMA_RESULT, factors, Gap(_valus(1)), ERROR,
               "LLVM 22, Mesa and rocRoller agree", V_NOPS)
        for factors in _FACTORS
    ),
    *(
        Hazard("wmma-result", RDNA4, Instr(first, "results"), Instr(f"valu !{MATRIX}", operands),
               Gap(Limit(number)), PEDANTIC, ROCROLLER_ALONE, V_NOPS)
        for first, number in (("wmma takes_fp8", 4), ("wmma takes_f16", 8))
        for operands in ("sources", "results")
    ),
)

# gfx1250 runs VALU instructions beside a WMMA or a transcendental one, with no interlock.
_TABLE = _GUIDE.format("7.12.1")
_HALF_RATE = "LLVM 23 asks for it, since gfx1251 runs these at a lower rate"
_STEPPING = "LLVM 23 asks it for stepping A0 (ROCm/llvm-project#2915); the CDNA5 guide asks less"
_KEEPS_C = "v_wmma_bf16f32_16x16x32_bf16"  # its C is wider than its result, so never the same
_SMALL_FLOATS = "takes_fp8|mixed|wide_fp4"
_EIGHT_CYCLES = "mixed_with_fp8|mixed_with_fp6|wide_fp8|wide_fp4"  # the other small floats take 4
_BESIDE = f"valu !{MATRIX}"


def _beside_wmma() -> Iterator[Hazard]:
    for targets, first, number, grade, evidence in (
        (GFX125,  f"xdl wmma !takes_iu8|{_SMALL_FLOATS}",       4,  ERROR,    _TABLE),
        (GFX125,  f"xdl wmma {_SMALL_FLOATS} !{_EIGHT_CYCLES}", 1,  ERROR,    _TABLE),
        (GFX125,  f"xdl wmma {_EIGHT_CYCLES}",                  3,  ERROR,    _TABLE),
        (GFX125,  "xdl wmma takes_iu8",                         8,  ERROR,    _TABLE),
        (GFX125,  "xdl swmmac !takes_iu8",                      2,  ERROR,    _TABLE),
        (GFX125,  "xdl swmmac takes_iu8",                       4,  ERROR,    _TABLE),
        (GFX125,  f"xdl wmma {_SMALL_FLOATS} !mixed_with_fp8",  4,  PEDANTIC, _STEPPING),
        (GFX125,  "xdl wmma mixed_with_fp8",                    8,  PEDANTIC, _STEPPING),
        (GFX1251, "xdl",                                        8,  WARNING,  _HALF_RATE),
        (GFX1251, "xdl takes_iu8",                              16, WARNING,  _HALF_RATE),
        (GFX1251, f"xdl wmma {_EIGHT_CYCLES}",                  16, WARNING,  _HALF_RATE),
    ):
        result, gap = Instr(first, "results"), Gap(_valus(number))
        for operands in ("sources", "results"):
            yield Hazard("wmma-result", targets, result, Instr(_BESIDE, operands), gap, grade,
                         evidence, V_NOPS)
        for factors in _FACTORS:
            read = Instr(f"{first} {factors.selector}", factors.operands, VGPRS)
            yield Hazard("source-overwrite", targets, read, Instr(_BESIDE, "results"), gap, grade,
                         evidence, V_NOPS)
        for factors in _FACTORS:
            yield Hazard("wmma-result", targets, result,
                         factors._replace(selector=f"xdl {factors.selector}"),
                         Gap(_valus(number + 1)), grade, evidence, V_NOPS)
        if targets is GFX125:
            yield Hazard("source-overwrite", targets, Instr(f"{first} wmma", "src2", VGPRS),
                         Instr(_BESIDE, "results"), gap, PEDANTIC, ROCROLLER_ALONE, V_NOPS)


_NEXT_VALU = Gap(_valus(1))
_ARRIVE = Instr("ds_atomic_async_barrier_arrive_b64")
_TRANS = f"{_GUIDE.format('5.7.2')}, but AITER's kernels ignore it, as does AMD's stinkytofu"
_IDLE = Gap(ended_by="idle|s_wait_idle")
_TWO_NOPS = Gap(Limit(2, "v_nop", "v_nop"))

_GFX125 = (
    *_beside_wmma(),
    Hazard("source-overwrite", GFX125, Instr(_KEEPS_C, "src2", VGPRS), Instr(_BESIDE, "results"),
           Gap(_valus(4)), ERROR, "wrong results are reported in llvm-project#222932", V_NOPS),
    Hazard("trans-result", GFX125, Instr("trans", "results"), Instr("valu !trans", "sources"),
           _NEXT_VALU, WARNING, _TRANS, V_NOPS),
    Hazard("trans-result", GFX125, _TRANS_RESULT, Instr(f"valu !trans {_KEEPS}", "results"),
           _NEXT_VALU, PEDANTIC, _KEPT, V_NOPS),
    Hazard("source-overwrite", GFX125, Instr("trans", "sources"), Instr("valu !trans|dual", "vdst"),
           _NEXT_VALU, WARNING, _TRANS, V_NOPS),
    *(
        Hazard("scratch-base", GFX125, Instr("", "writes", 1 << number),
               Instr(f"reads_base_{half}"),
               Gap(Limit(10, f"{_ALU} writes_scalar", "SGPR write"), "sa_sdst_0 va_sdst_0"),
               WARNING, LLVM_ALONE, _wait("sa_sdst", "va_sdst"))
        for number, half in ((102, "lo"), (103, "hi"))
    ),
    Hazard("hardware-register", GFX125, Instr(f"{WORK} !v_nop"), Instr("sets_mode_bit_0"),
           _TWO_NOPS, WARNING, "LLVM 22 pads hwreg(1, 0, 1), and no other field of MODE", V_NOPS,
           from_start=True),
    *(
        Hazard("hardware-register", GFX125, Instr(WORK), Instr(last), _IDLE, grade, evidence,
               _wait(*DEPENDENCY_FIELDS), from_start=True)
        for last, grade, evidence in (
            ("gets_status", ERROR, _GUIDE.format("5.7.2")),
            ("s_getreg_b32 reads_base_lo|reads_base_hi", WARNING, _GUIDE_ALONE),
        )
    ),
    Hazard("hardware-register", GFX125, Instr(f"{WORK} !xnack_state"), Instr("xnack_state"),
           Gap(ended_by="s_wait_idle|s_waitcnt"), WARNING, _GUIDE_ALONE, Remedy("s_wait_idle"),
           from_start=True),
    *(
        Hazard("hardware-register", GFX125, Instr(f"{first} sets_mode"), Instr("s_set_vgpr_msb"),
               Gap(Limit(1)), grade, evidence, S_NOPS)
        for first, grade, evidence in (
            ("s_setreg_imm32_b32", ERROR,
             f"the window is dropped (llvm-project#184904); {_GUIDE.format('5.7.2')}"),
            ("s_setreg_b32", WARNING, _GUIDE_ALONE),
        )
    ),
    Hazard("async-barrier", GFX125, Instr(WORK), _ARRIVE, Gap(ended_by="vm_vsrc_0"), WARNING,
           LLVM_ALONE, _wait("vm_vsrc"), from_start=True),
    Hazard("async-barrier", GFX125, _ARRIVE, Instr(WORK), Gap(ended_by="vm_vsrc_0"), WARNING,
           LLVM_ALONE, _wait("vm_vsrc")),
)

ROWS: tuple[Hazard, ...] = (
    *_GFX10,
    *_PERMLANE,
    *_FORWARDING,
    *_mask_rewrites(),
    *_source_rewrites(32),
    *_source_rewrites(64),
    *_direct_loads(GFX11, "wait_vdst", ""),
    *_direct_loads(RDNA4, "wait_va_vdst", "wait_vm_vsrc"),
    *_WMMA,
    *_GFX125,
    Hazard("dealloc-message", GFX11 + RDNA4, Instr("!s_nop"), Instr("deallocates"),
           Gap(Limit(1, "s_nop", "s_nop")), WARNING,
           "LLVM 22 and Mesa put an s_nop there; neither says what goes wrong without it", S_NOPS),
)
# fmt: on
