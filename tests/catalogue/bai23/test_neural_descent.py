"""Gradient descent on a two-layer neural network, against torch autograd and against broken twins."""

import inspect

import numpy as np
import pytest

import attnproof
from attnproof import exp, sum_of_relus
from attnproof.theorems.bai23.two_layer_network import approximants, box, step as neural_step

torch = pytest.importorskip("torch")

K, d, N, L, ETA, EPS = 2, 2, 6, 3, 1, 0.16
LIMITS = np.array([0.7, 0.7, 1] * K)
START = np.array([0.6, -0.4, 0.95, -0.5, 0.3, -0.2])
X = np.random.default_rng(0).uniform(-0.7, 0.7, (N + 1, d))
Y = 0.8 + X[:N, 0] / 4


def sigmoid(z):
    return 1 / (1 + exp(-z))


def slope(z):
    return sigmoid(z) * (1 - sigmoid(z))


@pytest.fixture(scope="module")
def values():
    targets = (
        lambda a, b, c: a * sigmoid(b) * slope(c),
        lambda a, b: a * slope(b),
        lambda a, b: sigmoid(a) * sigmoid(b),
        lambda a, b: a * sigmoid(b),
    )
    sums = (sum_of_relus(target, radius=1, error=0.01).units for target in targets)  # 0.01 is eps / (4 K^2 R)
    bounds = {"Bx": 1, "By": 1, "Bv": 1, "Ba": 1, "Cw": 5}
    return {"K": K, "d": d, "N": N, "L": L, "eta": ETA, **bounds, **approximants(*sums), **box(LIMITS.tolist())}


def predict(w, points):
    neurons = w.reshape(K, d + 1)
    return torch.sigmoid(torch.tensor(points) @ neurons[:, :d].T) @ neurons[:, d]


def gradient(at):
    w = torch.tensor(at, requires_grad=True)
    (((predict(w, X[:N]) - torch.tensor(Y)) ** 2).mean() / 2).backward()
    return w.grad.numpy()


def test_each_layer_follows_autograd_within_its_bound(values, tmp_path):
    attnproof.build("bai23/thm-H.3/repaired", **values, eps=EPS).export(tmp_path / "neural.safetensors")
    states = attnproof.load(tmp_path / "neural.safetensors").states([X[:N]], [Y], [X[N]], w=[START])
    iterates = np.array([state[0][d + 1 : -2, -1] for state in states])
    exact = np.clip([w - ETA * gradient(w) for w in iterates[:-1]], -LIMITS, LIMITS)
    misses = np.linalg.norm(iterates[1:] - exact, axis=1)
    assert len(misses) == L
    assert misses.max() <= ETA * EPS / 10  # a tenth of the bound, so that standing still would not pass
    assert np.linalg.norm(np.diff(iterates, axis=0), axis=1).min() > 4 * misses.max()
    assert iterates[1][2] == pytest.approx(1)  # the projection was at work


def test_the_corollary_predicts_with_its_last_weights(values):
    model = attnproof.build("bai23/cor-H.1/repaired", **values | {"L": 1}, eps=4 * EPS)
    query = model.forward([X[:N]], [Y], [X[N]], w=[START])[0][:, -1]
    expected = predict(torch.tensor(query[d + 1 : -2]), X[N:]).item()
    assert expected > 0.2
    assert abs(query[d] - expected) <= K * 0.01


@pytest.mark.parametrize("id", ["prop-I.2", "thm-H.3/repaired", "cor-H.1/repaired"])
def test_each_construction_can_be_traced(cli, id):
    outcome = cli("trace", f"bai23/{id}")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [("R * (H.one - H.t))", "R / 100 * (H.one - H.t))"), ("neuron(k)], -H.one * e(k))", "neuron(k)], H.one * e(k))")],
)
def test_a_layer_with_a_low_gate_or_a_wrong_sign_is_refuted(write, old, new):
    source = inspect.getsource(neural_step)
    assert old in source
    twin = f"{source.replace(old, new)}\ntwin = corrected_layer.variant(id='twin', errata={{'map': 'broken'}})\n"
    assert attnproof.check(f"{write('twin.py', twin)}::twin").verdict == "refuted"
