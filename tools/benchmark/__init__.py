"""Speed and memory, always beside llvm-mc in the same run."""
