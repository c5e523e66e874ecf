"""Runs the checks and simulations of many results."""
