"""Concentration of samples: Gaussian designs, second moments and uniform laws."""
