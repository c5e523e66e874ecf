"""Selecting among predictors by their validation loss."""
