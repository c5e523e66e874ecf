"""Facts on layers with any weights, and small layers to reuse."""
