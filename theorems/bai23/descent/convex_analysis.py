"""Propositions F.2 and F.3, and the other facts on descent that the proofs take as known."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.convex.contraction import inexact_descent_contracts
from attnproof.theorems.convex.gradient_descent import gradient_descent_rate
from attnproof.theorems.convex.inexact_descent import errors_add_up, gradient_is_cocoercive
from attnproof.theorems.convex.local_convergence import inexact_descent_rate
from attnproof.theorems.convex.proximal_descent import proximal_descent_is_bounded, proximal_descent_rate
from attnproof.theorems.convex.proximal_map import prox_is_nonexpansive

proximal_map = prox_is_nonexpansive.restated("bai23/prop-F.3/prox", source=PAPER)
convergence = gradient_descent_rate.restated("bai23/prop-F.2", source=f"{PAPER}, Proposition F.2")
proximal_convergence = proximal_descent_rate.restated(
    "bai23/prop-F.3",
    source=f"{PAPER}, Proposition F.3",
    notes="The statement writes GD for PGD in places, an evident typo. The regulariser takes finite values.",
    claims={"1": "falls", "2": "approaches", "3": "rate"},
)
proximal_guarantee = proximal_descent_is_bounded.restated("bai23/prop-F.3/corollary", source=PAPER)
gradient_is_cocoercive.restated("bai23/lem-H.1/cocoercive", source=PAPER)
accumulation = errors_add_up.restated("bai23/lem-H.2/general", source=PAPER)
contraction = inexact_descent_contracts.restated("bai23/prop-M.4/descent", source=PAPER)
inexact_convergence = inexact_descent_rate.restated("bai23/thm-K.1/descent", source=PAPER)
