"""The one way from a table to a learner: targets, datasets, and preparing them."""
