"""Global memory: descriptors of buffers and tensors, and the memory model."""
