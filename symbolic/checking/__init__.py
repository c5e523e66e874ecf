"""From a result to its report: the proofs, the search for counterexamples, and what was found."""
