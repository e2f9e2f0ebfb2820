"""What an instruction computes, written with its own operands."""
