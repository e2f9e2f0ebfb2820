"""Merge marked streams or reorder blocks, and derive the nops and wait counts anew."""
