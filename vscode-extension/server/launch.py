"""Run the bundled asmlint. Under `python -I -S` it sees only libs/ and the standard library."""

import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "libs"))
runpy.run_module("asmlint", run_name="__main__")
