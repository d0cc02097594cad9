"""Scorecards and checklists: neurons that a person can add up by hand."""
