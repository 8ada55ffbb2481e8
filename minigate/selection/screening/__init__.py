"""Cheap looks at every column, by sums against the working model's residuals.

A screen only nominates terms. It need not be calibrated, since `prune` then tests them.
"""
