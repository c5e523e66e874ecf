"""Weights and forward passes, which see no claim; and the search and cross-checks, which do."""
