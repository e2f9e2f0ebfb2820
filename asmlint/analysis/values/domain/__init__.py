"""The values that a register can have while the inputs are unknown, and their arithmetic."""
