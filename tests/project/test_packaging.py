"""The package as users install it. An editable install hides files that were left out."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HAZARD = "v_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v0, s4\n"
LITTER = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "node_modules")
# A git hook sets variables that would point git at the real repository.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith("GIT_") and name != "PYTHONPATH"
}


def run(*command, cwd, status=0):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def copy_of_the_checkout(folder):
    return Path(shutil.copytree(ROOT, folder / "source", ignore=LITTER))


def install(requirement, folder):
    """Install into a new environment, with only the declared dependencies. Return its scripts."""
    run(sys.executable, "-m", "venv", "environment", cwd=folder)
    scripts = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", "--no-compile", requirement, cwd=folder)
    return scripts


def assert_works(scripts, folder):
    shutil.copy(ROOT / "examples" / "gemm.s", folder)
    (folder / "k.s").write_text("; asmlint: target=gfx942\n" + HAZARD)
    printed = run(
        scripts / "asmlint", "--output-format=json", "k.s", "gemm.s", cwd=folder, status=1
    )
    codes = [finding["code"] for finding in json.loads(printed)]
    assert codes[0] == "hazard/lane-access"
    assert {code.partition("/")[0] for code in codes[1:]} == {"hazard", "waitcnt", "barrier", "lds"}
    where = run(
        scripts / "python", "-c", "import asmlint.server as s; print(s.__file__)", cwd=folder
    )
    assert Path(where.strip()).resolve().is_relative_to(scripts.parent.resolve())


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """With no flags, `build` makes an sdist and then a wheel from that."""
    source = copy_of_the_checkout(tmp_path_factory.mktemp("wheel"))
    run(sys.executable, "-m", "build", cwd=source)
    [built] = (source / "dist").glob("*.whl")
    return built


def test_the_wheel_has_every_file_of_the_package_and_no_other(wheel, tmp_path):
    source = copy_of_the_checkout(tmp_path)
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in (("asmlint", "asmlint"), ("grammar", "asmlint/grammar"))
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith("/LICENSE") for name in names)


def test_the_wheel_runs_outside_the_checkout(wheel, tmp_path):
    assert_works(install(wheel, tmp_path), tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git, which is not on PATH")
def test_an_install_from_git_runs_outside_the_checkout(tmp_path):
    source = copy_of_the_checkout(tmp_path)
    shutil.copy(ROOT / ".gitignore", source)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy", cwd=source)
    assert_works(install(f"git+{source.as_uri()}", tmp_path), tmp_path)
