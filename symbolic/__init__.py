"""What constructions, claims and results are; the kernel; the tactics; the prover."""
