"""Each kernel's occupancy, for a status bar."""

from __future__ import annotations

from typing import NamedTuple

from asmlint.analysis.occupancy import occupancy_of
from asmlint.ide.inspection.kernel_lines import KernelLines, kernel_lines
from asmlint.ide.view import View
from asmlint.report.resources import what_limits


class KernelOccupancy(NamedTuple):
    """The waves on a SIMD that a launch gets."""

    place: KernelLines
    waves: int
    most: int
    explanation: str


def occupancies(view: View) -> list[KernelOccupancy]:
    """Return those of the document's kernels, in order."""
    found = []
    for place in view.kept(kernel_lines):
        assert view.context
        figures = occupancy_of(place.kernel, view.context.lds(place.kernel)).resident
        words = what_limits(figures)
        if not place.kernel.workgroup_size:
            words += " The workgroup size is unknown, so that is the best case."
        found.append(
            KernelOccupancy(place, figures.waves_per_simd, figures.most_waves_per_simd, words)
        )
    return found
