"""A dictionary that a path can hand to its forks without copying all that it has ever noted."""

from __future__ import annotations

from typing import TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")

_MOST_COPIED = 64


class Forkable(dict[Key, "Item | None"]):
    """Only `[]` sees every entry, and it gives None for a key that has none."""

    __slots__ = ("_shared",)

    def __init__(self) -> None:
        # Older entries, in layers that never change. The newest is first, and the smallest.
        self._shared: tuple[dict[Key, Item | None], ...] = ()

    def __missing__(self, key: Key) -> Item | None:
        for layer in self._shared:
            if key in layer:
                return layer[key]
        return None

    def __bool__(self) -> bool:
        return bool(len(self) or self._shared)

    def fork(self) -> Forkable[Key, Item]:
        """Return an independent copy."""
        if len(self) > _MOST_COPIED:
            layer, older = dict(self), self._shared
            while older and len(older[0]) <= len(layer):
                layer, older = older[0] | layer, older[1:]
            self._shared = layer, *older
            self.clear()
        other: Forkable[Key, Item] = Forkable()
        other.update(self)
        other._shared = self._shared
        return other

    def whole(self) -> dict[Key, Item]:
        """Return every entry, the oldest first."""
        layers = *reversed(self._shared), self
        return {key: item for layer in layers for key, item in layer.items() if item is not None}
