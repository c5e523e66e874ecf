"""Sums of ReLUs that approximate a smooth function."""
