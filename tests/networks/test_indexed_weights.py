"""Actions that read and write single coordinates: the kernel's terms and norms agree with the dense matrices."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies as st

import attnproof as ap
from attnproof.numeric.checks.crosscheck import measured_sizes, runnable_at
from attnproof.symbolic.kernel.evaluate import Evaluator, leaves
from attnproof.symbolic.kernel.networks import concrete
from attnproof.symbolic.kernel.networks.measures import measures

d, K, N = ap.sizes("d K N")
a = ap.family("a", K)
H = ap.Tokens(token=N, s=ap.Scalar(), u=ap.Vector(K), x=ap.Vector(d), w=ap.Rows(K, d))
SCALARS = [
    lambda k: H.s,
    lambda k: a(k) * H.u[k] - H.s,
    lambda k: H.w[k, 1] + H.u[K],
    lambda k: ap.total(k, lambda l: l * H.u[l]),
    lambda k: ap.total(K, lambda l: ap.total(l, lambda m: H.u[m]) - H.u[k]),
    lambda k: ap.total(K, lambda l: H.u[ap.Min(l + 1, K)]),
    lambda k: ap.dot(ap.ones(d), H.w[k]) / 2,
]
VECTORS = [
    lambda k: H.x,
    lambda k: a(k) * H.w[k] + H.x,
    lambda k: ap.total(K, lambda l: a(l) * H.w[l]),
    lambda k: ap.vector(d, lambda l: l * H.u[k] - H.x[l]),
    lambda k: H.u[k] * ap.ones(d),
    lambda k: H.w.T @ ap.vector(K, lambda l: a(l)),
]
scalars, vectors = st.sampled_from(SCALARS), st.sampled_from(VECTORS)
writes = st.one_of(
    st.tuples(st.sampled_from([lambda k: H.s, lambda k: H.u[k], lambda k: H.u[1], lambda k: H.w[k, d]]), scalars),
    st.tuples(st.sampled_from([lambda k: H.x, lambda k: H.w[k], lambda k: H.w[K]]), vectors),
    st.tuples(st.just(lambda k: H.w), st.sampled_from([lambda k: -2 * H.w, lambda k: ap.stack(K, VECTORS[1])])),
)


@given(st.tuples(scalars, scalars), st.tuples(vectors, vectors), writes, scalars, vectors, st.integers(0, 2**32))
def test_terms_and_norms_agree_with_the_dense_matrices(pair, long_pair, write, unit, long_unit, seed):
    def head(k):
        query, key = ([short(k), long(k)] for short, long in zip(pair, long_pair, strict=True))
        return ap.Head(query=query, key=key, value={write[0](k): write[1](k)})

    adds = {
        H.u: ap.vector(K, lambda k: ap.total(K, lambda m: ap.relu(unit(k) - H.u[m] + m))),
        H.w: ap.stack(
            K, lambda k: a(k) * ap.relu(long_unit(k) + ap.vector(d, lambda l: k**l)) + ap.vector(d, lambda l: k - l)
        ),
        H.x[1]: ap.relu(H.s) + 1,
    }
    layer = ap.Layer(ap.Attention(ap.heads(K, head), normaliser=lambda i: i + 2), ap.MLP(adds))
    result, rng = ap.Lemma("indexed", layer, on=H, layers=1), np.random.default_rng(seed)
    point = {size.data: Fraction(int(rng.integers(1, 4))) for size in (d, K, N)}

    def table(shape):
        return (
            tuple(table(shape[1:]) for _ in range(int(point[shape[0].data])))
            if shape
            else Fraction(int(rng.integers(-3, 4)), 2)
        )

    point |= {symbol: table((*symbol.ranges, *symbol.shape)) for symbol in result.symbols if symbol not in point}
    model, data = runnable_at(result, point)
    dense, network = model.forward(precision="exact", literal=True, **data)[0], result.construction.network
    by_slot = concrete.run(network, Evaluator(point)).values()
    by_token = [[Fraction(str(value)) for value in leaves(token)] for token in zip(*by_slot, strict=True)]
    assert dense.T.tolist() == by_token
    assert (model.forward(precision="exact", **data)[0] == dense).all()
    for name, measured in measured_sizes(model.weights).items():
        value, exact = measures(network)[name]
        derived = float(Evaluator(point).value(value))
        assert derived == pytest.approx(float(measured)) if exact else derived >= float(measured) - 1e-9


@pytest.mark.parametrize("read", [lambda k: H.u[k + 1], lambda k: H.w[1, k]])
def test_a_coordinate_past_the_end_is_ill_posed(read):
    layer = ap.Attention(ap.heads(K, lambda k: ap.Head(query=H.s, key=read(k), value={H.s: H.s})))
    assert ap.check(ap.Lemma("outside", layer, on=H, heads=K)).verdict == "ill-posed"


@pytest.mark.parametrize("adds", [{H.u[K + 1]: 1}, {H.s: ap.vector(K, lambda k: k * ap.relu(H.s))[K + 1]}])
def test_an_mlp_past_the_end_is_ill_posed(adds):
    assert ap.check(ap.Lemma("outside", ap.MLP(adds), on=H, layers=1)).verdict == "ill-posed"


def test_a_bias_on_several_rows_counts_with_its_length():
    G = ap.Tokens(token=N, w=ap.Rows(2, 2))
    for bound, verdict in (ap.exactly(ap.sqrt(2)), "proved"), (1, "refuted"):
        assert ap.check(ap.Lemma("bias", ap.MLP({G.w: ap.identity(2)}), on=G, norm=bound)).verdict == verdict


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ap.Attention(ap.Head(query=H.u[1] * H.u[1], key=H.s, value={H.s: H.s})), "not linear"),
        (lambda: ap.Attention(ap.Head(query=H.u[1] + 1, key=H.s, value={H.s: H.s})), "constant"),
        (lambda: ap.MLP({2 * H.u[1]: ap.relu(H.s)}), "not a slot"),
        (lambda: ap.MLP({H.s: ap.total(K, lambda k: ap.total(k, lambda l: ap.relu(H.u[l])))}), "ranges of their own"),
        (
            lambda: ap.Attention(ap.heads(K, lambda k: ap.heads(k, lambda k: ap.Head(query=H.s, key=H.s, value={})))),
            "own",
        ),
    ],
)
def test_what_no_matrix_does_is_refused(make, message):
    with pytest.raises(ap.InputError, match=message):
        ap.Lemma("refused", make(), on=H, layers=1)


def test_a_matrix_slot_survives_export(tmp_path):
    layer = ap.Attention(
        ap.heads(K, lambda k: ap.Head(query=H.w[k], key=H.x, value={H.w[k]: H.x})), normaliser=lambda i: i + 2
    )
    model = ap.build(ap.Lemma("rows", layer, on=H, layers=1), d=2, K=3, N=4)
    data = {name: np.random.default_rng(0).normal(size=(2, *shape)) for name, shape in model.inputs.items()}
    model.export(tmp_path / "rows.safetensors")
    assert model.inputs["w"] == (4, 3, 2)
    assert np.allclose(ap.load(tmp_path / "rows.safetensors").forward(**data), model.forward(literal=True, **data))
