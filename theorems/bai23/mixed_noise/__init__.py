"""Ridge regression under an unknown noise level."""
