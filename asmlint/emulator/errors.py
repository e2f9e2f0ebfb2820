"""Why a kernel cannot be launched, or cannot go on."""

from collections.abc import Sequence

_MOST_LISTED = 20


class LaunchError(ValueError):
    """The launch does not fit the kernel. The message says what would.

    `items` follow it, each on a line.
    """

    def __init__(self, message: str, items: Sequence[str] = ()) -> None:
        super().__init__("\n  ".join((message, *items)))
        self.message, self.items = message, items


class UnsupportedError(Exception):
    """Something that is not emulated. The message goes on from the instruction's name."""


def require_numpy() -> None:
    """Raise ImportError, with what to install, unless NumPy is there."""
    try:
        from numpy import bitwise_count  # noqa: F401 (new in NumPy 2)
    except ImportError as error:
        message = "running a kernel needs NumPy 2; install it with `pip install 'asmlint[run]'`"
        raise ImportError(message) from error


def ambiguous(kernels: list[str]) -> LaunchError:
    """Return the error for a file that has several kernels to choose from."""
    listed = [*kernels[:_MOST_LISTED], "..."] if kernels[_MOST_LISTED:] else kernels
    return LaunchError(f"there are {len(kernels)} kernels; choose one by name or target:", listed)
