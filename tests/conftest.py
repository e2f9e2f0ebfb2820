import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm():
    """Skip a test that needs LLVM 22 where it is missing. In CI that is a failure."""
    if missing := [tool for tool in ("llvm-mc-22", "llc-22", "clang-22") if not shutil.which(tool)]:
        _lacking(f"needs LLVM 22: {missing[0]} is not on PATH")


@pytest.fixture(scope="session")
def llvm_libraries(llvm):
    """The same for LLVM's static libraries, from which the oracle reads operand tables."""
    prefix = Path(shutil.which("llc-22")).resolve().parents[1]
    if not (prefix / "lib" / "libLLVMAMDGPUDesc.a").exists():
        _lacking("needs the llvm-22-dev package")


def _lacking(reason):
    (pytest.fail if os.environ.get("ASMLINT_NO_SKIPS") else pytest.skip)(reason)
