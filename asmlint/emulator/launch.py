"""A kernel with its grid and arguments, and the registers that its waves start with."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import index as as_index
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator import arguments
from asmlint.emulator.errors import LaunchError
from asmlint.emulator.faults import GroupId
from asmlint.emulator.memory.data_sections import DataSections
from asmlint.emulator.memory.global_memory import PRIVATE, AddressSpace
from asmlint.emulator.values import value as values
from asmlint.emulator.values.value import Array, Value
from asmlint.isa.abi import launch as abi
from asmlint.isa.registers import AGPR0, EXEC_LO, TTMP0, VGPR0
from asmlint.isa.semantics.mode import first_mode
from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE
from asmlint.program.kernels import Kernel, Program
from asmlint.syntax.unit import KernelMetadata
from asmlint.syntax.values import Symbols, resolve

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

_MOST_GROUPS = 1 << 26  # in one run
# A snippet with no descriptor gets its arguments' address in s[0:1], and then the workgroup's ids.
_BARE_DESCRIPTOR = {
    "user_sgpr_kernarg_segment_ptr": 1,
    **dict.fromkeys(abi.WORKGROUP_IDS, 1),
    "system_vgpr_workitem_id": 2,
    "float_denorm_mode_32": 3,
}


@dataclass(frozen=True)
class Request:
    """What the user asks for, as in `asmlint.run`."""

    grid: int | Sequence[int]
    args: Sequence[object]
    workgroup_size: int | Sequence[int] | None
    dynamic_lds: int
    workgroups: Iterable[int | Sequence[int]] | None
    packed: bool
    max_steps: int


def _numbers(given: int | Sequence[int], what: str, least: int) -> tuple[int, ...]:
    try:
        found = tuple(map(as_index, given if isinstance(given, Iterable) else (given,)))
    except TypeError:
        found = ()
    if not (1 <= len(found) <= 3 and all(least <= number < 1 << 32 for number in found)):
        raise LaunchError(
            f"{what} must be one to three whole numbers from {least} up, not {given!r}"
        )
    return found


def _in_three(numbers: tuple[int, ...], rest: int) -> tuple[int, int, int]:
    x, y, z = (*numbers, rest, rest)[:3]
    return x, y, z


class Launch:
    """A request that has been checked against a kernel. A mistake raises LaunchError."""

    def __init__(self, program: Program, kernel: Kernel, request: Request) -> None:
        self.code, self.jumps, self.subtarget = kernel.code, program.jumps, kernel.code.subtarget
        unit = self.code.unit
        fields = unit.descriptors.get(kernel.name)
        self._metadata = unit.metadata.get(kernel.name) or KernelMetadata()
        known = {
            name: resolve(value, Symbols(unit.symbols)) for name, value in (fields or {}).items()
        }
        numbers = {name: value for name, value in known.items() if isinstance(value, int)}
        self._descriptor = abi.DEFAULTS | (_BARE_DESCRIPTOR if fields is None else numbers)
        self.entry, self.mode = kernel.entries[-1].start, first_mode(self._descriptor)
        self.section_ends = {section.stop for section in self.code.sections}
        self.accum_offset, self.max_steps = (
            self._descriptor.get("accum_offset", 0),
            request.max_steps,
        )
        self._grid = _numbers(request.grid, "the grid", 1)
        self._size = self._workgroup_size(kernel, request)
        self.waves_per_group = -(-math.prod(self._size) // self.subtarget.wave_size)
        self.chosen = None if request.workgroups is None else self._chosen(request.workgroups)
        self.group_count = math.prod(self._grid) if self.chosen is None else len(self.chosen)
        if self.group_count > _MOST_GROUPS:
            raise LaunchError(
                f"{self.group_count:,} workgroups are too many to run; choose some of them"
            )
        fixed_lds = (
            self.subtarget.lds_bytes
            if fields is None
            else numbers.get("group_segment_fixed_size", 0)
        )
        self.lds_bytes = fixed_lds if fields is None else fixed_lds + request.dynamic_lds
        if request.dynamic_lds < 0 or self.lds_bytes > self.subtarget.lds_bytes:
            most = self.subtarget.lds_bytes - fixed_lds
            raise LaunchError(
                f"the dynamic LDS must be 0 to {most} bytes, as the kernel has {fixed_lds} "
                f"of its own"
            )
        is_bounded = fields is not None and not known.get("uses_dynamic_stack")
        private = known.get("private_segment_fixed_size", 0)
        self.scratch_bytes = private if is_bounded and isinstance(private, int) else None
        self.space = AddressSpace(self.group_count)
        self.data = DataSections(self.code, self.space)
        self._lay_out(request, numbers.get("kernarg_size", 0))
        # An offset that wraps at 32 bits can have been meant only for a buffer of 2 GiB or more.
        self.follows_wraps = any(
            one.buffer.nbytes >= 1 << 31 for one in self.space.regions.values()
        )

    def _workgroup_size(self, kernel: Kernel, request: Request) -> tuple[int, int, int]:
        if request.workgroup_size is None:
            if not kernel.workgroup_size:
                raise LaunchError(
                    "the kernel does not say what its workgroup size is, so give one, "
                    "as with --workgroup-size"
                )
            return kernel.workgroup_size
        size = _in_three(_numbers(request.workgroup_size, "the workgroup size", 1), 1)
        required, largest = (
            self._metadata.required_size,
            self._metadata.largest_size or MAX_WORKGROUP_SIZE,
        )
        if required and size != required:
            raise LaunchError(f"the kernel requires the workgroup size {required}, not {size}")
        if math.prod(size) > largest:
            raise LaunchError(
                f"a workgroup of this kernel has at most {largest} work-items, not {size}"
            )
        return size

    def _chosen(self, given: Iterable[int | Sequence[int]]) -> list[tuple[int, int, int]]:
        found = list(
            dict.fromkeys(_in_three(_numbers(one, "a workgroup's id", 0), 0) for one in given)
        )
        for one in found:
            if any(
                number >= count for number, count in zip(one, _in_three(self._grid, 1), strict=True)
            ):
                raise LaunchError(f"the workgroup {one} is outside the grid {self._grid}")
        if not found:
            raise LaunchError("no workgroup is chosen, so nothing would run")
        return found

    def _lay_out(self, request: Request, declared_size: int) -> None:
        arguments.check_segment(declared_size)
        counts = _in_three(self._grid, 1)
        hidden = {
            "hidden_grid_dims": len(self._grid),
            "hidden_dynamic_lds_size": request.dynamic_lds,
        }
        for axis, count, size in zip("xyz", counts, self._size, strict=True):
            hidden |= {f"hidden_block_count_{axis}": count, f"hidden_group_size_{axis}": size}
        segment, self.buffers = arguments.lay_out(
            request.args, self._metadata.arguments, request.packed, hidden, self.space
        )
        # Compilers load past the last argument, to the end of its cache line.
        self._segment = np.frombuffer(
            segment.ljust(max(len(segment), declared_size, 1) + 63 & -64, b"\0"), np.uint8
        )
        self._arguments = self.space.place("the arguments", self._segment).start
        items = (count * size % 2**32 for count, size in zip(counts, self._size, strict=True))
        sizes = self.scratch_bytes or 0, self.lds_bytes
        packet = struct.pack(
            "<2H3H2x3I2I8xQ16x", 0, len(self._grid), *self._size, *items, *sizes, self._arguments
        )
        self._packet = self.space.place(
            "the dispatch packet", np.frombuffer(packet, np.uint8)
        ).start

    def place_of(self, register: int) -> int:
        """Return a register's place in a wave's list, where the AGPRs may follow the VGPRs."""
        is_moved = register >= AGPR0 and self.accum_offset
        return register - AGPR0 + VGPR0 + self.accum_offset if is_moved else register

    def group_id(self, place: int) -> GroupId:
        """Return the id of the workgroup at a place in the launch."""
        return tuple(int(axis[0]) for axis in self._ids(range(place, place + 1)))[: len(self._grid)]

    def _ids(self, places: range) -> Sequence[Array]:
        if self.chosen is not None:
            return list(np.array(self.chosen[places.start : places.stop]).T)
        return np.unravel_index(
            np.arange(places.start, places.stop), _in_three(self._grid, 1), order="F"
        )

    def set_up(self, waves: Waves) -> None:
        """Give waves the registers that the hardware would. From LLVM's AMDGPU usage guide."""
        descriptor, count = self._descriptor, self.waves_per_group
        x, y, z = (_word(axis.reshape(-1, 1, 1)) for axis in self._ids(waves.groups))
        wave = np.arange(count).reshape(1, -1, 1)
        user = self._user_sgprs()
        waves.write(0, user)
        in_ttmps = self.subtarget.name in abi.IDS_IN_TTMPS
        system = (
            []
            if in_ttmps
            else [
                one
                for name, one in zip(abi.WORKGROUP_IDS, (x, y, z), strict=True)
                if descriptor.get(name)
            ]
        )
        info, scratch_offset = _word((wave == 0) << 31 | count), values.ZERO
        system += (
            one
            for name, one in zip(abi.SYSTEM_SGPRS, (info, scratch_offset), strict=True)
            if descriptor.get(name)
        )
        waves.write(max(descriptor.get("user_sgpr_count", 0), len(user)), system)
        if in_ttmps:
            waves.write(
                TTMP0 + 7,
                [
                    _word(y.array | z.array << 16),
                    _word(wave << (self.subtarget.wave_id_bit or 0)),
                    x,
                ],
            )
        ids, exists = self._work_items
        waves.write(VGPR0, [ids])
        waves.write(EXEC_LO, [values.ZERO] * 2)
        waves.write_lane_mask(EXEC_LO, exists)

    @cached_property
    def _work_items(self) -> tuple[Value, Value]:
        """Each lane's ids, of ten bits each, and whether it has a work-item at all."""
        size, count = self.subtarget.wave_size, math.prod(self._size)
        items = np.arange(self.waves_per_group * size).reshape(1, -1, size)
        ids = np.unravel_index(items % count, self._size, order="F")
        given = ids[: 1 + self._descriptor.get("system_vgpr_workitem_id", 0)]
        packed = np.sum([one << 10 * axis for axis, one in enumerate(given)], axis=0)
        return _word(packed), Value(items < count)

    def _user_sgprs(self) -> list[Value]:
        first = 4 * self._descriptor.get("user_sgpr_kernarg_preload_offset", 0)
        numbers = {
            # A swizzled buffer that adds the lane's number, which is how it is known for scratch.
            "user_sgpr_private_segment_buffer": PRIVATE
            | 1 << 63
            | 0xFFFFFFFF << 64
            | 0xE00000 << 96,
            "user_sgpr_dispatch_ptr": self._packet,
            "user_sgpr_kernarg_segment_ptr": self._arguments,
            "user_sgpr_private_segment_size": self.scratch_bytes or 0,
            abi.PRELOAD_LENGTH: int.from_bytes(self._segment[first:].tobytes(), "little"),
        }
        return [
            values.constant(numbers.get(name, 0) >> 32 * word)
            for name, count in abi.USER_SGPRS.items()
            for word in range(count * self._descriptor.get(name, 0))
        ]


def _word(numbers: Array) -> Value:
    words = numbers.astype(np.uint32)
    return Value(words[:1] if (words == words[:1]).all() else words)
