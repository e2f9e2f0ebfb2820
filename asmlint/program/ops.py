"""What an instruction does, apart from where it stands."""

from __future__ import annotations

from dataclasses import dataclass, field

from asmlint.isa.counters import Counter, WaitEvent
from asmlint.isa.instructions import Form
from asmlint.isa.registers import VECTOR
from asmlint.program.decoding.matching import MismatchError
from asmlint.syntax.statements import Statement
from asmlint.syntax.values import Register, Value

_KEEPING = frozenset(("keeps_dst", "keeps_half", "keeps_part"))


@dataclass(frozen=True, eq=False)
class InstructionDesc:
    """What the instructions of one opcode and set of tags have in common, like LLVM's MCInstrDesc.

    Analyses look their table rows up once for each of these.
    """

    opcode: str  # by its gfx9 name, if it has one; the tags have both
    tags: frozenset[str]
    passes: int = 0
    may_write: int = 0  # the whole of each register file that it writes to
    wait_events: tuple[WaitEvent, ...] = ()  # that it joins
    expert_events: tuple[WaitEvent, ...] = ()  # the same in expert scheduling mode
    drains: tuple[WaitEvent, ...] = ()  # that it waits for by itself


@dataclass(slots=True, eq=False)
class Op:
    """One decoded instruction text. Equal lines share one object."""

    statement: Statement
    desc: InstructionDesc
    size: int
    form: Form | None = None  # None for data, and for a line that could not be decoded
    operands: dict[str, Value] = field(default_factory=dict)
    modifiers: dict[str, Value] = field(default_factory=dict)
    reads: int = 0  # implicit registers included
    writes: int = 0
    wait_states: int = 1  # the wait states that it is worth
    waits: dict[Counter, int] | None = None  # of a wait on counters
    dependencies: dict[str, int] | None = None  # of an s_waitcnt_depctr or s_wait_alu, by field
    low_half: int = 0  # the registers of which it touches only the lower 16 bits
    high_half: int = 0
    pair: tuple[Op, ...] = ()  # the two halves of a `v_dual` instruction
    problem: MismatchError | None = None

    def registers(self, roles: str) -> int:
        """Return the registers in some operands, or all that it "reads" or "writes"."""
        if roles == "reads":
            return self.reads
        if roles == "writes":
            return self.writes
        mask = 0
        for role in roles.split():
            if type(operand := self.operands.get(role)) is Register:
                mask |= operand.mask
            elif role in ("reads", "writes"):
                mask |= self.registers(role)
            elif role in ("sources", "results"):
                mask |= self.registers(" ".join(self.operand_names(role)))
        return mask

    def operand_names(self, role: str) -> list[str]:
        """Return the names of its "sources" or "results". Any other role is a name itself."""
        if role not in ("sources", "results"):
            return [role]
        slots = self.form.slots if self.form else ()
        return [slot.name for slot in slots if (slot.reads if role == "sources" else slot.writes)]

    @property
    def replaces(self) -> int:
        """The registers that it writes whole, leaving nothing of the old value."""
        return self.writes if self.desc.tags.isdisjoint(_KEEPING) else self.writes & ~VECTOR

    def number(self, modifier: str) -> int | None:
        """Return the value of a numeric modifier: 0 if it is left out, None if it is unknown."""
        value = self.modifiers.get(modifier, 0)
        return value if isinstance(value, int) else None


def address_of(op: Op) -> tuple[int, int | None]:
    """Return how an access to global memory spells its address: its registers, and its offset."""
    return op.registers("saddr vaddr srsrc soffset"), op.number("offset")
