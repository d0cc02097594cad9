"""A Network in words, metrics and geometry."""
