"""The trusted code. It imports no search code, and `docs/trust.md` lists its rules."""
