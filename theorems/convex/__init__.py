"""Convex functions, and the rates of first-order methods."""
