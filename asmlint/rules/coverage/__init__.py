"""`coverage/`: what could not be checked, and what would let it be."""
