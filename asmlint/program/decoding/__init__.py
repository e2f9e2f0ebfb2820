"""Match a statement against the instruction table, and work out what it does."""
