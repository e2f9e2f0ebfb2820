"""Configuration files, which the command line and the server share."""
