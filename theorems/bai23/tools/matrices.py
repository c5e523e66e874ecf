"""Lemma K.2, and the matrix inequalities in Lemma N.1."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.matrices import inverse_traces, sphere_nets
from attnproof.theorems.matrices.inverse_traces import trace_after_many_rows, trace_after_one_row, trace_of_an_inverse
from attnproof.theorems.matrices.sphere_nets import READING, A, form_from_a_net, matrix, net, norm_from_a_net, x

eps = nonnegative("eps")
sphere_nets.length_from_a_net.restated("bai23/lem-K.2/length", source=PAPER)
form_from_a_net.restated("bai23/lem-K.2/form", source=PAPER)
norm_from_a_net.restated("bai23/lem-K.2/operator", source=PAPER)
WITH_DATA = sphere_nets.TWO_POINTS | {"A": [[1]], "u_top": [1], "x": [1]}

operator_norm = norm(A) <= 1 / (1 - 2 * eps) * sphere_nets.highest

claims = {"1": operator_norm, "eigenvalue": sphere_nets.eigenvalue, "2": norm(x) <= 1 / (1 - eps) * sphere_nets.longest}


@Lemma(
    "bai23/lem-K.2",
    title="Norms and eigenvalues from a net of the sphere",
    source=f"{PAPER}, Lemma K.2",
    given=net | matrix | {"radius": eps < 1},
    implicit={"finite factor": ~equal(2 * eps, 1)},
    claims=claims,
    points=[WITH_DATA],
    errata={"1": "For eps above 1/2 the factor 1/(1 - 2 eps) is negative."},
    notes=READING,
).proved_by
def nets(p: Script) -> None:
    p.use(norm_from_a_net.at(...))
    p.use(form_from_a_net.at(...), "eigenvalue")
    p.use(sphere_nets.length_from_a_net.at(...))


repaired_nets = nets.repaired(
    implicit={},
    claims=claims | {"1": implies(2 * eps < 1, operator_norm)},
    points=[WITH_DATA | {"eps": 0.25}],
    notes=[READING, "The bound on the operator norm asks for eps below 1/2."],
)


inverse_traces.unit_vectors_pick_entries.restated("bai23/lem-N.1/basis", source=PAPER)
trace_after_one_row.restated("bai23/lem-N.1/example", source=PAPER)
trace_of_an_inverse.restated("bai23/lem-N.1/trace", source=PAPER)
many_examples = trace_after_many_rows.restated(
    "bai23/lem-N.1/examples",
    source=PAPER,
    notes="Examples are added one at a time, in place of the paper's argument by rank. The inverses are those of "
    "A + lam I with the first n examples, given by their bilinear forms.",
)
