"""The lock file: what each result says, and what has changed since."""
