"""From a table to a validated model, and from a model to predictions."""
