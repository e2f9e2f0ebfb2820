"""Put the language server and what it imports in dist/server, as pure Python."""

import shutil
import subprocess
import sys
from pathlib import Path

EXTENSION = Path(__file__).resolve().parents[1]
ROOT = EXTENSION.parent
BUNDLE = EXTENSION / "dist" / "server"
LIBS = BUNDLE / "libs"


def install_dependencies() -> None:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    wheels = ["--no-deps", "--no-compile", "--only-binary=:all:", "--python-version=3.10"]
    requirements = EXTENSION / "server" / "requirements.txt"
    subprocess.run([*pip, "install", *wheels, "--target", LIBS, "-r", requirements], check=True)
    for unused in ("bin", "_yaml"):
        shutil.rmtree(LIBS / unused, ignore_errors=True)
    # PyYAML and MarkupSafe fall back on Python without their compiled modules.
    for compiled in [*LIBS.rglob("*.so"), *LIBS.rglob("*.pyd")]:
        if compiled.parent.name not in ("yaml", "markupsafe"):
            sys.exit(f"{compiled} is compiled, so the extension would run on one platform only")
        compiled.unlink()


def main() -> None:
    shutil.rmtree(BUNDLE, ignore_errors=True)
    install_dependencies()
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "asmlint", LIBS / "asmlint", ignore=caches)
    shutil.copytree(ROOT / "grammar", LIBS / "asmlint" / "grammar", ignore=caches)
    shutil.copy(EXTENSION / "server" / "launch.py", BUNDLE)


if __name__ == "__main__":
    main()
