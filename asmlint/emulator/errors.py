"""Why a kernel cannot be launched, or cannot go on."""

_MOST_LISTED = 20


class LaunchError(ValueError):
    """The launch does not fit the kernel. The message says what would."""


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
    listed = "".join(f"\n  {name}" for name in kernels[:_MOST_LISTED])
    rest = "\n  ..." if kernels[_MOST_LISTED:] else ""
    return LaunchError(
        f"there are {len(kernels)} kernels; choose one by name or target:{listed}{rest}"
    )
