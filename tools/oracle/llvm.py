"""Run LLVM's programs."""

import subprocess

MAJOR = 22  # the layouts in `tables` belong to this release
TRIPLE = "amdgcn-amd-amdhsa"


class OracleError(Exception):
    """LLVM is missing, or refuses its input."""


def run(tool: str, *arguments: str, text: str = "") -> str:
    """Return what a tool prints."""
    command = [f"{tool}-{MAJOR}", *arguments]
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise OracleError(f"{command[0]} not found: install llvm-{MAJOR}") from None
    if done.returncode:
        start = max(done.stderr.find("*** Bad machine code"), 0)  # it follows the whole function
        raise OracleError(f"{command[0]} failed: {done.stderr[start : start + 1000]}")
    return done.stdout


def target_flags(subtarget: str, *features: str) -> tuple[str, str]:
    """Return the options that choose a processor, with some features on and XNACK off."""
    return f"-mcpu={subtarget}", ",+".join(("-mattr=-xnack", *features))
