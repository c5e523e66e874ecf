"""`build` and `admits` never take an unchecked hypothesis for a met one."""

import numpy as np
import pytest

import attnproof as ap
from attnproof import equal, forall, implies

H = ap.Tokens(query=1, x=ap.Scalar(), y=ap.Scalar(value=0))
g, (eta, beta) = ap.function("g"), ap.positive("eta beta")


def admitted(given, data, **values):
    result = ap.Theorem("r", ap.MLP({H.y: ap.relu(H.x)}), on=H, given={"h": given}, layers=1)
    return ap.build(result, **values).admits(np.array(data, float))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (H.x > 0, [False, False, True, True]),
        (~equal(H.x, 0), [True, False, True, True]),
        (~(H.x <= 1), [False, False, False, True]),
        (ap.indicator((H.x <= 1) & (H.x >= 0)) >= 1, [False, True, True, False]),
        (H.x <= 1, [True, True, True, True]),
        (implies(H.x > 0, ap.log(H.x) >= 0), [True, True, False, True]),
        (~(ap.log(H.x) >= 0), [False, False, True, False]),
        (forall(ap.Reals, lambda u: H.x * u <= 1), [False, True, False, False]),
        (forall(ap.Reals, lambda u: H.x * u**2 >= 0), [False, True, True, True]),
    ],
)
def test_boundaries_and_undefined_values(given, expected):
    found = admitted(given, [-1, 0, 1e-30, 1 + 1e-14])
    assert (list(found.prompts), found.unchecked) == (expected, {})


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (forall(ap.Naturals, lambda n: H.x**n <= 2), {}),
        (forall(ap.Reals, lambda u: H.x * ap.exp(u) <= 10**30), {}),
        (~forall(ap.Naturals, lambda n: H.x * n <= 100), {}),
        (forall(ap.Reals, lambda u: g(u) <= 10**9), {"g": ap.log}),
        (ap.minimises(ap.vectors("w", 1), lambda u: u @ u - 99 * ap.exp(-((u[1] - 9 * H.x) ** 2))), {}),
        (eta <= 1 / beta, {"eta": 50}),
        (ap.expectation(ap.gaussian) >= H.x, {}),
    ],
)
def test_what_is_not_decided_is_never_admitted(given, values):
    found = admitted(given, [1.1], **values)
    if found.prompts.all():
        assert list(found.unchecked) == ["h"]
        with pytest.raises(ap.InputError, match="unchecked"):
            bool(found)
    else:
        assert "g" in values and not found


def test_build_refuses_values_that_no_others_can_complete():
    with pytest.raises(ap.InputError, match="cannot hold"):
        admitted((eta <= 1 / beta) & (beta >= 1), [0], eta=50)


def test_overflow_and_underflow_decide_nothing():
    assert admitted(ap.exp(H.x) >= 1, [800, -800, 1])["h"].tolist() == [True, False, True]
    assert admitted(ap.exp(H.x) <= ap.exp(H.x - 1), [800, -800, 1])["h"].tolist() == [False] * 3
    assert admitted(H.x**2 <= eta, [1e-200, 0], eta=1e-250)["h"].tolist() == [True, True]
    assert admitted(H.x * H.x > 0, [1e-200, 0])["h"].tolist() == [True, False]
