"""What following a kernel's paths has shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asmlint.analysis.lanes.accesses import Access
from asmlint.analysis.lanes.epochs import Epoch


class Lopsided(NamedTuple):
    """A barrier that one wave waits at when another has ended."""

    waits: int
    ended: int
    still_looping: bool  # the two met before, and the one that waits is in a loop
    unmet: frozenset[int]  # barriers that only the ended wave passed


class Unpaired(NamedTuple):
    """Half of a split barrier that a wave runs without the other."""

    wave: int
    again: int | None = None  # the next signal, if that comes before any wait


@dataclass
class LdsBehaviour:
    """What a kernel was seen to do to LDS."""

    instructions: list[int]  # all that access it
    writes: bool  # whether any of them does more than read
    flat: list[int]  # flat accesses, if the kernel makes flat addresses of LDS
    accesses: dict[int, list[Access]] = field(default_factory=dict)
    unresolved: set[int] = field(default_factory=set)  # on at least one path
    epochs: list[Epoch] = field(default_factory=list)
    # For each barrier, the epochs that were seen on its two sides.
    crossings: dict[int, set[tuple[Epoch, Epoch]]] = field(default_factory=dict)
    cut_short: bool = False
    lopsided: dict[int, Lopsided] = field(default_factory=dict)  # by barrier
    unpaired: dict[int, Unpaired] = field(default_factory=dict)
    unfollowed: set[int] = field(default_factory=set)  # they order waves in a way that is unknown

    @cached_property
    def apart(self) -> set[int]:
        """The accesses from an unknown base, if there are others that they may meet."""
        windows = {(i, access.window) for i, found in self.accesses.items() for access in found}
        several = self.writes and len({window for _, window in windows}) > 1
        return {index for index, window in windows if window and several}

    @property
    def checked(self) -> set[int]:
        """The accesses that were placed on every path that reached them."""
        return self.accesses.keys() - self.unresolved - self.apart
