"""Learners: examples in, a Network out."""
