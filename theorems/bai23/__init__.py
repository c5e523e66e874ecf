"""Bai, Chen, Wang, Xiong and Mei, "Transformers as Statisticians: Provable In-Context Learning with In-Context
Algorithm Selection" (ES-FoMo workshop at ICML 2023)."""

PAPER = 'Bai, Chen, Wang, Xiong and Mei, "Transformers as Statisticians" (2023)'
