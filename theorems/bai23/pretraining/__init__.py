"""The excess loss of pretrained transformers."""
