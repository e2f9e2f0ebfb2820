"""`perf/`: nops, waits and barriers that nothing needs. Off unless selected."""
