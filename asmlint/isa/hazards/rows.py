"""The form of a wait-state rule. The rows are in `matrix_hazards` and `pipeline_hazards`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Literal, NamedTuple

from asmlint.isa.subtargets import GFX125, RDNA1, RDNA2, RDNA3, RDNA4, RDNA35

# The targets that have rows in `rdna_hazards` too. The others never load that table.
CHAINED = frozenset(RDNA1 + RDNA2 + RDNA3 + RDNA35 + RDNA4 + GFX125)


class Grade(IntEnum):
    """How sure it is that breaking a row does harm."""

    PEDANTIC = 0  # LLVM pads, the manuals do not ask
    WARNING = 1  # one authority asks with good reason, or tuned kernels ignore the manual
    ERROR = 2  # the manual and LLVM agree, or hardware failed


class Mitigation(Enum):
    """A reason why a gap that is too short on paper may be long enough. It makes a warning."""

    MATRIX_TIMING = "the matrix unit's own timing may make up the rest"
    SCALAR_STALL = "a scalar instruction in between stalls on a VALU result, which may be enough"


class Instr(NamedTuple):
    """One of the two instructions of a hazard, and the registers of it that matter."""

    selector: str
    operands: str = ""  # "reads", "writes", operand names, or nothing if no register matters
    among: int = -1


@dataclass(frozen=True, eq=False)
class Hazard:
    """Wait states needed between two instructions that share a register.

    If `second` names no operands, nothing need be shared.
    """

    code: str
    targets: tuple[str, ...]
    first: Instr
    second: Instr
    waits: int | Mapping[int, int]  # a mapping goes by the passes of the first instruction
    grade: Grade
    evidence: str
    overlap: Literal["any", "exact", "partial"] = "any"
    same_opcode: bool | None = None
    via: str = ""  # selector of an instruction that must lie between the two
    mitigation: Mitigation | None = None

    def needs(self, passes: int) -> int:
        """Return the wait states due after a first instruction of so many passes."""
        return self.waits if isinstance(self.waits, int) else self.waits.get(passes, 0)


class GranuleBug(NamedTuple):
    """Instructions that go wrong when src0 is the last VGPR of the last allocated granule."""

    targets: tuple[str, ...]
    selector: str
    granule: int
    evidence: str


# Evidence that many rows share. docs/hardware.md says how each source was read.
AGREED = "LLVM 22 and the MI300 or CDNA4 ISA guide agree"
LLVM_ONLY = "LLVM 22 pads it; the ISA guides have no such row"
MANUAL_ONLY = "the MI300 ISA guide asks for it; LLVM 22 does not pad it"
