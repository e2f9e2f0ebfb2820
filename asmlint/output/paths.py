"""Name files as the services that read a report expect."""

import os
from pathlib import Path

ROOT_VARIABLES = GITHUB_ROOT, GITLAB_ROOT = "GITHUB_WORKSPACE", "CI_PROJECT_DIR"


def from_root(path: str, *variables: str) -> str:
    """Return a path with forward slashes, from the folder in the first variable that is set.

    With none set, that is the current folder. A file outside it gets its absolute path.
    """
    root = next(filter(None, map(os.environ.get, variables)), os.curdir)
    # The current folder has its links resolved, and a variable may name it through one.
    for place in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for folder in (os.path.abspath(root), os.path.realpath(root)):
            if place.is_relative_to(folder):
                return place.relative_to(folder).as_posix()
    return Path(os.path.abspath(path)).as_posix()
