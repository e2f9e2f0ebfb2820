"""The layering that docs/internals/architecture.md describes, read from its own table."""

import ast
import re
from pathlib import Path

import asmlint

PACKAGE = Path(asmlint.__file__).parent
TABLE = (
    (Path(__file__).parents[2] / "docs/internals/architecture.md").read_text().partition("\n## ")[0]
)
LAYERS = re.findall(r"^\| `(?:asmlint/)?(\w+)", TABLE, re.MULTILINE)
# The command line starts the server, and `python -m asmlint` the command line.
LAYERS.append("__main__")


def layer_of(module):
    name = [*module.split("."), ""][1]
    return name if name in LAYERS else "__init__"


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_package_has_a_row():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= set(LAYERS)


def test_a_package_imports_only_those_above_it():
    wrong = [
        (path.name, module)
        for path in PACKAGE.rglob("*.py")
        for own in [LAYERS.index(Path(path.relative_to(PACKAGE).parts[0]).stem)]
        for module in imported_by(path)
        if module.partition(".")[0] == "asmlint" and LAYERS.index(layer_of(module)) > own
    ]
    assert wrong == []


def test_no_module_imports_the_private_names_of_another():
    private = [
        (path.name, module)
        for path in PACKAGE.rglob("*.py")
        for module in imported_by(path)
        if re.fullmatch(r"asmlint\..*\._[^_]\w*", module)
    ]
    assert private == []
