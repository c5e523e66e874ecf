"""Lemma D.1 and Corollary M.1: attention tests whether the labels are binary."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import N
from attnproof.theorems.bai23.testing.scratch import with_scratch

eps_test = positive("eps_test")
half = term(1) / 2
narrow = eps_test <= half
H = with_scratch(score=Scalar(value=0), flag=Scalar(value=0))

distance = define("dist", lambda y: Min(abs(y), abs(y - 1)))
psi = define("psi", lambda y: Max(0, 1 - distance(y) / eps_test))
threshold = define("threshold", lambda s: relu(2 * s - 1) - relu(2 * s - 2))
Psi_binary = define("Psi_binary", mean(H.train, lambda j: psi(j.y)))
Psi_thres = define("Psi_thres", threshold(Psi_binary))
binary_labels = forall(H.train, lambda j: equal(j.y, 0) | equal(j.y, 1))


def labels_avoid(margin: Term) -> Term:
    return forall(H.train, lambda j: distance(j.y) >= margin)


def units(width: Term) -> list[tuple[int, Term]]:
    """The weight and the kink of each ReLU: a tent around 0, and a tent around 1."""
    return [(weight, centre + side * width) for centre in (0, 1) for weight, side in ((1, -1), (-2, 0), (1, 1))]


tents = define("tents", lambda y, width: sum(weight * relu(y - kink) for weight, kink in units(width)) / width)
Psi_tents = define("Psi_tents", lambda width: mean(H.train, lambda j: tents(j.y, width)))


def type_check(target: Term) -> Attention:
    return Attention(
        Head(query=[H.one, -kink * H.one], key=[H.y, H.one], value={target: (N + 1) / N * weight / eps_test * H.t})
        for weight, kink in units(eps_test)
    )


def threshold_heads(source: Term, target: Term) -> list[Head]:
    return [
        Head(query=2 * source - H.one, key=H.one, value={target: H.one}),
        Head(query=2 * source - 2 * H.one, key=H.one, value={target: -H.one}),
    ]


statistic = Lemma(
    "bai23/lem-D.1/statistic",
    on=H,
    title="The values of the binary type check",
    source=f"{PAPER}; steps in the proofs of Lemma D.1 and Proposition M.4",
    claims={
        "six ReLUs": implies(narrow, equal(Psi_tents(eps_test), Psi_binary)),
        "binary labels": implies(binary_labels, equal(Psi_binary, 1) & (Psi_tents(eps_test) >= 1)),
        "distant labels": implies(labels_avoid(eps_test), equal(Psi_binary, 0)),
        "count": Psi_binary <= mean(H.train, lambda j: indicator(distance(j.y) <= eps_test)),
        "range": (Psi_binary >= 0) & (Psi_binary <= 1),
        "threshold": forall(Reals, lambda s: equal(threshold(s), Min(1, Max(0, 2 * s - 1)))),
    },
    notes=[
        "The proof of Proposition M.4 treats 'count' as an equation. Its bound needs only the inequality.",
        "The claim 'threshold' is equation (36).",
    ],
)

READING = [
    "The width of the test is called eps_test. The output goes to a blank row; the printed V adds it to x[1].",
    "psi is read as the larger of the two tents. At the counterexample, any other reading gives the same value.",
]
OVERLAP = "No range is given for the width. Above 1/2 the two tents overlap, and the six ReLUs add them."
WIDE_TEST = {"d": 1, "N": 1, "Bx": 1, "By": 1, "x": [[1]], "x_query": [1], "eps_test": 2}


def six_relus_are_psi(p: Script) -> None:
    p.use(statistic, "six ReLUs")


binary_test = Lemma(
    "bai23/lem-D.1",
    type_check(H.score),
    on=H,
    title="The binary type check",
    source=f"{PAPER}, Lemma D.1",
    maps={H.score: Psi_binary},
    layers=exactly(1),
    heads=exactly(6),
    norm=18 / eps_test,
    points=[WIDE_TEST | {"y": [0]}],
    errata={"map": OVERLAP, "norm": "The queries hold the width, so the bound fails for a wide test."},
    notes=[*READING, "The bound on the norm is from the proof."],
)
repaired_binary_test = binary_test.repaired(
    given={"narrow test": narrow}, proof=six_relus_are_psi, notes="The width is at most 1/2. The weights are unchanged."
)

thresholded_test = Corollary(
    "bai23/cor-M.1",
    Transformer(
        Stated(type_check(H.score), {H.score: Psi_tents(eps_test)}),
        Stated(Attention(threshold_heads(H.score, H.flag)), {H.flag: threshold(Psi_tents(eps_test))}),
    ),
    on=H,
    title="Thresholded binary test",
    source=f"{PAPER}, Corollary M.1",
    layers=exactly(2),
    heads=6,
    claims={"test": lambda out: forall(out.all, lambda i: equal(i.flag, Psi_thres))},
    points=[WIDE_TEST | {"y": [-0.5]}],
    errata={"test": OVERLAP},
    notes=[
        *READING,
        "The paper gives the second layer's function, so its matrices are ours.",
        "The order 1/eps_test of the norm is read as a claim on narrow tests, and is proved with the repair.",
    ],
)


@thresholded_test.repaired(
    given={"narrow test": narrow}, norm=18 / eps_test, notes="The width is at most 1/2. The weights are unchanged."
).proved_by
def repaired_thresholded_test(p: Script) -> None:
    same = p.have(forall(Reals, lambda s, t: implies(equal(s, t), threshold(s) <= threshold(t))))
    six_relus_are_psi(p)
    p.have(equal(threshold(Psi_tents(eps_test)), Psi_thres), using=[at(same, Psi_tents(eps_test), Psi_binary)])
