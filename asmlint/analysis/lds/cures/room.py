"""What a kernel must do, and what it loses, to have more LDS."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.analysis.lds.cures.places import line_of
from asmlint.analysis.occupancy import LDS_FIELD, declared_lds, lds_seen, waves_with_lds
from asmlint.program.kernels import Kernel


class Room(NamedTuple):
    """The LDS that a kernel has now."""

    kernel: Kernel
    declared: int | None
    present: int  # what it declares or is seen to touch, whichever is more

    @classmethod
    def of(cls, kernel: Kernel, lds: LdsBehaviour) -> Room:
        """Return a kernel's."""
        declared = declared_lds(kernel)
        return cls(kernel, declared, max(declared or 0, lds_seen(lds)))

    def new_declared(self, needed: int) -> int | None:
        """Return the size to declare, unless that stays or the launch gives the LDS."""
        return needed if self.declared == self.present < needed else None

    def waves(self, needed: int) -> tuple[int, int]:
        """Return the waves on a SIMD before and after."""
        after = max(needed, self.present)
        return waves_with_lds(self.kernel, self.present), waves_with_lds(self.kernel, after)

    def sentences(self, needed: int) -> Iterator[str]:
        """Say how to allocate so many bytes, and what that costs."""
        if needed <= self.present:
            return
        if self.new_declared(needed):
            yield f"Raise {' and '.join(self._places())} from {self.declared} to {needed}."
        elif self.declared:
            more = needed - self.declared
            yield f"The launch must add {more} bytes of LDS to the {self.declared} declared."
        elif self.declared is None:
            yield f"The kernel must be given {needed} bytes of LDS."
        else:
            yield f"The launch must give it {needed} bytes of dynamic LDS."
        before, after = self.waves(needed)
        if after < before:
            yield f"That lowers the waves on a SIMD from {before} to {after}."

    def _places(self) -> Iterator[str]:
        code, name = self.kernel.code, self.kernel.name
        if origin := code.unit.descriptor_lines.get((name, LDS_FIELD)):
            yield f"`.amdhsa_{LDS_FIELD}` ({line_of(code, origin)})"
        elif LDS_FIELD in self.kernel.descriptor:
            yield "the descriptor's size of LDS"
        if (metadata := code.unit.metadata.get(name)) and LDS_FIELD in metadata.numbers:
            yield f"the metadata's `.{LDS_FIELD}`"
