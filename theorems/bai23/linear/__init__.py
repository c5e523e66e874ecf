"""The risks of in-context least squares and ridge regression."""
