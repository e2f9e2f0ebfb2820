"""Streams: runs of instructions that their author has marked to be interleaved."""
