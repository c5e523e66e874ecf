"""Concentration of samples: Gaussian designs, second moments and uniform laws.

Most follow Bai, Chen, Wang, Xiong and Mei, "Transformers as Statisticians" (2023), with repaired constants.
"""
