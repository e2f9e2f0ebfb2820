"""A descriptor, metadata and code that disagree with each other or with the target."""
