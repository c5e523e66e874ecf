"""Appendix F: concentration, approximation, and layers in parallel."""
