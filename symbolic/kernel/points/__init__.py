"""Certified values at a point."""
