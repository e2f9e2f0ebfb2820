"""Run the bundled asmlint. Under `python -I -S` it sees only libs/ and the standard library."""

import runpy
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class NumpyFinder:
    """Running a kernel needs NumPy, which no bundle can have. It is taken from the interpreter."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name != "numpy":
            return None
        site.main()
        return PathFinder.find_spec(name, [*sys.path, site.getusersitepackages()])


sys.path.insert(0, str(Path(__file__).resolve().parent / "libs"))
sys.meta_path.append(NumpyFinder)
runpy.run_module("asmlint", run_name="__main__")
