"""From what the user names to results and values."""
