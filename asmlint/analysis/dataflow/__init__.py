"""What def-use chains say: the constants, pointers and loop conditions of a kernel."""
