"""Ranges of turns."""

from collections.abc import Callable

from attnproof import *


def up_to(last: Operand, body: Callable[[Term], Term]) -> Term:
    return forall(Naturals, lambda t: implies(t <= last, body(t)))
