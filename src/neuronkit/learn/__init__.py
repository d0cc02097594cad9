"""Learners: a Dataset in, a Network out."""
