"""Global memory: pointers, buffer descriptors, scopes, and lanes that overlap."""
