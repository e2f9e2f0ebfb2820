"""`run/`: what the emulator saw. These rules have no checks, and only `asmlint run` gives them."""
