"""The forward passes. They see weights, and never a claim."""
