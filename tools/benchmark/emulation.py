"""Measure the emulator, with its sanitizers, beside NumPy working out the same result."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import asmlint

_GEMM = Path(__file__).parents[2] / "examples" / "gemm_clean.s"
_SCALE = """\
; asmlint: target=gfx942 workgroup-size=256
s_load_dwordx4 s[4:7], s[0:1], 0
v_lshl_add_u32 v1, s2, 8, v0
v_lshlrev_b32 v1, 2, v1
s_waitcnt lgkmcnt(0)
global_load_dword v2, v1, s[4:5]
s_waitcnt vmcnt(0)
v_mul_f32 v3, 0.5, v2
v_cmp_lt_f32 vcc, 0, v2
v_cndmask_b32 v2, v3, v2, vcc
global_store_dword v1, v2, s[6:7]
s_endpgm
"""


def _seconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return statistics.median(once() for _ in range(rounds))


def _row(
    name: str, run: Callable[[], asmlint.RunResult], peer: Callable[[], object], rounds: int
) -> None:
    result = run()
    assert result.completed and not result.findings, result.findings
    ours, theirs = _seconds(run, rounds), _seconds(peer, rounds)
    rate = f"{result.instructions / ours:,.0f} wave instructions a second"
    print(f"{name:<24}{ours:8.2f} s   NumPy{theirs:7.3f} s   {rate}")


def main(rounds: int = 3) -> None:
    """Print a row for a GEMM, and one for a kernel that does little but load and store."""
    generator, size = np.random.default_rng(0), 1024
    a, b = generator.normal(size=(2, size, size)).astype(np.float16)
    args = [a, b, np.zeros((size, size), np.float32), np.int32(size), np.int32(size), np.float32(1)]
    grid = size // 32, size // 32
    _row(
        "run: the example GEMM",
        lambda: asmlint.run(_GEMM, grid, args),
        lambda: a.astype("f4") @ b.astype("f4").T,
        rounds,
    )
    x = generator.normal(size=1 << 22).astype(np.float32)
    arrays = [x, np.zeros_like(x)]
    _row(
        "run: elementwise",
        lambda: asmlint.run(_SCALE, x.size // 256, arrays),
        lambda: np.where(x > 0, x, x / 2),
        rounds,
    )


if __name__ == "__main__":
    main()
