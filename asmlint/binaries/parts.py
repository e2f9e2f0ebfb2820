"""Cut a code object into parts to check separately: a few kernels, with all that they call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from asmlint.binaries.code_objects import CodeObject, DataSection, Fixup, Function
from asmlint.binaries.decoding import Body, Instructions, decode
from asmlint.isa.abi import descriptors
from asmlint.isa.subtargets import Subtarget, Target
from asmlint.syntax.host import Host

_PART_BYTES = 64 << 10  # of code: enough to be worth starting the disassembler for
_BATCH_BYTES = 1 << 20  # decoded at once, in the search for calls


class FunctionCode(NamedTuple):
    """A function, with all that is needed to list it."""

    function: Function
    code: bytes
    directives: dict[str, int]  # of a kernel's descriptor
    metadata: dict[str, Any]
    runs_into: int | None  # the address of the function that would go on from its end
    is_copy: bool  # it is here only because it is called, and another part has it too


class Part(NamedTuple):
    """Some functions of one wave size. It can be sent to another process."""

    number: int  # within its code object
    target: Target
    version: int | None  # of the code object
    wave_size: int
    pieces: list[FunctionCode]  # by address
    fixups: dict[int, Fixup]
    pointers: dict[int, int]
    data: Sequence[DataSection] = ()  # only if it is to be run

    @property
    def subtarget(self) -> Subtarget:
        """The target's facts, in this part's wave size."""
        assert self.target.subtarget
        return self.target.subtarget.in_waves_of(self.wave_size)


def parts_of(
    code_object: CodeObject,
    roots: Sequence[Function],
    whole: bool,
    default_wave: int | None,
    host: Host,
) -> Iterator[Part]:
    """Yield parts for some functions. With `whole`, those that nothing calls are checked too."""
    subtarget = code_object.target.subtarget
    assert subtarget
    kernels = [function for function in code_object.functions if function.descriptor]
    usual = (
        descriptors.wave_size(subtarget, kernels[0].descriptor)
        if kernels
        else subtarget.in_waves_of(default_wave).wave_size
    )

    def wave_size(function: Function) -> int:
        return (
            descriptors.wave_size(subtarget, function.descriptor) if function.descriptor else usual
        )

    calls = _Calls(code_object, subtarget.in_waves_of(usual), host)
    given: set[int] = set()

    def part(number: int, batch: list[Function]) -> Part:
        functions = calls.closure(batch)
        pieces = [_piece(code_object, subtarget, f, f.address in given) for f in functions]
        given.update(function.address for function in functions)
        fixups = {
            place: code_object.fixups[place]
            for function in (functions if code_object.fixups else ())
            for place in range(function.address, function.address + function.size, 4)
            if place in code_object.fixups
        }
        return Part(
            number,
            *(code_object.target, code_object.version, wave_size(batch[0])),
            *(pieces, fixups, code_object.pointers),
        )

    named = (function for function in code_object.functions if whole and function.symbol)
    batches = _batches(sorted(roots, key=wave_size), wave_size)
    number = 0
    for batch in batches:
        yield part(number := number + 1, batch)
    for batch in _batches((f for f in named if f.address not in given), wave_size):
        yield part(number := number + 1, batch)


def _piece(
    code_object: CodeObject, subtarget: Subtarget, function: Function, copy: bool
) -> FunctionCode:
    fields = descriptors.directives(subtarget, function.descriptor) if function.descriptor else {}
    after = code_object.run_into(function)
    code, metadata = code_object.code(function), code_object.metadata(function)
    return FunctionCode(function, code, fields, metadata, after.address if after else None, copy)


def _batches(
    functions: Iterable[Function],
    kind: Callable[[Function], object] = type,
    most: int = _PART_BYTES,
) -> Iterator[list[Function]]:
    batch: list[Function] = []
    size = 0
    for function in functions:
        if batch and (size + function.size > most or kind(function) != kind(batch[0])):
            yield batch
            batch, size = [], 0
        batch.append(function)
        size += function.size
    if batch:
        yield batch


class _Calls:
    """Which functions each function names, by a call, a branch or its address."""

    def __init__(self, code_object: CodeObject, subtarget: Subtarget, host: Host) -> None:
        self._object, self._subtarget, self._host = code_object, subtarget, host
        self._callees: dict[int, list[Function]] = {}
        # Compiled kernels do not call each other, and most objects hold nothing else.
        functions = code_object.functions
        self._needless = len(functions) == 1 or all(f.descriptor and f.sized for f in functions)

    def closure(self, roots: list[Function]) -> list[Function]:
        """Return some functions with all that they can reach, by address."""
        reached = {function.address: function for function in roots}
        latest = [] if self._needless else roots
        while latest:
            self._learn([function for function in latest if function.address not in self._callees])
            callees = (one for function in latest for one in self._callees[function.address])
            new = {one.address: one for one in callees if one.address not in reached}
            reached |= new
            latest = list(new.values())
        return [reached[address] for address in sorted(reached)]

    def _learn(self, functions: list[Function]) -> None:
        for batch in _batches(functions, most=_BATCH_BYTES):
            bodies = [Body(f.address, self._object.code(f), f.labels) for f in batch]
            for function, own in zip(
                batch, decode(bodies, self._subtarget, self._host), strict=True
            ):
                self._callees[function.address] = [one for one in self._named(function, own) if one]

    def _named(self, function: Function, own: Instructions) -> Iterator[Function | None]:
        code_object = self._object
        for address, reference in own.references.items():
            fixup = code_object.fixups.get(address + 4) if reference.suffix else None
            target = fixup.address if fixup else reference.target
            if target is not None:
                yield code_object.function_at(code_object.pointers.get(target, target))
        if own.runs_on:
            yield code_object.run_into(function)
