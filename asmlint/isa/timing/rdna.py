"""The timing of RDNA, on which a wave of 32 can issue in every cycle."""

from dataclasses import replace

from asmlint.isa.timing.rows import (
    CALCULATOR,
    LLVM,
    NOTHING_FOUND,
    TINYGRAD,
    TRACES,
    Basis,
    Delay,
    LdsTiming,
    Link,
    MemoryTiming,
    Port,
    Rate,
    Timing,
    Unit,
)

_M, _D, _I, _U = Basis.MEASURED, Basis.DOCUMENTED, Basis.INFERRED, Basis.UNKNOWN


def _matrix(selector: str, cycles: int) -> Rate:
    return Rate("matrix", selector, 1, {Unit.MATRIX: cycles, Unit.VALU: cycles}, _D, CALCULATOR)


def _valu(selector: str, cycles: int, basis: Basis, evidence: str) -> Rate:
    return Rate("VALU", selector, cycles, {Unit.VALU: cycles}, basis, evidence)


_OTHERS = (
    _valu("valu on_f64", 32, _I, f"from the latency of 38 in {LLVM}"),
    Rate("transcendental", "trans", 1, {Unit.TRANSCENDENTAL: 4, Unit.VALU: 1}, _M, TRACES),
    _valu("multiplies_words", 4, _M, f"{TINYGRAD}, on gfx1200"),
    _valu("wide_shift", 2, _M, f"{TINYGRAD}, on gfx1200"),
    _valu("dpp", 2, _D, "the RDNA3 guide"),
    _valu("permlane", 1, _U, NOTHING_FOUND),
    _valu("valu", 1, _M, TRACES),
    Rate("LDS", "ds !gds|gws", 1, {Unit.LDS: 1}, _M, TRACES),
    Rate("memory", "mimg, vmem atomic|cache_control", 1, {Unit.MEMORY: 1}, _U, NOTHING_FOUND),
    Rate("memory", "vmem", 1, {Unit.MEMORY: 1}, _M, TRACES),
    # What they wait for is among the delays.
    Rate("wait", "delays_alu|dependency_wait", 0, {}, _M, TRACES),
    Rate("wait", "any_wait|nop|whole_barrier|barrier_wait", 1, {}, _M, TRACES),
    Rate("scalar", "sleeps|message|gds|gws|exp|ldsdir", 1, {}, _U, NOTHING_FOUND),
    Rate("scalar", "salu on_floats", 3, {Unit.SCALAR: 1}, _M, f"{TRACES}, on gfx1200"),
    Rate("scalar", "salu|smem", 1, {Unit.SCALAR: 1}, _M, TRACES),
)
_SALU = "salu !any_wait|nop|delays_alu|starts_clause|timing_hint|signal"
_DELAYS = (
    Delay("valu !trans|wmma|swmmac", "valu", 4, Link.RESULT, _M, TRACES),
    Delay("valu", "va_vdst_0", 4, Link.NOTHING, _I, "as for a VALU that reads the result"),
    Delay("trans", "valu", 6, Link.RESULT, _M, f"{TRACES}, on gfx1200"),
    Delay("valu", "vmem|ds", 16, Link.RESULT, _M, TRACES),
    Delay("valu", f"{_SALU}, smem|vmem|ds|va_sdst_0|va_vcc_0", 16, Link.SCALAR_RESULT, _M, TRACES),
    Delay("salu", "conditional|valu", 8, Link.RESULT, _M, TRACES),
    Delay("salu", "sa_sdst_0|reads_a_lane", 8, Link.SCALAR_RESULT, _M, f"{TRACES}, on gfx1200"),
    Delay("salu", "salu", 1, Link.RESULT, _D, LLVM),
)
_PORTS = {1: Port(32, 32), 2: Port(16, 32), 3: Port(8, 32), 4: Port(8, 32)}
_MEMORY = MemoryTiming(
    contiguous={1: 1, 2: 2, 3: 4, 4: 4},
    line_bytes=128,
    line_cycles=1,
    latency=551,
    scalar_latency=20,
    basis=_I,
    evidence="the unit is taken to move one cache line in a cycle; the latencies are gfx1100's, "
    f"from ChipBenchmarker and {TRACES}",
    simds=2,
)

GFX1100 = Timing(
    rates=(_matrix("wmma takes_iu4", 16), _matrix("wmma", 32), *_OTHERS),
    delays=_DELAYS,
    lds=LdsTiming(
        _PORTS,
        _PORTS,
        "LDS times follow rocRoller's model of CDNA, with RDNA's 32 banks and its measured "
        "latency. Nobody has compared the rest with hardware.",
        dword_cycles=1,
        round_trip=30,
        feeders_per_banks=1,
    ),
    memory=_MEMORY,
    barrier=20,
    taken_branch=8,
    evidence=f"{TRACES}; {TINYGRAD}",
    issue_cycles=1,
    lanes=32,
)

GFX1200 = replace(
    GFX1100,
    rates=(_matrix("wmma|swmmac takes_f16", 16), _matrix("wmma|swmmac", 8), *_OTHERS),
    memory=replace(_MEMORY, scalar_latency=22),
    barrier=9,
)
