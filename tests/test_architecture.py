"""The layering that docs/architecture.md describes."""

import re
from pathlib import Path

import asmlint

LAYERS = [
    "isa",
    "syntax",
    "program",
    "analysis",
    "rules",
    "schedule",
    "output",
    "assist",
    "host",
    "cli",
    "server",
]


def test_a_package_imports_only_those_above_it():
    wrong = [
        (path.name, imported)
        for position, layer in enumerate(LAYERS[:-2])
        for path in (Path(asmlint.__file__).parent / layer).rglob("*.py")
        for imported in re.findall(r"(?:from|import) asmlint\.?(\w*)", path.read_text())
        if imported not in LAYERS[: position + 1]
    ]
    assert wrong == []
