"""Note which files a check has read, so that its result can be known to hold later."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Journal:
    """What a check learned of the machine, beyond the file that it was given."""

    files: dict[str, str] = field(default_factory=dict)  # a digest, or why it could not be read
    is_whole: bool = True  # no outside program has read files of its own choosing


current: Journal | None = None


@contextmanager
def kept_in(journal: Journal) -> Iterator[Journal]:
    """Note everything that this process reads meanwhile."""
    global current
    current = journal
    try:
        yield journal
    finally:
        current = None


def digest(data: bytes) -> str:
    """Return a name for some bytes that no others have."""
    from hashlib import sha256

    return sha256(data).hexdigest()
