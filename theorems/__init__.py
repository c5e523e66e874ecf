"""The catalogue. Each module uses only the public names, as a user's file does."""
