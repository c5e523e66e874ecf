"""Terms, networks, proofs and results as plain data. Nothing here searches."""
