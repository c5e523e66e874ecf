"""Results as their authors state them."""
