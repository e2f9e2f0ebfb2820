"""Facts about a kernel: wait states, counters, lane values, banks and races."""
