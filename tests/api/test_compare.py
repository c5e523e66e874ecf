import pytest
from support.bounds import gap_by_hand

import attnproof

NETWORKS = """from attnproof import *
d, N, K = sizes("d N K")
eps = positive("eps")
H = Tokens(token=N, x=Vector(d))
def network(id, count, depth, given=()):
    layer = Attention(heads(count, lambda m: Head(query=H.x, key=H.x, value={H.x: 0 * H.x})))
    return Lemma(id, Repeat(layer, ceil(depth), slots=lambda t: {}), on=H, given=given, heads=count)
results = [network("slow", K, 1 / eps), network("fast", 2 * K, 10 / sqrt(eps), [eps <= 1])]
"""


def test_sizes_are_compared_for_all_parameters(cli, write):
    write("n.py", NETWORKS)
    sizes = {
        size["name"]: size["smaller"] for size in cli("compare", "n.py::slow", "n.py::fast", "--json").json["sizes"]
    }
    assert sizes["heads"] == "A is never larger (proved)"
    assert "equal" in sizes["dimension"]
    assert "A at eps" in sizes["layers"] and "B at eps" in sizes["layers"]


def test_a_sweep_finds_the_crossing_and_is_plotted(cli, write, tmp_path):
    write("n.py", NETWORKS)
    command = ["compare", "n.py::slow", "n.py::fast", "--at", "d=2,N=3,K=4", "--over", "eps=1e-4..100", "--plot"]
    shown = cli(*command, "sizes.pdf").out
    assert (
        "layers: B for eps from 0.0001 to 0.00562; neither for eps from 0.01 to 0.01; A for eps from 0.0178 to 1"
        in shown
    )
    first = (tmp_path / "sizes.pdf").read_bytes()
    assert cli(*command, "sizes.pdf").status == 0 and (tmp_path / "sizes.pdf").read_bytes() == first
    mine = write("mine.svg", "my drawing")
    assert cli(*command, mine).status == 2 and mine.read_text() == "my drawing"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--at", "epsilon=1"], "neither result"),
        (["--at", "eps=2"], "eps <= 1"),
        (["--over", "eps=1e-3..1"], "needs values for"),
        (["--over", "eps"], "range is written"),
        (["--at", "d=1,N=1,K=1,eps=1", "--plot", "p.pdf"], "needs a range"),
    ],
)
def test_bad_input(cli, write, options, message):
    write("n.py", NETWORKS)
    outcome = cli("compare", "n.py::slow", "n.py::fast", *options)
    assert outcome.status == 2 and message in outcome.err


def test_values_are_those_of_the_built_weights():
    at = {"d": 3, "N": 5, "lam": 0.1, "beta": 1, "Bx": 1, "By": 1, "Bw": 2, "eps": 0.01}
    found = attnproof.compare("bai23/thm-C.1", "bai23/thm-C.2", alpha=0, **at)
    depths = attnproof.build("bai23/thm-C.1", alpha=0, **at), attnproof.build("bai23/thm-C.2", **at)
    assert found["layers"].values == tuple(model.weights.depth for model in depths)
    assert found["layers"].smaller.startswith("A, by")


def test_the_sample_size_follows_the_derived_sizes():
    at = {"d": 3, "N": 5, "lam": 1, "alpha": 0, "beta": 1, "Bx": 1, "By": 1, "Bw": 2}
    shallow, deep = (attnproof.build("bai23/thm-C.1", eps=eps, **at) for eps in (1e-2, 1e-8))
    needed = attnproof.sample_size(shallow, 0.1)
    sizes = [round(shallow.sizes[name]) for name in ("layers", "heads", "dimension", "width")]
    gaps = [gap_by_hand(*sizes, shallow.sizes["norm"], 100, 1, n, 0.05) for n in (1.001 * needed, 0.99 * needed)]
    assert gaps[0] <= 0.1 < gaps[1]
    assert 10 * needed < attnproof.sample_size(deep, 0.1) < attnproof.sample_size(deep, 0.01) / 100
    with pytest.raises(attnproof.InputError, match="positive"):
        attnproof.sample_size(deep, 0)


def test_formulas_come_with_their_abbreviations_and_sizes_may_be_left_open():
    shown = repr(attnproof.compare("bai23/thm-C.1", "improved/ridge-momentum"))
    assert "In A:" in shown and "T = ceil(2*kappa*log" in shown
    at = {"d": 2, "N": 8, "eps": 0.001, "Lg": 0.25, "L_2": 0.1, "alpha": 0.026, "beta": "5/32", "Bx": 1, "Bw": 2.5}
    found = attnproof.compare("bai23/thm-K.1/repaired", "improved/glm-interpolated", g="1/(1 + exp(-s))", **at)
    assert found["layers"].values == (79, 40) and "A at M" in found["heads"].smaller


def test_a_size_that_shapes_an_array_may_be_given():
    assert attnproof.compare("ching25/exact", "improved/local-polynomial", d=2)["heads"].smaller.startswith("neither")


def test_a_norm_over_very_many_layers_is_left_out_of_a_sweep():
    at = {"d": 2, "N": 4, "beta": 1, "Bx": 1, "By": 1, "Bw": 2, "lam": 0.1}
    found = attnproof.compare("bai23/thm-C.2/repaired", "improved/lasso-fista", over=("eps", 1e-14, 1e-8), **at)
    assert "layers: B for eps from 1e-14 to 1e-08" in repr(found) and "norm: not evaluated" in repr(found)


PAIRS = """import math
from attnproof import *
eta, beta, eps, L = *positive("eta beta eps"), sizes("L")
H = Tokens(query=1, x=Scalar(), y=Scalar(value=0), one=Constant(1))
def scaled(id, c, *given):
    return Theorem(id, Attention(Head(query=H.one, key=H.one, value={H.y: c * H.x})), on=H, layers=1, given=given)
def deep(id, depth):
    loop = Repeat(MLP({H.y: eps * relu(H.one)}), L, slots=lambda t: {H.y: t * eps})
    return Theorem(id, loop, on=H, layers=L, defaults=lambda eps: {"L": math.ceil(depth(eps))})
results = [
    scaled("plain", eta), scaled("chained", eta**2, eta <= 1 / beta, beta >= 1), scaled("large", 9 * eta, eta >= 2),
    scaled("by-data", eta**2, eta <= H.x, H.x <= 1), scaled("whole", sizes("eta") ** 2),
    scaled("above", eta, beta >= 2 * eta), scaled("below", 2 * eta, beta <= eta), scaled("huge", exp(eta)),
    scaled("few", L, L < 2), scaled("many", 5, L > 1), scaled("tiny", eta, log(eta) <= -1),
    deep("slow", lambda e: 1 / e), deep("fast", lambda e: math.log(1 / e)),
]
"""


@pytest.fixture
def compared(write):
    path = write("pairs.py", PAIRS)
    return lambda a, b, **options: attnproof.compare(f"{path}::{a}", f"{path}::{b}", **options)


def test_each_result_has_its_own_defaults(compared):
    assert compared("slow", "fast", eps=0.001)["layers"].values == (1000, 7)
    swept = compared("slow", "fast", over=("eps", 0.001, 0.1)).sweep
    assert (swept[0][1]["layers"], swept[-1][1]["layers"]) == ((1000, 7), (10, 3))


def test_a_sweep_stays_in_its_range(compared):
    swept = [x for x, _ in compared("plain", "huge", over=("eta", 1.00001, 1.00002)).sweep]
    assert len(swept) > 5 and (min(swept), max(swept)) == (1.00001, 1.00002)


def test_values_beyond_floats(compared, tmp_path):
    assert compared("chained", "plain", eta=1e-18, beta=1)["norm"].smaller == "A"
    assert "norm: A for eta from 1e-20 to 0.01" in repr(compared("chained", "plain", over=("eta", 1e-20, 1e-2), beta=1))
    with pytest.raises(attnproof.InputError, match="narrow the range"):
        compared("plain", "large", over=("eta", 2, 1e200)).plot(tmp_path / "wide.pdf")


def test_nothing_is_proved_for_want_of_points(compared):
    assert "no point meets" in compared("few", "many")["norm"].smaller
    assert "equal" not in compared("tiny", "large")["norm"].smaller


def test_no_hypothesis_is_dropped(compared):
    assert compared("chained", "plain")["norm"].smaller == "A is never larger (proved)"
    assert max(x for x, _ in compared("chained", "plain", over=("eta", 0.01, 100)).sweep) == 1
    assert "no point meets" in compared("chained", "large")["norm"].smaller
    assert "no point meets" in compared("above", "below", eta=1)["norm"].smaller
    assert compared("plain", "huge", eta=800)["norm"].values == (801, None)
    winners = compared("by-data", "plain")["norm"].smaller.split("; ")
    assert [("no point there" in each) for each in winners] == [False, True]


def test_a_parameter_of_one_name_is_in_both_domains(compared):
    assert compared("plain", "whole")["norm"].smaller == "A is never larger (proved)"


def test_a_network_may_have_no_layers():
    k, H = attnproof.naturals("k"), attnproof.Tokens(item=1, self=attnproof.Scalar())
    loop = attnproof.Repeat(attnproof.MLP({H.self: attnproof.term(1)}), k, slots=lambda t: {H.self: H.self + t})
    first, second = (attnproof.Theorem(id, loop, on=H, layers=k) for id in "ab")
    assert attnproof.compare(first, second, k=0)["layers"].values == (0, 0)
