"""Numerics that test a claim against the weights."""
