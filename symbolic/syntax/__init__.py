"""How terms are written, read and printed."""
