"""Textbook facts of probability, each stated once in general form and conditional on its citation."""

from collections.abc import Mapping

from attnproof import *

BOUCHERON = 'Boucheron, Lugosi and Massart, "Concentration Inequalities"'
DURRETT = 'Durrett, "Probability: Theory and Examples"'
VERSHYNIN = 'Vershynin, "High-Dimensional Probability"'
WAINWRIGHT = 'Wainwright, "High-Dimensional Statistics"'


def textbook(id: str, title: str, source: str, claim: Term, given: Mapping[str, Term] | None = None) -> Lemma:
    return Lemma(
        id,
        title=title,
        source=source,
        given=given or {},
        claims={"bound": claim},
        premises=[cited(title, claim, source)],
    )
