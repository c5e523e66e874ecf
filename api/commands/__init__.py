"""The commands that work on checked results or on claim text."""
