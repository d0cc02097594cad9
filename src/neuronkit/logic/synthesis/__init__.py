"""Small networks of threshold neurons for Boolean functions."""
