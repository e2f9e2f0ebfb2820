"""The hazard table: which instructions must not follow each other too closely."""
