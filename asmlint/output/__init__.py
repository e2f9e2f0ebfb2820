"""Findings to text for people and programs."""
