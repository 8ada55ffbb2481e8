"""From a table to the `Problem` that scans and races work on. Start at preparation.py."""
