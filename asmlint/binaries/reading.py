"""Go through a built file, and hand out the code that was asked for, part by part."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from tempfile import mkstemp
from typing import IO, NamedTuple

from asmlint.binaries import containers
from asmlint.binaries.code_objects import CodeObject, target_of
from asmlint.binaries.containers import BundleEnd, Image, Unread, as_damage, damaged
from asmlint.binaries.parts import Part, parts_of
from asmlint.binaries.regions import DamageError, Region
from asmlint.isa.subtargets import Target, parse_target, runs_code_for
from asmlint.lint import kernel_names
from asmlint.lint.reading import none_for_target
from asmlint.lint.session import Settings
from asmlint.rules.coverage import reading as coverage
from asmlint.syntax.host import ToolError


@dataclass(eq=False)
class ObjectOrigin:
    """The code object that some parts come from."""

    member: str
    target: Target
    debug_copy: str = ""  # a file from which its source lines can be read


class Work(NamedTuple):
    """A part, and the settings to check it with."""

    part: Part
    settings: Settings
    origin: ObjectOrigin
    done: float  # the share of the file that has been gone through with it


Step = Work | BundleEnd | Unread


class Reader:
    """One pass over a built file. A file that the user has not `named` may have nothing to check.

    Code objects with line tables are copied into the folder `scratch`, if one is given.
    `with_data` gives each part the constants and variables too.
    """

    def __init__(
        self,
        stream: IO[bytes],
        settings: Settings,
        named: bool,
        scratch: str = "",
        with_data: bool = False,
    ) -> None:
        self._region, self._settings = Region.of(stream), settings
        self._named, self._scratch, self._with_data = named, scratch, with_data
        self._targets: Counter[str] = Counter()  # of all the code that was seen
        self._chosen = self._given = False
        self.passed_over = ""  # why a file that was not named had nothing to check

    def steps(self) -> Generator[Step]:
        """Yield each part, and each reason why something was not checked, in order."""
        with closing(containers.contents(self._region, self._settings.most_unpacked)) as contents:
            for found in contents:
                if isinstance(found, Image):
                    yield from self._noted(self._image(found))
                    yield from () if found.bundled else (BundleEnd(),)
                elif isinstance(found, BundleEnd) or self._is_wanted(found):
                    yield from self._noted(iter([found]))
        if not self._given:
            yield from self._nothing()

    def _noted(self, steps: Iterator[Step]) -> Iterator[Step]:
        for step in steps:
            self._given |= not isinstance(step, BundleEnd)
            yield step

    def _is_wanted(self, unread: Unread) -> bool:
        try:
            return self._settings_for(parse_target(unread.target), False) is not None
        except ValueError:
            return True

    def _settings_for(self, target: Target, may_override: bool) -> Settings | None:
        """Return the settings for a code object, or None if `--target` does not pick it."""
        settings = self._settings
        self._targets[str(target)] += 1
        variants = {one.target: one for one in reversed((settings.assumptions, *settings.others))}
        chosen = [
            replace(one, default_target=None, defines={}, disassembled=True)
            for wanted, one in reversed(variants.items())
            if wanted is None
            or runs_code_for(wanted, target)
            or (may_override and (not target.subtarget or wanted.version[0] == target.version[0]))
        ]
        if not chosen:
            return None
        self._chosen = True
        return replace(settings, assumptions=chosen[0], others=tuple(chosen[1:]), kernels=())

    def _image(self, image: Image) -> Iterator[Step]:
        name = ""
        try:
            target = target_of(image.region)
            name = str(target)
            alone = self._named and image.region == self._region
            if (settings := self._settings_for(target, alone)) is None:
                return
            if target.subtarget is None:
                reason = "there are no rules for its target"
                yield Unread(image.member, coverage.UNSUPPORTED_TARGET.code, reason, name)
                return
            with as_damage():
                yield from self._parts(image, CodeObject(image.region), settings)
        except DamageError as error:
            yield damaged(image.member, error)._replace(target=name)
        except ToolError as error:
            yield Unread(image.member, error.code, str(error), name)

    def _parts(self, image: Image, code_object: CodeObject, settings: Settings) -> Iterator[Work]:
        host, patterns = settings.assumptions.host, self._settings.kernels
        roots = [function for function in code_object.functions if function.descriptor]
        if patterns:
            names = kernel_names.picked([f.symbol for f in code_object.functions], patterns, host)
            roots = [function for function in code_object.functions if function.symbol in names]
        wave_size = settings.assumptions.wave_size or settings.assumptions.default_wave_size
        origin = ObjectOrigin(image.member, code_object.target)
        if self._scratch and code_object.has_line_tables and (roots or not patterns):
            handle, origin.debug_copy = mkstemp(dir=self._scratch)
            with os.fdopen(handle, "wb") as copy:
                code_object.save(copy)
        size, total = 0, sum(function.size for function in code_object.functions)
        for part in parts_of(code_object, roots, not patterns, wave_size, host):
            size += sum(len(piece.code) for piece in part.pieces if not piece.is_copy)
            done = image.region.share(size / max(total, 1))
            data = code_object.data_sections if self._with_data else ()
            yield Work(part._replace(data=data), settings, origin, done)

    def _nothing(self) -> Iterator[Unread]:
        code = coverage.NO_CODE.code
        if not self._targets:
            code, self.passed_over = coverage.OTHER_LANGUAGE.code, "without AMDGPU code"
            reason = "it holds no AMDGPU code; give a file that was built with --offload-arch"
        elif not self._chosen:
            self.passed_over = "for other targets"
            reason = none_for_target(self._targets)
        elif self._settings.kernels:
            self.passed_over = "without such a kernel"
            reason = kernel_names.none_picked(self._settings.kernels)
        else:
            self.passed_over, reason = "without kernels", "it has no instructions"
        if self._named:
            self.passed_over = ""
            yield Unread("", code, reason)
