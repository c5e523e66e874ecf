"""Symmetric maps, polynomial solvers, nets of the sphere and traces."""
