"""The general results on solvers that the improved networks run."""

from attnproof import *
from attnproof.theorems.approximation.interpolation import interpolation_error
from attnproof.theorems.convex.accelerated_descent import accelerated_descent_rate
from attnproof.theorems.convex.stable_descent import errors_stay_bounded
from attnproof.theorems.matrices import doubling as doublings
from attnproof.theorems.matrices.chebyshev import chebyshev_iteration_rate, chebyshev_polynomials_are_small
from attnproof.theorems.matrices.doubling import doubling_keeps_invariants, doubling_solves_the_system
from attnproof.theorems.matrices.symmetric_maps import norm_from_eigenvalues

accelerated_convergence = accelerated_descent_rate.restated(
    "improved/lasso-fista/descent", notes="The hypotheses are those of Proposition F.3."
)
stable_descent = errors_stay_bounded.restated("improved/glm-interpolated/descent")
spectral_radius = norm_from_eigenvalues.restated("improved/ridge-momentum/spectral-radius")
chebyshev_polynomials_are_small.restated("improved/ridge-momentum/chebyshev")
chebyshev_iteration = chebyshev_iteration_rate.restated("improved/ridge-momentum/iteration")
doubling_keeps_invariants.restated("improved/ridge-doubling/step")
doubling_weights = doublings.doubling_scalars_are_moderate.restated("improved/ridge-doubling/weights")
doubling = doubling_solves_the_system.restated("improved/ridge-doubling/iteration")
interpolation = interpolation_error.restated("improved/glm-interpolated/interpolant")
