"""`syntax/`: what the assembler would refuse."""
