"""The hardware as data: targets, instructions, hazards, counters and LDS."""
