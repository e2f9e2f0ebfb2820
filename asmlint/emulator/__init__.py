"""Run a kernel on the CPU, with sanitizers. `launching.py` is the way in.

Many waves run at once: an array has an axis each for the workgroup, the wave and the lane, and an
axis along which nothing differs keeps the length 1. Only the modules inside import NumPy.
"""
