"""Which banks an access's lanes want, and the load that a buffer puts on each bank."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from asmlint.analysis.lds.accesses import Access
from asmlint.analysis.lds.banks import Conflict, bank_load
from asmlint.isa.lds import BANK_BYTES, Phases


@dataclass(frozen=True)
class LaneBanks:
    """The banks that a lane wants, and the most different dwords that its phase wants of one."""

    lane: int
    banks: tuple[int, ...]
    ways: int


@dataclass(frozen=True)
class BankMap:
    """One wave's active lanes, in the phases in which they are served."""

    banks: int
    phases: tuple[tuple[LaneBanks, ...], ...]

    @property
    def ways(self) -> int:
        """Those of the worst phase."""
        return max(lane.ways for phase in self.phases for lane in phase)


def bank_map(access: Access, cost: Conflict) -> BankMap:
    """Map an access by the table that priced it. Of a pair, that is the worse half."""
    addresses, row = access.pattern.addresses, cost.phases
    starts = (start % (row.banks * BANK_BYTES) for start in access.starts)
    maps = (_map(addresses, access.shape.width, start, row) for start in starts)
    return max(maps, key=lambda one: one.ways)


def _dwords(address: int, width: int) -> range:
    first = address // BANK_BYTES
    return range(first, first + max(width // BANK_BYTES, 1))


@lru_cache(maxsize=1024)
def _map(addresses: tuple[int | None, ...], width: int, start: int, row: Phases) -> BankMap:
    wanted = bank_load(addresses, width, start, row)
    phases: dict[int, list[LaneBanks]] = defaultdict(list)
    for lane, address in enumerate(addresses):
        if address is not None:
            phase = row.phase_of(lane)
            banks = tuple(dword % row.banks for dword in _dwords(start + address, width))
            phases[phase].append(LaneBanks(lane, banks, max(len(wanted[phase, b]) for b in banks)))
    return BankMap(row.banks, tuple(map(tuple, phases.values())))


def load_by_bank(accesses: Iterable[Access], banks: int) -> list[int]:
    """Count the dwords that some accesses want from each bank. A broadcast counts once."""
    alike = Counter(
        (access.pattern, start % (banks * BANK_BYTES))
        for access in accesses
        if not (access.pattern.ranged or access.shape.tile)
        for start in access.starts
    )
    load = [0] * banks
    for (pattern, start), times in alike.items():
        active = {start + address for address in pattern.addresses if address is not None}
        for dword in {dword for at in active for dword in _dwords(at, pattern.width)}:
            load[dword % banks] += times
    return load


def overloaded(load: Sequence[int]) -> list[int]:
    """Return the banks that have more than twice the mean load, rounded up."""
    mean = -(-sum(load) // len(load))
    return [bank for bank, dwords in enumerate(load) if dwords > 2 * mean]
