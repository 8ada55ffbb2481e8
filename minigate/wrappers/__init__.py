"""Searches that add or drop one column at a time, around any model. Start at wrappers.py."""
