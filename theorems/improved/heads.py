"""Linear attention to the training tokens, from two ReLU heads."""

from collections.abc import Mapping, Sequence

from attnproof import *
from attnproof.theorems.bai23.prompts import N, prompt as H


def training_mean(
    query: Sequence[Term], key: Sequence[Term], value: Mapping[Term, Term], gate: tuple[Operand, Operand]
) -> list[Head]:
    """Adds the mean over the training tokens of score times value, as z = relu(z) - relu(-z).

    `gate` has a factor for the query and one for the key. Their product must bound the size of the test token's score.
    """
    return [
        Head(
            query=[*(sign * part for part in query), -gate[0] * H.one],
            key=[*key, gate[1] * (H.one - H.t)],
            value={slot: sign * (N + 1) / N * added for slot, added in value.items()},
        )
        for sign in (1, -1)
    ]
