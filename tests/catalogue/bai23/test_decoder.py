"""Decoders, layers in parallel and the sharper Lasso: the networks against outside solvers, and their broken twins."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso

import attnproof
from attnproof import MLP, Head, Layer, Transformer, relu
from attnproof.theorems.attention import parallel_layers
from attnproof.theorems.bai23.descent import decoder_descent, decoder_format
from attnproof.theorems.bai23.lasso import descent as sparse_descent

SQUARE_LOSS = {"M": 2, "C": 4, "a": [0.5, -0.5], "b": [-0.5, 0.5], "c": [2, -2], "e": [0, 0]}


def examples(d, N, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N + 1, d))
    return X / (1.001 * np.linalg.norm(X, axis=1, keepdims=True)), rng.uniform(-1, 1, N)


def alternating(X, y):
    x_row, y_row = np.zeros((2 * len(y) + 1, X.shape[1])), np.zeros(2 * len(y) + 1)
    x_row[::2], y_row[1::2] = X, y
    return x_row, y_row


def reloaded(model, tmp_path):
    model.export(tmp_path / "model.safetensors")
    return attnproof.load(tmp_path / "model.safetensors")


@pytest.mark.parametrize("N", [1, 2, 7])
def test_the_conversion_copies_each_covariate_to_its_label(tmp_path, N):
    X, y = examples(3, N)
    x_row, y_row = alternating(X, y)
    model = reloaded(attnproof.build("bai23/prop-G.1/repaired", d=3, N=N), tmp_path)
    before, *_, after = (state[0] for state in model.states(x=[x_row], y=[y_row]))
    assert np.allclose(after[:3].T, np.repeat(X, 2, axis=0)[:-1])
    assert np.allclose(after[3:], before[3:])


def test_the_printed_conversion_mixes_two_covariates():
    model = attnproof.build("bai23/prop-G.1", d=1, N=2)
    x_row, y_row = alternating(np.array([[1.0], [2], [3]]), np.ones(2))
    assert np.allclose(model.forward(x=[x_row], y=[y_row])[0, 0], [1, 1.5, 2, 2, 3])


def test_each_covariate_token_runs_descent_on_the_examples_before_it(tmp_path):
    d, N, L, eta = 3, 6, 9, 0.7
    X, y = examples(d, N)
    x_row, y_row = alternating(X, y)
    converted = attnproof.build("bai23/prop-G.1/repaired", d=d, N=N).forward(x=[x_row], y=[y_row])[0]
    model = attnproof.build("bai23/sec-G.3", d=d, N=N, L=L, eta=eta, Bx=1, By=1, Bw=8, eps=1e-9, **SQUARE_LOSS)
    tokens = reloaded(model, tmp_path).forward(x=[converted[:d].T], y=[converted[d]])[0]
    for n in range(1, N + 1):
        w = np.zeros(d)
        for _ in range(L):
            w -= eta * X[:n].T @ (X[:n] @ w - y[:n]) / n
        assert np.allclose(tokens[d + 1 : 2 * d + 1, 2 * n], w)
        assert tokens[d, 2 * n] == pytest.approx(w @ X[n])


def broken(result, claim, **changes):
    """The claim, in a twin that is searched before any proof is tried."""
    return attnproof.check(result.variant(proof=None, errata={claim: "broken on purpose"}, **changes))[0][claim]


def one_layer(weights, name, tokens):
    Q, K, V, W, U = (np.array(weights[f"{letter}_{name}"], float) for letter in "QKVWU")
    scores = np.maximum(np.einsum("mak,ki,mal,lj->mij", Q, tokens, K, tokens), 0)
    tokens = tokens + np.einsum("mij,mak,kj->ai", scores, V, tokens) / tokens.shape[1]
    return tokens + U @ np.maximum(W @ tokens, 0)


def test_a_joined_layer_computes_both_networks(tmp_path):
    rng = np.random.default_rng(0)
    shared, own = np.arange(6) < 2, {"1": np.isin(np.arange(6), (2, 3)), "2": np.arange(6) > 3}
    weights = {"D": 6, "N": 4}
    for name, heads, width in (("1", 2, 3), ("2", 3, 5)):
        reads, writes = shared | own[name], own[name][:, None]
        Q, K, V = rng.integers(-2, 3, (3, heads, 6, 6)) * reads
        W, U = rng.integers(-2, 3, (width, 6)) * reads, rng.integers(-2, 3, (6, width)) * writes
        given = {"M": heads, "width": width, "Q": Q, "K": K, "V": V * writes, "W": W, "U": U}
        weights |= {f"{key}_{name}": np.array(value).tolist() for key, value in given.items()}
    tokens = rng.normal(size=(6, 4))
    joined = reloaded(attnproof.build("bai23/prop-F.5", **weights), tmp_path).forward(h=[tokens.T])[0]
    assert np.allclose(joined[shared], tokens[shared])
    for name, rows in own.items():
        assert np.allclose(joined[rows], one_layer(weights, name, tokens)[rows])


def test_on_a_fixed_format_it_is_not_enough_that_each_whole_layer_keeps_the_shared_rows():
    """On (z, 1, a, b), the first network adds 1 to z and takes it off again, and the second adds relu(z) to b."""
    z, one, _, b = np.eye(4, dtype=int)
    constant, nothing = [np.outer(one, one)], [np.zeros((4, 4), int)]
    weights = {"Q_1": constant, "K_1": constant, "V_1": [np.outer(z, one)], "W_1": [one], "U_1": -z[:, None]}
    weights |= {"Q_2": nothing, "K_2": nothing, "V_2": nothing, "W_2": [z], "U_2": b[:, None]}
    token = np.array([[0.5], [1], [0], [0]])
    assert all(np.array_equal(one_layer(weights, name, token)[:2], token[:2]) for name in "12")
    point = {name: np.array(value).tolist() for name, value in weights.items()} | {"h": token.T.tolist()}
    point |= {"D": 4, "N": 1, "M_1": 1, "M_2": 1, "width_1": 1, "width_2": 1}
    given = {"first MLP": parallel_layers.separate["first MLP"]}
    claim = broken(attnproof.find_result("bai23/prop-F.5"), "map", given=given, norm=None, points=[point])
    assert claim.verdict == "refuted"
    assert claim.witness.point[parallel_layers.D.data] == 4


def test_the_sharper_lasso_network_against_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.normal(size=(12, 4)))[0] * np.sqrt(12 * np.array([0.92, 0.95, 0.97, 0.99]))
    X = X @ np.linalg.qr(rng.normal(size=(4, 4)))[0]
    y = X @ [0.7, 0, -0.5, 0] + rng.uniform(-0.02, 0.02, 12)
    best = Lasso(alpha=0.1, fit_intercept=False, tol=1e-14).fit(X, y).coef_
    bounds = {"alpha": 0.9, "beta": 1, "s": 2, "nu": 100, "B_star": 1, "Bx": 4, "By": 4}
    model = attnproof.build("bai23/thm-L.2/repaired", d=4, N=12, lam=0.1, eps=1e-3, **bounds)
    tokens = reloaded(model, tmp_path).forward([X], [y], [X[0]])[0]
    assert np.count_nonzero(best) == 2
    assert np.allclose(tokens[5:9, -1], best)
    assert tokens[4, -1] == pytest.approx(best @ X[0])


def test_the_sharper_depth_grows_like_the_logarithm_of_the_accuracy():
    shared = {"d": 2, "N": 2, "lam": 1e-3, "beta": 1, "Bx": 1, "By": 1}
    sparse = shared | {"alpha": 1, "s": 1, "nu": 1, "B_star": 1}
    coarse, fine = (attnproof.build("bai23/thm-L.2/repaired", **sparse, eps=eps).weights.depth for eps in (1e-3, 1e-7))
    assert fine < 2 * coarse
    assert attnproof.build("bai23/thm-C.2", **shared, Bw=3, eps=1e-7).weights.depth > 500 * fine


@pytest.mark.parametrize("id", ["prop-G.1/repaired", "sec-G.3", "prop-F.5", "thm-C.4", "thm-L.2/repaired"])
def test_each_construction_can_be_traced(cli, id):
    outcome = cli("trace", f"bai23/{id}")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


def test_a_conversion_with_a_wrong_correction_is_refuted():
    H = decoder_format.H
    first = Layer(decoder_format.averages, MLP({H.a: relu(H.t) - relu(H.b), H.b: -relu(H.t)}))
    network = Transformer(first, decoder_format.copy)
    assert broken(decoder_format.repaired_conversion, "map", network=network).verdict == "refuted"


def test_the_read_out_of_the_encoder_fails_in_a_decoder():
    H, result = decoder_descent.H, decoder_descent.every_token
    heads = [Head(query=H.x, key=sign * H.w, value={H.y: sign * H.one}) for sign in (1, -1)]
    network = Transformer(result.network.parts[0], decoder_descent.decoder(heads))
    point = SQUARE_LOSS | {"d": 1, "N": 1, "n": 1, "L": 2, "eta": 0.5, "Bx": 1, "By": 1, "Bw": 4, "eps": 0.01}
    point |= {
        "x": [[1], [1], [1]],
        "y": [0, 1, 0],
        "w_star": [1],
        "A": lambda u, v: attnproof.identity(decoder_descent.d),
    }
    point |= {"ell": lambda s, t: (s - t) ** 2 / 2, "slope": lambda s, t: s - t}
    alone = {"claims": {"2": result.claims["2"].formula}, "layers": None, "heads": None, "norm": None, "instances": ()}
    assert broken(result, "2", network=network, points=[point], **alone).verdict == "refuted"


def test_the_sharper_rate_needs_its_bound_on_the_steps():
    given = sparse_descent.well_conditioned
    point = sparse_descent.EXAMPLE | {"beta": 2, "B_star": 1, "eps": 0.01, "T": 1}
    assert broken(sparse_descent.sharper_convergence, "gap", given=given, points=[point]).verdict == "refuted"
