"""The Network: its parts, its evaluation and its file."""
