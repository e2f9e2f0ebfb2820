"""A value or a condition that is lost, or is not the one that was meant."""
