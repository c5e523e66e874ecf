"""The fast path computes what the dense definition computes, on any weights and any data."""

import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st

import attnproof
from attnproof.numeric import storage
from attnproof.numeric.forward import operations
from attnproof.numeric.forward.recurrence import Recurrence
from attnproof.numeric.forward.transformer import Runnable
from attnproof.numeric.weights import Attention, Data, Group, Head, Layer, Perceptron, Slot, Sparse, Weights
from attnproof.symbolic.kernel.networks.activations import ACTIVATIONS

RIDGE = {"d": 3, "N": 6, "lam": 0.5, "alpha": 0, "beta": 1, "Bx": 1, "By": 1, "Bw": 4, "eps": 1e-3}


def random_network(rng, activations):
    """Sparse in blocks, with shared and constant slots and with paired heads, so that every shortcut is taken."""
    widths, counts = rng.integers(1, 3, rng.integers(2, 5)), rng.integers(1, 4, rng.integers(1, 4))
    rows, columns = np.cumsum([0, *widths]).tolist(), np.cumsum([0, *counts]).tolist()
    slots = tuple(Slot(f"s{s}", range(*rows[s : s + 2]), (int(widths[s]),)) for s in range(len(widths)))
    groups = tuple(Group(f"c{c}", range(*columns[c : c + 2])) for c in range(len(counts)))

    def numbers(*shape):
        return rng.integers(-2, 3, shape) * np.array(Fraction(1, 2))

    def fixed(count, width):
        return tuple(map(tuple, numbers(count, width)))

    cells, uniform = {}, []
    for s, width in enumerate(widths):
        style = rng.integers(5)
        common = Data(f"s{s}", False) if style == 0 else fixed(1, width)
        uniform += [s] if style < 2 else []
        for c, count in enumerate(counts):
            cells[c, s] = (
                common
                if style < 2
                else [Data(f"s{s}_{c}", True), fixed(1, width), fixed(count, width)][rng.choice(3, p=[0.6, 0.3, 0.1])]
            )

    def matrix(reads, writes=None, height=rows[-1]):
        table = numbers(height, rows[-1])
        for s, slot in enumerate(slots):
            table[:, slot.rows] *= s in reads
            if writes is not None:
                table[slot.rows] *= s in writes
        return table

    def some(among):
        return [s for s in among if rng.random() < 0.7]

    def layer():
        every, heads, recurrent = range(len(slots)), [], rng.random() < 0.5
        written = some(uniform if recurrent else every)
        static = [s for s in every if s not in written or not recurrent]
        for _ in range(rng.integers(0, 3)):
            Q, K, V = matrix(some(uniform if recurrent else every)), matrix(some(static)), matrix(some(static), written)
            heads += [(Q, K, V), *[(-2 * Q, K, V / -2), (-Q, K, V), (3 * Q, K, V)][: rng.integers(4)]]
        if recurrent and rng.random() < 0.5:
            constant = matrix([s for s in uniform if s not in written])
            heads.append((constant, constant, matrix(uniform, written)))
        mlp = None
        if rng.random() < 0.5:
            mlp = Perceptron(
                *map(
                    Sparse.of,
                    (
                        matrix(some(uniform if recurrent else every), height=2),
                        matrix(written, height=2).T,
                        numbers(2, 1),
                        matrix(every, written)[:, :1] * int(rng.integers(2)),
                    ),
                )
            )
        plain = recurrent or rng.random() < 0.4
        hidden = frozenset(
            (q, k) for q in range(len(counts)) for k in range(1, len(counts)) if rng.random() < 0.3 and not plain
        )
        by_token = [range(1, columns[-1] + 1), tuple(Fraction(int(n), 2) for n in rng.integers(1, 5, columns[-1]))]
        divisor = Fraction(columns[-1]) if plain or rng.random() < 0.5 else by_token[rng.integers(2)]
        attention = Attention(
            tuple(Head(*map(Sparse.of, head)) for head in heads),
            ACTIVATIONS[rng.choice(activations)],
            divisor,
            not plain and rng.random() < 0.5,
            hidden,
        )
        return Layer((attention, mlp) if mlp else (attention,))

    schedule = [(((0,), 3), ((1,), 1)), (((0,), 1), ((1,), 2)), (((0, 1), 2),)][rng.integers(3)]
    model = Runnable(Weights(slots, groups, cells, (layer(), layer()), schedule, Sparse.of(numbers(1, rows[-1]))))
    return model, {name: numbers(2, *shape) for name, shape in model.inputs.items()}


seeds = st.integers(0, 2**32)


@settings(max_examples=250)
@given(seeds, st.booleans())
def test_fast_equals_literal_exactly(seed, shortcuts):
    model, data = random_network(np.random.default_rng(seed), ["relu", "relu", "linear"])
    expected = model.forward(literal=True, precision="exact", **data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recurrence, "pays", lambda self, batch: shortcuts)
        patch.setattr(Recurrence, "keeps_apart", lambda self, batch: seed % 2)
        patch.setattr(operations, "MOST_SCORES", 4 if shortcuts else 2**21)
        assert (model.forward(precision="exact", **data) == expected).all()
        assert (
            model.predict(precision="exact", **data) == expected[:, :, -1] @ model.weights.read_out.dense()[0]
        ).all()


@settings(max_examples=120)
@given(seeds)
def test_every_kind_of_array_agrees(seed):
    model, data = random_network(np.random.default_rng(seed), ["relu", "linear", "softmax"])
    precise = model.forward(literal=True, precision=60, **data)
    scale = 1 + np.abs(precise).max()
    with mpmath.workdps(60):
        assert np.abs(model.forward(precision=60, **data) - precise).max() < 1e-40 * scale
    floats = {name: value.astype(float) for name, value in data.items()}
    tensors = {name: torch.tensor(value) for name, value in floats.items()}
    for given_ in (floats, tensors) if scale < 1e4 else ():
        for literal in (False, True):
            assert np.allclose(
                np.asarray(model.forward(literal=literal, **given_)), precise.astype(float), atol=1e-8 * float(scale)
            )


@given(seeds)
def test_stored_weights_run_the_same(tmp_path_factory, seed):
    model, data = random_network(np.random.default_rng(seed), ["relu", "linear", "softmax"])
    path = tmp_path_factory.mktemp("weights") / "w.safetensors"
    storage.write(model.weights, {}, path)
    assert (
        attnproof.load(path).forward(literal=True, precision=30, **data)
        == model.forward(literal=True, precision=30, **data)
    ).all()


@pytest.fixture(scope="module")
def ridge():
    return attnproof.build("bai23/thm-C.1", **RIDGE)


@pytest.fixture
def prompts():
    rng = np.random.default_rng(0)
    return rng.uniform(-0.5, 0.5, (4, 6, 3)), rng.uniform(-1, 1, (4, 6)), rng.uniform(-0.5, 0.5, (4, 3))


def test_data_that_breaks_the_hypotheses_gets_what_the_weights_compute(ridge, prompts):
    X, y, query = prompts
    query = query * np.array([[1], [1], [900], [900]])
    fast_, exact = (
        ridge.predict(X, y, query),
        np.linalg.solve(X.swapaxes(1, 2) @ X / 6 + np.eye(3) / 2, X.swapaxes(1, 2) @ y[..., None] / 6),
    )
    assert np.allclose(fast_, ridge.predict(X, y, query, literal=True), rtol=1e-9)
    assert (np.abs(fast_ - (exact[..., 0] * query).sum(1)) < 1e-3).tolist() == [True, True, False, False]
    admitted = ridge.admits(X, y, query)
    assert admitted["bounded x"].tolist() == admitted.prompts.tolist() == [True, True, False, False]
    assert not admitted


def test_admits_names_each_hypothesis(prompts):
    X, y, query = prompts
    for change, name in (
        ({"alpha": 0.4}, "smallest eigenvalue"),
        ({"beta": 0.01}, "largest eigenvalue"),
        ({"Bw": 0.01}, "bounded solution"),
        ({"By": 0.1}, "bounded y"),
    ):
        admitted = attnproof.build("bai23/thm-C.1", **RIDGE | change).admits(X, y, query)
        assert [key for key, met in admitted.items() if not met.all()] == [name]


def test_the_output_follows_the_input(ridge, prompts):
    expected = ridge.predict(*prompts)
    assert isinstance(expected, np.ndarray) and expected.shape == (4,)
    tensors = [torch.tensor(part, requires_grad=True) for part in prompts]
    assert torch.allclose(ridge.predict(*tensors), torch.tensor(expected))
    assert torch.autograd.grad(ridge.predict(*tensors).sum(), tensors[1])[0].abs().sum() > 0
    assert np.array_equal(ridge.predict(*(part.tolist() for part in prompts)), expected)
    assert ridge.predict(*(part.astype(np.float32) for part in prompts)).dtype == np.float64
    assert ridge.predict(*prompts, precision="float32").dtype == np.float32
    assert ridge.predict(*(part[:0] for part in prompts)).shape == (0,)
    with mpmath.workdps(40):
        precise = ridge.predict(*(np.frompyfunc(mpmath.mpf, 1, 1)(part) for part in prompts))
        assert abs(precise - ridge.predict(*prompts, precision=80, literal=True)).max() < 1e-37


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y, q: (X[0], y[0], q[0]), r"X has shape \(6, 3\)"),
        (lambda X, y, q: (X, y[:, :5], q), r"needs \(B, 6\)"),
        (lambda X, y, q: (X, y, q[:2]), "same batch size"),
        (lambda X, y, q: (X, y * np.nan, q), "NaN"),
        (lambda X, y, q: (torch.tensor(X) / 0, y, q), "NaN or an infinity"),
        (lambda X, y, q: (X, y + 1j, q), "real numbers"),
        (lambda X, y, q: (X, None, q), "real numbers"),
        (lambda X, y, q: (X, [[1], [1, 2]], q), "rectangular"),
        (lambda X, y, q: (X, y), "takes x, y, x_query"),
    ],
)
def test_bad_data_is_named(ridge, prompts, spoil, message):
    for method in (ridge.predict, ridge.admits):
        with pytest.raises(ValueError, match=message):
            method(*spoil(*prompts))


@pytest.mark.parametrize("target", ["bai23/thm-C.1", "examples/causal_running_step.py::causal/running-step"])
def test_memory_is_linear_in_the_number_of_tokens(root, target):
    N, rng = 6000, np.random.default_rng(0)
    model = (
        attnproof.build(target, **RIDGE | {"N": N})
        if "::" not in target
        else attnproof.build(f"{root}/{target}", d=3, N=N, eta=1)
    )
    data = {name: rng.uniform(-0.1, 0.1, (1, *shape)) for name, shape in model.inputs.items()}
    tracemalloc.start()
    model.forward(**data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * N * N / 4


def test_cross_checks_run_on_a_torch_device():
    report = attnproof.check("bai23/thm-H.1/read-out", device="cpu:0")
    assert any("torch float64" in measurement.path for measurement in report[0].measurements)


def test_a_model_measures_its_rounding(prompts):
    model = attnproof.build("bai23/thm-C.1", **RIDGE | {"eps": 1e-10})
    single, double = (model.rounding(*prompts, precision=precision) for precision in ("float32", "float64"))
    assert 1e-10 < single.prediction <= single.tokens < 1e-5 and 0 < double.tokens < 1e-14
    assert (single.enough, double.enough) == (False, True)
    with pytest.warns(attnproof.PrecisionWarning, match="a matter of precision"):
        model.predict(*prompts, precision="float32")


@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 3), min_size=1, max_size=4), st.integers(-1, 1), st.booleans())
def test_a_pointwise_mlp_is_run_exactly(units, bias, crosses):
    H = attnproof.Tokens(token=2, w=attnproof.Vector(3, shared=True), one=attnproof.Constant(1))
    read = attnproof.total(3, lambda k: H.w[k]) + H.w if crosses else H.w
    mlp = attnproof.MLP({H.w: bias + sum(c * attnproof.relu(a * read + b * H.one) for a, b, c in units)})
    model = attnproof.build(attnproof.Lemma("mlp", attnproof.Repeat(mlp, 3, slots=lambda t: {}), on=H, layers=3))
    w = [[Fraction(k, 3) for k in (-4, 1, 5)]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recurrence, "pays", lambda self, batch: True)
        patch.setattr(Recurrence, "keeps_apart", lambda self, batch: True)
        assert (model.forward(w) == model.forward(w, literal=True)).all()


def test_a_run_that_cannot_fit_is_refused():
    model = attnproof.build("bai23/thm-C.1", **RIDGE | {"d": 1, "N": 3_000_000})
    with pytest.raises(attnproof.InputError, match="GiB"):
        model.forward(np.zeros((1, 3_000_000, 1)), np.zeros((1, 3_000_000)), [[0]], literal=True)
    with pytest.raises(attnproof.InputError, match="smaller batches"):
        model.predict(*(np.broadcast_to(0.0, (10**8, *shape)) for shape in model.inputs.values()))
