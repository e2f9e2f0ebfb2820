"""Keep what each file gave, and give it again while nothing that could change it has changed.

An entry is named by a digest of the file, the options, asmlint itself and the outside programs. It
lists the files that were included or looked for, which are checked when it is used. Entries are
written under another name and then renamed. Each starts with a digest of its name and contents, so
one that was not written like this under that name is simply not there, and is never unpacked. They
are JSON, so reading one runs nothing.
"""

from __future__ import annotations

import json
import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import asmlint
from asmlint import host
from asmlint.cli.jobs import Job, Outcome
from asmlint.host import journal, programs
from asmlint.output.baseline import BaselineEntry
from asmlint.output.paths import ROOT_VARIABLES
from asmlint.output.statistics import Totals

_DAY = 24 * 60 * 60
_KEPT_DAYS = 30  # after its last use
_SUFFIX = ".result"
_SEAL_BYTES = sha256().digest_size
_LARGEST_ENTRY = 256 << 20
_PROGRAMS = ("llvm-objdump", "llvm-symbolizer", "llvm-cxxfilt", "c++filt")
_PASSING_TROUBLE = "coverage/missing-tool"  # such as a program that ran out of time


def default_folder() -> str:
    """Return the user's own folder. One in the project could be filled by a pull request."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("ASMLINT_CACHE_DIR") or os.path.join(home, "asmlint")


class Cache:
    """The results in one folder. Whatever goes wrong with it, files are just checked again."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)

    @cached_property
    def _surroundings(self) -> str:
        """A digest of all that is the same for every file of a run."""
        package = Path(asmlint.__file__).parent
        sources = (*_files_in(package), *_files_in(package.with_name("grammar")))
        own = [journal.digest(Path(path).read_bytes()) for path in sources]
        tools = (os.path.realpath(path) for name in _PROGRAMS for path in programs.find(name))
        stamps = [(path, (status := os.stat(path)).st_size, status.st_mtime) for path in tools]
        roots = [os.getcwd(), *map(os.environ.get, ROOT_VARIABLES)]
        return _digest_of([own, sys.version, stamps, roots])

    def key(self, job: Job) -> str | None:
        """Return the name of a job's entry, or None if its file could not be read twice."""
        if not os.path.isfile(job.path):
            return None
        contents = sha256()
        try:
            with open(job.path, "rb") as stream:
                while chunk := stream.read(1 << 20):
                    contents.update(chunk)
            given = job._replace(path=os.path.realpath(job.path))
            return _digest_of([self._surroundings, contents.hexdigest(), given])
        except OSError:
            return None

    def find(self, key: str) -> bytes | None:
        """Return an entry that still holds, packed. `outcomes_in` unpacks it."""
        path = self._folder / (key + _SUFFIX)
        with suppress(OSError):
            entry = host.read_regular(str(path), _LARGEST_ENTRY)
            packed = entry[_SEAL_BYTES:]
            if entry[:_SEAL_BYTES] != _seal(key, packed):
                return None
            files = json.loads(zlib.decompress(packed).partition(b"\n")[0])
            if all(host.fingerprint(one) == files[one] for one in files):
                with suppress(OSError):  # the folder may be read-only
                    os.utime(path)
                return packed
        return None

    def keep(self, key: str, job: Job, outcomes: list[Outcome]) -> None:
        """Store a job's outcomes, unless they may come out otherwise next time."""
        last = outcomes[-1]
        troubled = last.error or any(code == _PASSING_TROUBLE for code, _ in last.tally.count)
        if troubled or not last.journal.is_whole or self.key(job) != key:
            return
        lines = [last.journal.files, *map(_plain, outcomes)]
        packed = zlib.compress("\n".join(map(json.dumps, lines)).encode(), 1)
        temporary = self._folder / f"{os.urandom(16).hex()}{_SUFFIX}"
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            temporary.write_bytes(_seal(key, packed) + packed)
            temporary.replace(self._folder / (key + _SUFFIX))

    def prune(self) -> None:
        """Once a day, remove the entries that have long gone unused."""
        marker, now = self._folder / "pruned", time.time()
        with suppress(OSError):
            if not marker.exists() or now - marker.stat().st_mtime > _DAY:
                marker.touch()
                for entry in self._folder.glob("[0-9a-f]" * 32 + f"*{_SUFFIX}"):
                    if now - entry.stat().st_mtime > _KEPT_DAYS * _DAY:
                        entry.unlink()


def _seal(key: str, packed: bytes) -> bytes:
    return sha256(key.encode() + packed).digest()


def _files_in(package: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (os.path.join(folder, name) for name in sorted(names))


def _digest_of(value: object) -> str:
    return journal.digest(json.dumps(value, default=_spelt).encode())


def _spelt(value: object) -> object:
    """Spell out options, whatever fields they have."""
    if isinstance(value, host.SystemHost):
        return None
    if isinstance(value, frozenset):
        return sorted(value)
    return dict(value) if isinstance(value, Mapping) else vars(value)


def _plain(outcome: Outcome) -> list[object]:
    totals = [list(counter.items()) for counter in vars(outcome.tally).values()]
    return [outcome.report, outcome.counts, totals, outcome.entries, outcome.partial]


def outcomes_in(packed: bytes) -> Iterator[Outcome]:
    """Yield the outcomes of an entry."""
    for line in zlib.decompress(packed).split(b"\n")[1:]:
        report, counts, totals, entries, partial = json.loads(line)
        counters: list[Counter[Any]] = [Counter({tuple(k): n for k, n in one}) for one in totals]
        accepted = [BaselineEntry(*entry) for entry in entries]
        yield Outcome(
            report,
            counts=Counter(counts),
            tally=Totals(*counters),
            entries=accepted,
            partial=partial,
        )
