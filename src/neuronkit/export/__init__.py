"""A Network as code for other systems."""
