"""What an editor asks about a kernel on demand."""
