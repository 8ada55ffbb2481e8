"""The scikit-learn style classes. Each checks its input, calls one solver and stores the result."""
