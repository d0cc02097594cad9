"""Fitting a table that is larger than memory, or on more than one machine."""
