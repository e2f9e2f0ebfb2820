"""Global memory: the kernel's buffers, far apart in one address space."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from asmlint.emulator.errors import LaunchError, UnsupportedError
from asmlint.emulator.faults import Fault, Worker, group_name
from asmlint.emulator.memory import access as copying
from asmlint.emulator.memory.access import Access, Update, listed, unlisted
from asmlint.emulator.memory.buffers import ArrayBuffer, Buffer, grown
from asmlint.emulator.memory.global_races import Clash, Stamps
from asmlint.emulator.memory.ordering import Handovers
from asmlint.emulator.values.overflow import REGION_BITS, region_start
from asmlint.emulator.values.value import UNSIGNED, Array, Exact, Value, any_along, merged
from asmlint.emulator.waves import both
from asmlint.rules.run.sanitizers import ADDRESS_OVERFLOW, OUT_OF_BOUNDS, RACE
from asmlint.rules.wording import counted

if TYPE_CHECKING:
    from asmlint.emulator.waves import Waves

# The first regions. Each buffer then has one of its own.
CODE, SHARED, PRIVATE = (number << REGION_BITS for number in (1, 2, 3))
_FIRST_BUFFER, _REGIONS = 4, 1 << 47 - REGION_BITS
_WRAPS = {
    24: "keeps only 24 bits of a factor",
    31: "overflows a signed 32-bit number",
    32: "wraps at 32 bits",
}


class Region:
    """A buffer at its address."""

    def __init__(self, name: str, start: int, buffer: Buffer | ArrayBuffer, stamps: Stamps) -> None:
        self.name, self.start, self.buffer, self.stamps = name, start, buffer, stamps

    def last_write(self, offset: int) -> tuple[int, int] | None:
        """Return the place in the launch of the workgroup that last wrote a byte, and the time."""
        return self.stamps.last_write(int(self.buffer.places(np.array([offset]), False)[0]))


class AddressSpace:
    """The buffers of one launch."""

    def __init__(self, groups: int) -> None:
        self.regions: dict[int, Region] = {}  # by their starts
        self.handovers = Handovers(groups)
        self._by_identity: dict[object, Region] = {}

    def place(self, name: str, given: Buffer | Array) -> Region:
        """Give a buffer an address. One that is passed twice has the same both times."""
        identity = given if isinstance(given, Buffer) else (given.ctypes.data, given.nbytes)
        if identity not in self._by_identity:
            if (number := _FIRST_BUFFER + len(self.regions)) == _REGIONS:
                raise LaunchError(f"a launch can have at most {len(self.regions) - 2} buffers")
            buffer = given if isinstance(given, Buffer) else ArrayBuffer(given)
            region = Region(name, number << REGION_BITS, buffer, Stamps(buffer, self.handovers))
            self._by_identity[identity] = self.regions[region.start] = region
        return self._by_identity[identity]

    def holds(self, addresses: Array) -> Array:
        """Say which addresses are inside a buffer."""
        inside = np.zeros(addresses.shape, bool)
        for start, region in self.regions.items():
            inside |= (addresses >= start) & (addresses < start + region.buffer.nbytes)
        return inside

    def describe(self, address: int, size: int = 1) -> tuple[str, dict[str, object]]:
        """Say where an address is, by the nearest buffer."""
        region = min(self.regions.values(), key=lambda one: abs(address - one.start))
        offset, nbytes = address - region.start, region.buffer.nbytes
        figures: dict[str, object] = {"address": address % 2**64}
        if abs(offset) >= 1 << REGION_BITS:
            return f"address {address % 2**64:#x}, which is near no buffer", figures
        text = f"offset {offset} of {region.name}"
        distance = max(-offset, offset + size - nbytes, 0)
        if offset < 0:
            text += f", {counted(distance, 'byte')} before its start"
        elif distance:
            text += f", reaching {counted(distance, 'byte')} past the end of its {nbytes}"
        return text, figures | {"argument": region.name, "offset": offset, "distance": distance}


class GlobalMemory:
    """The address space as one batch of waves sees it."""

    def __init__(self, waves: Waves) -> None:
        self._waves, self._machine, self._space = waves, waves.machine, waves.machine.launch.space
        self._groups = np.arange(waves.groups.start, waves.groups.stop).reshape(-1, 1, 1)

    def load(self, access: Access) -> Value:
        """Return the data, and zeros where it is out of bounds."""
        time = self._note(access, acquires=access.coherent)
        data: Array = np.zeros((1, 1, 1, max(access.size // 4, 1)), UNSIGNED[min(access.size, 4)])
        for region, offsets, lanes in self._by_region(access, "reads"):
            pieces = []
            for places, size in _places(region, offsets, access.size):
                octets = region.buffer.octets
                if not access.has_lanes:  # its last word may be only partly there
                    octets = grown(octets, int(places.max()) + size)
                pieces.append(copying.gather(octets, places, size).view(np.uint8))
                if access.coherent:
                    continue
                if not region.stamps.is_written:
                    region.stamps.postpone(places, size, lanes, self._groups, time)
                    continue
                shape = self._shape(access)
                own, groups = listed(places, lanes, shape), listed(self._groups, lanes, shape)
                self._race(access, lanes, "reads", region.stamps.read(own, size, groups, time))
            found = copying.as_data(
                np.concatenate(pieces, axis=3) if pieces[1:] else pieces[0], access.size
            )
            data = (
                found
                if lanes is access.lanes
                else merged(_by_word(lanes), Value(found), Value(data)).array
            )
        return Value(data)

    def store(self, access: Access, data: Value) -> None:
        """Write the lanes that are in bounds."""
        self._waves.require_defined(data, access.lanes, "stores a value")
        time, shape = self._note(access, releases=access.coherent), self._shape(access)
        self._machine.timeline.changes += 1
        for region, offsets, lanes in self._by_region(access, "writes"):
            groups = listed(self._groups, lanes, shape)
            rest = np.ascontiguousarray(listed(data.array, lanes, shape)).view(np.uint8)
            for places, size in _places(region, listed(offsets, lanes, shape), access.size):
                given, rest = np.ascontiguousarray(rest[:, :size]), rest[:, size:]
                octets = region.buffer.octets
                old = copying.gather(octets, places, size)
                copying.scatter(octets, places, size, given)
                contents = old, given, copying.gather(octets, places, size)
                self._race(
                    access,
                    lanes,
                    "writes",
                    region.stamps.write(places, size, groups, time, contents),
                )

    def update(self, access: Access, update: Update, returns: bool) -> Value:
        """Carry out an atomic in the lanes that are in bounds."""
        time, shape = self._note(access, releases=True, acquires=returns), self._shape(access)
        found = np.zeros((*shape, access.size // 4), np.uint32)
        numbers = np.arange(found[..., 0].size).reshape(shape)
        for region, offsets, lanes in self._by_region(access, "updates"):
            own, chosen = listed(offsets, lanes, shape), listed(numbers, lanes, shape)
            if (own % access.size).any():
                raise UnsupportedError("has a misaligned address, for which hardware faults")
            places = region.buffer.places(own)
            old, changed = copying.update_in_order(
                region.buffer.octets, places, access.size, update, chosen
            )
            found |= unlisted(old, lanes, shape)
            self._machine.timeline.changes += changed
            groups = listed(self._groups, lanes, shape)
            self._race(
                access,
                lanes,
                "updates",
                region.stamps.update(places, access.size, groups, time, changed),
            )
        return Value(found)

    def _shape(self, access: Access) -> tuple[int, ...]:
        return self._waves.shape if access.has_lanes else (*self._waves.shape[:2], 1)

    def _note(self, access: Access, releases: bool = False, acquires: bool = False) -> int:
        time = self._machine.timeline.tick(self._waves.index)
        if releases or acquires:
            self._waves.lds.hand_over(access.lanes, time, releases, acquires)
            some = (
                None
                if access.lanes is None
                else any_along(access.lanes, axis=(1, 2), keepdims=True)
            )
            groups, handovers = self._waves.chosen(self._groups, some), self._space.handovers
            if releases:
                handovers.released[groups] = time
            if acquires:
                handovers.acquired[groups] = time
        return time

    def _by_region(self, access: Access, verb: str) -> Iterator[tuple[Region, Array, Array | None]]:
        """Yield each buffer that is touched, with offsets that are all inside it, and the lanes."""
        addresses, lanes = access.addresses, access.lanes
        if lanes is not None:
            if not lanes.any():
                return
            addresses = np.where(lanes, addresses, self._waves.first_in(lanes).number_in(addresses))
        if access.exact:
            self.check_wrap(access, access.exact, verb)
        low, high = int(addresses.min()), int(addresses.max())
        region = self._space.regions.get(low >> REGION_BITS << REGION_BITS)
        if region and high - region.start <= self._last_offset(region, access, verb):
            yield region, addresses - region.start, lanes
            return
        outside = both(np.ones(addresses.shape, bool), lanes)
        assert outside is not None
        for start in np.unique(region_start(addresses)).tolist():
            if start == CODE:
                raise UnsupportedError("reaches data that is kept with the code")
            if region := self._space.regions.get(start):
                offsets = addresses - start
                inside = (
                    outside & (offsets >= 0) & (offsets <= self._last_offset(region, access, verb))
                )
                outside = outside & ~inside
                if inside.any():
                    yield region, np.where(inside, offsets, offsets[inside][0]), inside
        if outside.any():
            worker = self._waves.first_in(outside, access.has_lanes)
            where, figures = self._space.describe(worker.number_in(addresses), access.size)
            message = f"{verb} {counted(access.size, 'byte')} at {where}, in {worker}"
            self._machine.report(Fault(OUT_OF_BOUNDS, self._waves.index, message, worker, figures))

    def _last_offset(self, region: Region, access: Access, verb: str) -> int:
        if verb != "reads" and not region.buffer.octets.flags.writeable:
            raise LaunchError(f"the kernel writes to {region.name}, which is read-only")
        # Compilers widen a scalar load of a byte or a half to its word.
        nbytes = region.buffer.nbytes
        return (nbytes if access.has_lanes or verb != "reads" else nbytes + 3 & -4) - access.size

    def check_wrap(self, access: Access, exact: Exact, verb: str) -> None:
        """Report lanes that would have reached another place in a buffer, but for a wrap."""
        wrong = both(
            (exact.numbers != access.addresses) & self._space.holds(exact.numbers), access.lanes
        )
        if wrong is not None and wrong.any():
            worker = self._waves.first_in(wrong, access.has_lanes)
            real, figures = self._space.describe(worker.number_in(access.addresses))
            meant = self._space.describe(worker.number_in(exact.numbers))[1]["offset"]
            outcome = f"{verb} {real} in place of offset {meant}"
            self.report_wrap(exact, worker, outcome, figures | {"meant": meant})

    def report_wrap(
        self, exact: Exact, worker: Worker, outcome: str, figures: dict[str, object]
    ) -> None:
        """Report the step that wrapped, with what the access at hand then does."""
        index = self._waves.index
        message = f"{_WRAPS[exact.bits]}, so {self._machine.mnemonic(index)} {outcome}, in {worker}"
        related = [(index, "the access")] if index != exact.step else []
        self._machine.report(Fault(ADDRESS_OVERFLOW, exact.step, message, worker, figures, related))

    def _race(self, access: Access, lanes: Array | None, verb: str, clash: Clash | None) -> None:
        if not clash or not self._machine.is_new(RACE, self._waves.index):
            return
        shape = self._shape(access)
        marked = np.zeros(len(listed(self._groups, lanes, shape)), bool)
        marked[clash.lane] = True
        worker = self._waves.first_in(unlisted(marked, lanes, shape), access.has_lanes)
        where, figures = self._space.describe(worker.number_in(access.addresses) + clash.byte)
        other_id = None if clash.group is None else self._machine.launch.group_id(clash.group)
        other = group_name(other_id) if other_id else "another workgroup"
        did = (
            "reads"
            if not clash.was_write
            else "writes"
            if verb == "reads"
            else "gives another value"
        )
        message = f"{verb} {where} in {worker}, which {other} {did} with nothing to order them"
        related = [
            (
                self._machine.timeline.indices[clash.time],
                f"{other} {did.replace('gives another value', 'writes')} it here",
            )
        ]
        figures["other_workgroup"] = other_id and list(other_id)
        self._machine.report(Fault(RACE, self._waves.index, message, worker, figures, related))


def _by_word(lanes: Array | None) -> Array | None:
    return None if lanes is None else lanes[..., None]


def _places(region: Region, offsets: Array, size: int) -> list[tuple[Array, int]]:
    """Return where an access is in a buffer's bytes, in pieces that each stay on one page."""
    if isinstance(region.buffer, ArrayBuffer):
        return [(offsets, size)]
    unit = copying.alignment(offsets, size)
    return [(region.buffer.places(offsets + at), unit) for at in range(0, size, unit)]
