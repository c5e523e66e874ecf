"""Testing the data before choosing an algorithm."""
