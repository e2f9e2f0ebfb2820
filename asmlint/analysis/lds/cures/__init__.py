"""Paddings and swizzles that rid a buffer of its bank conflicts."""
