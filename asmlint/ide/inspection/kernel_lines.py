"""Which lines of a document belong to each kernel."""

from __future__ import annotations

from typing import NamedTuple

from asmlint.ide.view import View
from asmlint.program.kernels import Kernel
from asmlint.syntax.source import Origin


class KernelLines(NamedTuple):
    """A kernel, from its label to its last instruction."""

    kernel: Kernel
    first: int
    last: int


def kernel_lines(view: View) -> list[KernelLines]:
    """Return the kernels that have code in the document, in order. Functions are left out."""
    if not (view.context and view.unit):
        return []
    unit, origins, every = view.unit, view.context.code.origins, view.context.program.kernels

    def outermost(origin: Origin) -> list[int]:
        return [step.line for step in origin.chain() if step.source is unit.focus][-1:]

    declared = [kernel for kernel in every if kernel.name in unit.kernel_names]
    found = []
    for kernel in declared or [kernel for kernel in every if kernel.launched] or every[:1]:
        if lines := [line for index in kernel.indices for line in outermost(origins[index])]:
            label = unit.labels.get(kernel.name)
            first = outermost(label.origin) if label else []
            found.append(KernelLines(kernel, (first or lines)[0], max(lines)))
    return sorted(found, key=lambda one: one.first)
