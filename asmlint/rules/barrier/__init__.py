"""`barrier/`: LDS accesses of different waves that nothing orders."""
