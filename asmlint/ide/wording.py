"""Messages in an editor's words, where they would name a flag of the command line."""

from __future__ import annotations

import re

_INSTEAD = (
    (r"pass --target gfx942(?=, or add|$)", "pick one with the quick fix"),
    (r"pass --target\b", "list both under `target` in asmlint.toml"),
    (r"pass --workgroup-size", "add a comment such as `; asmlint: workgroup-size=256`"),
    (r"pass --wave-size", "use the setting `waveSize`"),
    (r"with -I\b", "in the setting `includePaths`"),
    (r"pass -D \S+=VALUE", "in the setting `defines`"),
    (r"-D (\S+)=VALUE", r"`\1`"),
)


def reworded(message: str) -> str:
    """Return a finding's message."""
    for flag, words in _INSTEAD if " -" in message else ():
        message = re.sub(flag, words, message)
    return message


def lacks_target(message: str) -> bool:
    """Say whether picking a target would cure a finding."""
    return re.search(_INSTEAD[0][0], message) is not None
