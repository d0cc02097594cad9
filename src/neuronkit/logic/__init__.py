"""Proofs, minimal neurons and exact networks."""
