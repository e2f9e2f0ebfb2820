"""Statements to kernels: registers read and written, descriptors, control flow."""
