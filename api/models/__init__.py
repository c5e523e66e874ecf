"""Networks at given values, which can be run."""
