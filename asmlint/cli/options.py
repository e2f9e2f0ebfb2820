"""Give each file its options, from the configuration and the flags."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from asmlint import Linter
from asmlint.cli import files
from asmlint.cli.terminal import warn
from asmlint.config.files import Config, ConfigError, Configs
from asmlint.config.layers import RUN_KEYS, stacked
from asmlint.lint.registry import ALWAYS_SELECTED
from asmlint.rules.wording import counted


class Options:
    """The options of one run. A method raises ConfigError if a configuration is at fault."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._configs = arguments, Configs()
        self._fixed = Config() if arguments.isolated else None
        if arguments.config:
            self._fixed = self._configs.load(arguments.config)
        self._linters: dict[str, Linter] = {}

    def name(self, path: str) -> str:
        """Return what a file is called in findings and in the configuration."""
        name: str = self._arguments.stdin_filename
        return name if path == files.STDIN else path

    def text(self, path: str) -> str:
        """Return what a file holds."""
        try:
            return files.read(path)
        except OSError as error:
            raise ConfigError(f"cannot read {self.name(path)}: {error.strerror}") from None

    def _config(self, path: str) -> Config:
        return self._fixed or self._configs.above(self.name(path))

    def excludes(self, path: str) -> bool:
        """Say whether the configuration leaves a file out."""
        return self._config(path).excludes(self.name(path))

    def of(self, path: str) -> dict[str, Any]:
        """Return a file's options."""
        return stacked(self._config(path).options_for(self.name(path)), self._arguments.layer)

    def linter(self, path: str) -> Linter:
        """Return a file's linter."""
        keywords = {key: value for key, value in self.of(path).items() if key not in RUN_KEYS}
        if (key := repr(keywords)) not in self._linters:
            here = os.path.join(os.getcwd(), "")
            keywords["include_dirs"] = (
                d.removeprefix(here) for d in keywords.get("include_dirs", ())
            )
            linter = self._linters[key] = self._config(path).linter(self.name(path), keywords)
            in_full = getattr(self._arguments, "output_format", "") == "full"
            linter.settings = replace(linter.settings, cures=in_full)
        return self._linters[key]

    def validate(self, paths: Iterable[str]) -> None:
        """Raise ConfigError if a file has no valid options. Warn if they leave it no rule."""
        if idle := [path for path in paths if self.linter(path).codes <= ALWAYS_SELECTED]:
            others = f" and {counted(len(idle) - 1, 'other file')}" if len(idle) > 1 else ""
            warn(f"`select` and `ignore` leave no rule to check {self.name(idle[0])}{others} with")
