"""The timing of CDNA, on which a wave issues every fourth cycle."""

from dataclasses import replace

from asmlint.isa.timing.rows import (
    CALCULATOR,
    CO_ISSUE,
    GLUON,
    LLVM,
    NOTHING_FOUND,
    TRACES,
    WHOLE,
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


def _matrix(selector: str, closed: int, basis: Basis, evidence: str) -> Rate:
    """Return a row for MFMAs beside which no VALU can issue for so many cycles."""
    return Rate("matrix", selector, 4, {Unit.MATRIX: WHOLE, Unit.VALU: closed}, basis, evidence)


def _valu(name: str, selector: str, cycles: int, basis: Basis, evidence: str) -> Rate:
    return Rate(name, selector, cycles, {Unit.VALU: cycles}, basis, evidence)


def _packed(basis: Basis, evidence: str) -> Rate:
    return Rate("packed f32", "packed_f32", 4, {Unit.VALU: 4, Unit.MATRIX: 0}, basis, evidence)


_EVERYWHERE = (
    _valu("transcendental", "trans on_f64", 16, _U, NOTHING_FOUND),
    _valu("VALU", "permlane", 4, _U, NOTHING_FOUND),
)
_OTHERS = (
    _valu("VALU", "valu", 4, _M, f"{CO_ISSUE}; multiplies, shifts and conversions in {TRACES}"),
    Rate("LDS", "ds !gds|gws", 4, {Unit.LDS: 4}, _M, TRACES),
    Rate("memory", "mimg, vmem atomic|cache_control", 4, {Unit.MEMORY: 4}, _U, NOTHING_FOUND),
    Rate("memory", "vmem", 4, {Unit.MEMORY: 4}, _M, "tingqli/pyhip, vmem-fifo.md"),
    Rate("wait", "any_wait|nop|whole_barrier", 4, {}, _M, TRACES),
    Rate("scalar", "sleeps|message|gds|gws|exp", 4, {}, _U, NOTHING_FOUND),
    Rate("scalar", "salu|smem", 4, {Unit.SCALAR: 4}, _M, TRACES),
)
_TRANSCENDENTAL = _valu("transcendental", "trans", 16, _M, f"{CO_ISSUE}; {LLVM}")

_SALU = "salu !any_wait|nop|whole_barrier|timing_hint"
_PLAIN_VALU = "valu !mfma"
# Measured on gfx942. Those that involve a SALU were seen on gfx950 too.
_DELAYS = (
    Delay(_PLAIN_VALU, _SALU, 16, Link.SCALAR_RESULT, _M, TRACES),
    Delay(_PLAIN_VALU, "conditional", 20, Link.RESULT, _M, TRACES),
    Delay(_PLAIN_VALU, "ds", 8, Link.NOTHING, _M, TRACES),
    Delay(_PLAIN_VALU, "vmem", 8, Link.RESULT, _M, TRACES),
    Delay(f"{_SALU} !branch", "vmem|conditional", 4, Link.NOTHING, _M, TRACES),
)

_PORTS = {1: Port(16, 32), 2: Port(8, 32), 3: Port(4, 32), 4: Port(4, 32)}
_LDS = LdsTiming(
    _PORTS,
    _PORTS,
    "LDS times follow rocRoller's model. Its authors compared it with hardware on gfx950 only, "
    "not on this target.",
)
_MEMORY = MemoryTiming(
    contiguous={1: 4, 2: 16, 3: 16, 4: 16},
    line_bytes=128,
    line_cycles=2,  # 64 bytes a cycle, which fits the four pieces of mi300_gemmv2's loads too
    latency=622,
    scalar_latency=40,
    bytes_in_flight=44 * 1024,
    basis=_D,
    evidence=f"{GLUON} for the unit; the latencies are gfx942's, from carlushuang/gcnasm (ubench) "
    f"and {TRACES}",
)

GFX942 = Timing(
    rates=(
        _matrix("dgemm|sgemm", WHOLE, _D, CALCULATOR),
        _matrix("smfmac", 8, _D, CALCULATOR),
        _matrix("mfma", 4, _M, f"{CO_ISSUE}; {CALCULATOR}"),
        *_EVERYWHERE,
        _TRANSCENDENTAL,
        _packed(_M, CO_ISSUE),
        *_OTHERS,
    ),
    delays=(*_DELAYS, Delay("mfma", "packed_f32", 8, Link.NOTHING, _M, CO_ISSUE)),
    lds=_LDS,
    memory=_MEMORY,
    barrier=4,
    taken_branch=16,
    straddling_fetch=20,
    barrier_skew=32,
    evidence=f"{TRACES}; the skew is the mean of the barriers in mi300_perf and mi300_gemmv2; "
    f"the fetch is in {CO_ISSUE} too",
)

GFX950 = replace(
    GFX942,
    rates=(
        _matrix("dgemm|sgemm", WHOLE, _I, "as on gfx942"),
        _matrix("mfma", 8, _D, f"{GLUON}, for 32x32x16"),
        *_EVERYWHERE,
        _valu("transcendental", "trans", 8, _D, GLUON),
        _packed(_D, GLUON),
        *_OTHERS,
    ),
    delays=(*_DELAYS, Delay("mfma", "packed_f32", 12, Link.NOTHING, _D, GLUON)),
    lds=replace(
        _LDS,
        reads=_PORTS | {2: Port(16, 64), 4: Port(8, 64)},
        misaligned_reads=(16,),  # in GLUON's lds_throughput_validation
        evidence="LDS times follow rocRoller's model. Its authors compared it with hardware on "
        "gfx950 only, for evenly strided reads or writes.",
    ),
)

# No trace of the older two was found, so what their guides do not give is taken from gfx942.
GFX90A = replace(
    GFX942,
    rates=(
        _matrix("dgemm", WHOLE, _D, CALCULATOR),
        _matrix("mfma", 4, _D, CALCULATOR),
        *_EVERYWHERE,
        _TRANSCENDENTAL,
        _packed(_I, "as on gfx942"),
        *_OTHERS,
    ),
    memory=replace(
        _MEMORY,
        line_bytes=64,
        line_cycles=1,
        latency=669,
        basis=_I,
        evidence="the unit is taken to be gfx942's; the latency is from ChipBenchmarker",
    ),
    evidence="as on gfx942",
)

GFX908 = replace(
    GFX90A,
    rates=(
        _matrix("mfma", 8, _D, CALCULATOR),
        *_EVERYWHERE,
        _TRANSCENDENTAL,
        _valu("VALU", "valu on_f64", 8, _I, "the chip has half its f32 rate for f64"),
        *_OTHERS,
    ),
)
