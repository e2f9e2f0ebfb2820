"""Estimated cycles."""
