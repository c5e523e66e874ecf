"""Lemmas J.1 and K.2, section N.2 and Proposition F.1: outside solvers, and broken twins."""

import functools
import itertools
import operator
from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import attnproof
from attnproof import Lemma, equal, norm
from attnproof.theorems.approximation import smooth_functions
from attnproof.theorems.bai23.linear import bounded_ridge
from attnproof.theorems.bai23.mixed_noise import ridge_posterior
from attnproof.theorems.matrices import sphere_nets


def refuted(lemma, claim, point):
    twin = lemma.variant(claims={"twin": claim}, errata={"twin": "broken"}, points=[point])
    return attnproof.check(twin).verdict == "refuted"


def test_the_centre_of_the_posterior_is_scikit_learns_ridge_solution():
    X, y, centre = [[1, 0], [1, 1], [0, 2]], [1, 2, 3], [Fraction(13, 27), Fraction(29, 27)]
    assert Ridge(alpha=2, fit_intercept=False).fit(X, y).coef_ == pytest.approx(np.array(centre, float))
    point = {"d": 2, "N": 3, "sigma": 1, "x": X, "y": y, "w_hat": centre}
    # The refutation certifies that this centre meets the hypothesis, and that the noise level counts d times.
    wrong = bounded_ridge.solves_ridge(ridge_posterior.w_hat, bounded_ridge.sigma**2 / bounded_ridge.N)
    assert refuted(ridge_posterior.completed_square, wrong, point)


def test_the_ridge_bound_needs_its_term_in_the_regularisation():
    point = {"d": 1, "N": 1, "x": [[0.001]], "y": [2], "w_star": [0], "w_ridge": [1000]}
    point |= {"sigma": 1, "gamma": 1e-6, "B_star": 1}
    claim = norm(bounded_ridge.w_ridge) <= bounded_ridge.B_star + 100 * bounded_ridge.sigma
    assert refuted(bounded_ridge.any_ridge, claim, point)


def test_a_net_misses_some_of_a_vectors_length():
    axes = {"d": 2, "n": 4, "v": [[1, 0], [-1, 0], [0, 1], [0, -1]], "x": [3, 4], "eps": 0.9}
    claim = norm(sphere_nets.x) <= sphere_nets.longest + sphere_nets.eps
    assert refuted(attnproof.find_result("bai23/lem-K.2/length"), claim, axes)


def test_the_cited_centres_are_those_of_the_cubes_cells():
    k, R = smooth_functions.k, smooth_functions.R
    cells = enumerate(itertools.product((-2, 0, 2), repeat=2), 1)
    places = [
        equal(smooth_functions.centre(attnproof.term(3), attnproof.term(j))[c], place)
        for j, (second, first) in cells
        for c, place in ((1, first), (2, second))
    ]
    # The point refutes "one of these fails", so all of them hold there.
    claim = ~functools.reduce(operator.and_, places)
    assert refuted(Lemma("cells", given=[equal(k, 2), equal(R, 3)], claims={"a": claim}), claim, {"k": 2, "R": 3})


def test_the_count_of_units_needs_its_logarithm():
    s = smooth_functions
    claim = s.M <= s.C_k * s.C_ell**2 / s.eps**2
    assert refuted(s.count_of_units, claim, {"k": 1, "C_ell": 1, "C_Bach": 1, "eps": 1e-6})
