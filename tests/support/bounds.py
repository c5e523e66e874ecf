"""Bounds of the catalogue, worked out in plain floats."""

import math


def gap_by_hand(L, M, D, width, B, R, By, n, xi):
    lipschitz = L * ((1 + B**2) * (1 + B**3 * R**2)) ** (L - 1) * B * R * (1 + B * R**2 + B**3 * R**2)
    entropy = L * (3 * M * D**2 + 2 * D * width) * math.log(1 + 2 * B * lipschitz * math.sqrt(n) / By)
    return 2 * By**2 * (math.sqrt(2 * (entropy + math.log(4 / xi))) + 2) / math.sqrt(n)
