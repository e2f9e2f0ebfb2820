"""Runs the waves of a workgroup in step over those values, until nothing new can happen."""
