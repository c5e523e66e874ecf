"""Facts on layers with any weights, and small layers to reuse.

Most follow Bai, Chen, Wang, Xiong and Mei, "Transformers as Statisticians" (2023), with repaired constants.
"""
