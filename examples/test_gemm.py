"""Check the example GEMM against NumPy, with no GPU. Run `pytest examples`."""

from pathlib import Path

import numpy as np
import pytest

import asmlint

KERNEL = Path(__file__).with_name("gemm_clean.s")
TILE = 32


def gemm(a, b, c, alpha):
    (m, k), n = a.shape, len(b)
    args = [a, b, c, np.int32(n), np.int32(k), np.float32(alpha)]
    return asmlint.run(KERNEL, grid=(-(-n // TILE), -(-m // TILE)), args=args)


@pytest.mark.parametrize(("m", "n", "k"), [(32, 32, 16), (64, 96, 80)])
def test_it_gives_numpys_answer(m, n, k):
    generator = np.random.default_rng(0)
    a, b = (generator.normal(size=(rows, k)).astype(np.float16) for rows in (m, n))
    c = np.full((m, n), np.nan, np.float32)
    result = gemm(a, b, c, alpha=0.5)
    assert result.completed
    assert result.findings == []
    np.testing.assert_allclose(c, 0.5 * a.astype(float) @ b.astype(float).T, atol=1e-4)


def test_it_needs_whole_tiles():
    a, b, c = np.ones((40, 16), np.float16), np.ones((32, 16), np.float16), np.ones((40, 32), "f4")
    assert {finding.code for finding in gemm(a, b, c, alpha=1).findings} == {"run/out-of-bounds"}
