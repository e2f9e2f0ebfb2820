"""The dependency graph: what must come before each piece, and what must have ended by then."""
