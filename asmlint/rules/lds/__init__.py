"""`lds/`: LDS accesses that are slower than they need be."""
