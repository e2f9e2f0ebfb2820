"""Turn findings into edits: where a fix goes, and what it may not move."""
