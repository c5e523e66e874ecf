"""How an author describes tokens and layers, and how the matrices are derived from that."""
