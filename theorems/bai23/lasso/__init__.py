"""The Lasso and sparse regression."""
