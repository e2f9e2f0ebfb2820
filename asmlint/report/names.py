"""What kernels, functions and blocks are called in a report."""

from __future__ import annotations

from asmlint.lint.kernel_names import without_parameters
from asmlint.program.graph import Block
from asmlint.program.kernels import Program, entry_names


class Names:
    """The labels of one file, with C++ names demangled."""

    def __init__(self, program: Program) -> None:
        code = program.code
        self._entries = entry_names(code)
        self._targets = program.jumps.targets
        # The last label before an instruction counts, unless it is only for debug information.
        ordered = sorted(code.labels, key=lambda name: not name.startswith((".Ltmp", ".Lfunc_")))
        self._labels = {code.labels[name]: name for name in ordered}
        self._demangled = code.unit.assumptions.host.demangle(list(code.labels))

    def demangled(self, name: str) -> str:
        """Return a symbol's whole name in C++."""
        return self._demangled.get(name, name)

    def label(self, index: int) -> str:
        """Return the label of an instruction, if it has one."""
        return self._short(self._labels.get(index, ""))

    def function(self, block: Block) -> str:
        """Return the function that was called to reach a block, if any."""
        if not block.calls:
            return ""
        entries = self._targets[block.calls[-1]]
        entry = max((one for one in entries if one <= block.start), default=min(entries))
        return self._short(self._entries.get(entry, ""))

    def _short(self, name: str) -> str:
        whole = self.demangled(name)
        return name if whole == name else without_parameters(whole)
