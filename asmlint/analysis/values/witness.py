"""A *witness*: the inputs of a launch in which something happens, and the branches on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from asmlint.analysis.values.domain.terms import TermKind
from asmlint.analysis.values.execution.inputs import Outcome
from asmlint.analysis.values.execution.launching import workgroup_id_registers
from asmlint.analysis.values.execution.slicing import forks
from asmlint.analysis.values.solver.models import Model
from asmlint.isa.abi import launch
from asmlint.isa.registers import EXEC_LO, SCRATCH_INDEX, VGPR0, spell
from asmlint.program.arguments import argument_name
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel
from asmlint.syntax.values import Name

BUFFER_BYTES = 1 << 24  # a model's pointers are this far apart


class Given(NamedTuple):
    """One input, with its value."""

    kind: str  # "argument", "workgroup", "register", "memory", "symbol" or "result"
    name: str
    value: int
    offset: int | None = None  # in the arguments; or for memory, in the buffer
    buffer: int | None = None  # for memory: the offset of the argument that points to it
    at: int | None = None  # the instruction that loads it, or whose result it is
    register: str = ""  # that holds it then

    def loaded(self, into: Outcome | None) -> Given:
        """Return this input with the place where it is loaded."""
        return self._replace(at=into.at, register=spell(1 << into.number)) if into else self


class Branch(NamedTuple):
    """A conditional branch that a wave ran, and how often it went one way."""

    at: int
    taken: bool
    times: int


@dataclass(frozen=True)
class Witness:
    """Any input that is not listed was not read, or is memory or a VGPR that holds 0."""

    inputs: tuple[Given, ...]
    wave: int
    branches: tuple[Branch, ...]  # in the order in which each was last run
    workgroup_size: int | None = None  # if the kernel does not state it


def branches_on(
    kernel: Kernel, blocks: Iterable[Block], either_way: Container[Block]
) -> tuple[Branch, ...]:
    """Sum up the choices that a wave made in going through some blocks, but for some idle ones."""
    times: Counter[tuple[int, bool]] = Counter()
    for block, after in pairwise(blocks):
        if forks(kernel.code.ops[block.stop - 1], block) and block not in either_way:
            way = block.stop - 1, after in block.jumps
            times[way] = times.pop(way, 0) + 1
    return tuple(Branch(*way, count) for way, count in times.items())


class InputNames:
    """Names the inputs of one kernel as its author would."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._ids = kernel, workgroup_id_registers(kernel)
        self._pointer = launch.user_sgpr(kernel.descriptor, launch.ARGUMENT_POINTER)

    def _argument(self, offset: int, value: int) -> Given:
        return Given("argument", argument_name(self._kernel, offset), value, offset)

    def register(self, name: Hashable, value: int) -> Given:
        """Name a register at launch, or a symbol."""
        if not isinstance(name, int):
            text = name[0] if isinstance(name, tuple) else name
            return Given("symbol", text.text if isinstance(text, Name) else "a symbol", value)
        if name in self._ids:
            return Given("workgroup", f"workgroup id {self._ids[name]}", value)
        if (offset := launch.preloaded_offset(self._kernel.descriptor, name)) is not None:
            return self._argument(offset, value)._replace(register=spell(1 << name))
        return Given("register", spell(1 << name), value, register=spell(1 << name))

    def memory(self, pointer: Given | None, offset: int, value: int) -> Given:
        """Name some bytes from a pointer on."""
        if pointer is None:
            return Given("memory", f"the memory at {offset:#x}", value, offset)
        if self._pointer is not None and pointer.name == spell(1 << self._pointer):
            return self._argument(offset, value)
        base = pointer.offset if pointer.kind == "argument" else None
        return Given("memory", f"the dword at {pointer.name} + {offset}", value, offset, base)

    def of_replay(self, model: Model, pointers: Sequence[int], count: int) -> Iterator[Given]:
        """Yield the first inputs that a replay read. Any pointers will do, so they are left out."""
        buffers: dict[int, Given] = {}
        places = ((kind, name) for (kind, name), value in model.read.items() if value in pointers)
        upper_words = {
            (k, n + (1 if k is TermKind.INPUT else 4)) for k, n in places if isinstance(n, int)
        }
        read = list(model.read.items())[:count]
        # What an instruction writes has negative numbers. The others are steps on the way.
        written = {
            name.at for (_, name), _ in read if isinstance(name, Outcome) and name.number < 0
        }
        for (kind, name), value in read:
            if isinstance(name, Outcome) and name.at in written and name.number >= 0:
                continue
            if isinstance(name, Outcome):
                given = Given("result", "the result", value, at=name.at)
            elif kind is TermKind.INPUT:
                given = self.register(name, value)
            else:
                assert isinstance(name, int)
                pointer = buffers.get(name // BUFFER_BYTES)
                given = self.memory(pointer, name % BUFFER_BYTES if pointer else name, value)
                given = given.loaded(model.loaded_into.get((kind, name)))
            if value in pointers:
                buffers[value // BUFFER_BYTES] = given
            elif (kind, name) not in upper_words and _is_worth_naming(kind, name, value):
                yield given


def _is_worth_naming(kind: TermKind, name: Hashable, value: int) -> bool:
    """Leave out where the code lies, and registers and scratch that hold nothing yet."""
    if kind is not TermKind.INPUT:
        return True
    is_blank = isinstance(name, int) and name >= VGPR0 and not value
    return not (is_blank or name in (SCRATCH_INDEX, EXEC_LO + 1, "pc"))
