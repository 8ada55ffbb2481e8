"""The classical statistics: descent, least squares, filter scores, the Lasso and trees.

Arrays in, records out. docs/classical.md and docs/regression.md explain each.
"""
