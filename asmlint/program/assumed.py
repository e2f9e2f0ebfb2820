"""Where the values that an author supplies with `; asmlint: assume` take effect."""

from collections.abc import Iterator

from asmlint.program.code import Code
from asmlint.program.kernels import Kernel
from asmlint.program.places import Place


def _lines(code: Code) -> list[int]:
    return [origin.outermost.line for origin in code.origins] if code.unit.assumed else []


def assumed_at_launch(code: Code) -> dict[int, int]:
    """Return the values, by register, that the comments above all code give."""
    first = min(_lines(code), default=0)
    return {register: value for line, register, value in code.unit.assumed if line < first}


def assumed_values(kernel: Kernel) -> Iterator[tuple[Place, int, int]]:
    """Yield each place with the register that is given a value there.

    A comment applies after the instruction on its line, or else before the next. Above all code,
    it applies after every scalar load of the register, and at launch (`assumed_at_launch`).
    """
    code = kernel.code
    lines = _lines(code)
    for line, register, value in code.unit.assumed:
        if line < min(lines):
            for index, op in enumerate(code.ops):
                if "smem" in op.desc.tags and op.writes >> register & 1:
                    yield Place(index, below=True), register, value
        elif on_line := [index for index, at in enumerate(lines) if at == line]:
            yield Place(on_line[-1], below=True), register, value
        elif later := [(at, index) for index, at in enumerate(lines) if at > line]:
            yield Place(min(later)[1]), register, value
