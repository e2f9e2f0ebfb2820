"""Definitions, references, the outline and renaming."""
