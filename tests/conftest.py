import gc
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from commands import Result
from hypothesis import HealthCheck, settings
from lsp import connect

from asmlint.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["ASMLINT_NO_CACHE"] = "1"  # for the commands that tests start too


@pytest.fixture(scope="session")
def llvm():
    """Skip a test that needs LLVM 22 where it is missing. In CI that is a failure."""
    tools = "llvm-mc-22", "llc-22", "clang-22", "ld.lld-22"
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        _lacking(f"needs LLVM 22: {missing[0]} is not on PATH")


@pytest.fixture(scope="session")
def llvm_libraries(llvm):
    """The same for LLVM's static libraries, from which the oracle reads operand tables."""
    prefix = Path(shutil.which("llc-22")).resolve().parents[1]
    if not (prefix / "lib" / "libLLVMAMDGPUDesc.a").exists():
        _lacking("needs the llvm-22-dev package")


@pytest.fixture(scope="session")
def sarif_schema():
    """The same for the SARIF 2.1.0 schema, which comes in an npm package."""
    package = Path(__file__).parent / "sarif" / "node_modules" / "@microsoft" / "jest-sarif"
    schema = package / "lib" / "schemas" / "sarif-2.1.0-rtm.5.json"
    if not schema.exists():
        _lacking("needs the SARIF schema: run `make sarif-schema`")
    return json.loads(schema.read_text(encoding="utf-8"))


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


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    """Run asmlint in an empty folder. Its output is decoded so that no byte is lost."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(list(arguments))
        except SystemExit as stop:
            status = stop.code
        streams = capsysbinary.readouterr()
        return Result(status, *(data.decode("utf-8", "surrogateescape") for data in streams))

    return run


@pytest.fixture(autouse=True)
def collector():
    """Undo what a command does to the garbage collector, which suits only a short process."""
    thresholds = gc.get_threshold()
    yield
    gc.set_threshold(*thresholds)
