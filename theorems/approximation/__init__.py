"""Approximation by sums of ReLUs.

Most follow Bai, Chen, Wang, Xiong and Mei, "Transformers as Statisticians" (2023), with repaired constants.
"""
