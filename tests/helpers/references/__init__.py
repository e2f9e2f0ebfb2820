"""What each opcode computes, written a second time in plain Python, to test the semantics by.

A reference gets the inputs as Python numbers in `x`, with `x.n` the width of the result. It returns
the result `d`, or a dictionary of results, or None for inputs that it does not cover.
"""

from references.floats import code_of, rounded
from references.integers import reference_for

__all__ = ["code_of", "reference_for", "rounded"]
