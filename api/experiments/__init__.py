"""Trained transformers beside the constructed ones."""
