"""How many columns to keep, when k is not given. Start at growth.py."""
