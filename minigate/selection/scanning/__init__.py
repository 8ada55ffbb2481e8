"""Cheap tests of every column against a residual. Start at scans.py."""
