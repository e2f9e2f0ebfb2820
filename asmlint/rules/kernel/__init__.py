"""`kernel/`: what assembles and then fails, for reasons that no wait cures."""
