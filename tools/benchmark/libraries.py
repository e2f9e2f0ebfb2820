"""The peer for a built file: llvm-objdump on the same code objects."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from asmlint.binaries import containers
from asmlint.binaries.code_objects import target_of
from asmlint.binaries.regions import Region

from .runs import Cost, run


def unpack(path: Path, target: str, folder: Path) -> list[Path]:
    """Write a file's code objects for one target into a folder."""
    objects: list[Path] = []
    with open(path, "rb") as stream:
        for found in containers.contents(Region.of(stream), None):
            if isinstance(found, containers.Image) and target_of(found.region).name == target:
                objects.append(folder / f"{len(objects)}.co")
                objects[-1].write_bytes(found.region.open().read())
    return objects


def disassemble(objects: Sequence[Path]) -> Cost:
    """Disassemble them in one run."""
    return run(["llvm-objdump-22", "-d", *map(str, objects)], (0,))
