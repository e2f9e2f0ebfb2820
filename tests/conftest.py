import os
import shutil
from pathlib import Path

import pytest
import pytest_asyncio
from hypothesis import HealthCheck, settings
from lsp import connect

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


@pytest_asyncio.fixture(
    scope="module", loop_scope="module", params=["visual-studio-code", "neovim"]
)
async def session(request):
    async with connect(request.param) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(session):
    yield session
    for uri, version in list(session.versions.items()):
        if version:
            session.close(uri)
    session.configure({"asmlint": {}})
    session.client.messages.clear()
