"""Gradient descent in context, and ridge regression."""
