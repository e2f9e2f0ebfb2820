"""`suppression/`: the comments that silence findings, and what can be wrong with them."""
