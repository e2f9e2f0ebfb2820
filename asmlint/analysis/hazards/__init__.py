"""Hazards: instructions that follow each other too closely. See `recognizer.py`."""
