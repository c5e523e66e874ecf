"""Floating-point search. It proposes points and conjectures, and decides nothing."""
