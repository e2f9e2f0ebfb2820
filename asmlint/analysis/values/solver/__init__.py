"""Settles a path condition: proves that it cannot hold, or finds inputs for which it does."""
