"""Terms, their normal forms, and the solver."""
