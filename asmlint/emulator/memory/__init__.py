"""Global memory, LDS and scratch, with their bounds and their races."""
