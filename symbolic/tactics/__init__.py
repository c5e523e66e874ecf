"""Tactics for vectors, sums, quantifiers and layers. They propose steps, and the kernel checks them."""
