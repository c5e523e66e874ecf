"""Approximation by sums of ReLUs."""
