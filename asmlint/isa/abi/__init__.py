"""How a kernel is described in a code object, and what it is launched with."""
