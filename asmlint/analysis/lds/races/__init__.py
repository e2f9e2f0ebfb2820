"""The order between waves: barrier intervals, what may clash in them, and the cures."""
