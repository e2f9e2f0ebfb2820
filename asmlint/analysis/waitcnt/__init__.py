"""Wait counters: what is in flight at each instruction. See `scoreboard.py`."""
