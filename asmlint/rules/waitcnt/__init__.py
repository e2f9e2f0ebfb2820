"""`waitcnt/`: the first use of something that has not arrived."""
