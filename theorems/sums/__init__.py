"""Sums and recurrences."""
