"""Launch files, which keep the launches of a kernel beside it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asmlint.config.files import ConfigError, parse_toml
from asmlint.syntax.vocabulary import did_you_mean

SUFFIX = ".launch.toml"
_SIZES = (int, list)
# Each key, with the types that it can have and those of their items.
_KEYS: dict[str, tuple[tuple[type, ...], tuple[type, ...]]] = {
    "grid": (_SIZES, (int,)),
    "args": ((list,), (str,)),
    "workgroup-size": (_SIZES, (int,)),
    "workgroups": ((list,), _SIZES),
    "kernel": ((str,), ()),
    "packed": ((bool,), ()),
    "tolerance": ((int, float), ()),
    **dict.fromkeys(("dynamic-lds", "seed", "max-steps"), ((int,), ())),
    "expect": ((dict,), (str,)),
}


def beside(kernel: str) -> str:
    """Return the name of a kernel's own launch file."""
    return os.path.splitext(kernel)[0] + SUFFIX


def read_launches(path: str) -> list[dict[str, Any]]:
    """Return each `[[launch]]` over the keys at the top, with `_` for `-`. Raise ConfigError."""
    try:
        common = parse_toml(path, Path(path).read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    launches = common.pop("launch", [{}])
    if not (
        isinstance(launches, list) and launches and all(isinstance(one, dict) for one in launches)
    ):
        raise ConfigError(f"{path}: `launch` must be tables, each under `[[launch]]`")
    return [_checked(path, common | one) for one in launches]


def _checked(path: str, launch: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in launch.items():
        if key not in _KEYS:
            raise ConfigError(f"{path}: unknown key `{key}`{did_you_mean(key, _KEYS)}")
        types, item_types = _KEYS[key]
        items = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        if type(value) not in types or not all(type(item) in item_types for item in items):
            raise ConfigError(f"{path}: `{key}` cannot be {value!r}")
    return {key.replace("-", "_"): value for key, value in launch.items()}
