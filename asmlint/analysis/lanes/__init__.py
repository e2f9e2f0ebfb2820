"""Recover the LDS address of every lane by running a slice of the kernel for each wave."""
