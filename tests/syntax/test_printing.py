"""Two things never print alike, and nothing that a statement needs is left out."""

import re

import pytest
import sympy

import attnproof as ap
from attnproof import Attention, Constant, Head, Lemma, Scalar, Theorem, define, forall, norm, ones, relu, zeros
from attnproof.reports.latex.appendix import appendix
from attnproof.reports.latex.page import Page
from attnproof.reports.latex.settings import Settings
from attnproof.reports.latex.text import escape
from attnproof.symbolic.kernel.logic.terms import Domain, fresh
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.syntax.printing import text
from attnproof.symbolic.syntax.sympy_terms import to_sympy

d, N, M, L, query = ap.sizes("d N M L query")
x, c_1, c_query = ap.real("x c_1 c_query")
c, f, u = ap.family("c", M), ap.function("f"), ap.vectors("u", d)
A, B, C = ap.matrices("A B C", d, d)
H = ap.Tokens(train=N, query=1, z=Scalar(), s=Scalar(value=0), one=Constant(1))


def descent(eta):
    return ap.sequence("w", 1, lambda t, w: (1 - eta) * w)


def squeezed(tex):
    return re.sub(r"\s|\\allowbreak", "", tex)


def fragment(*results):
    """That of the last result, without spaces."""
    return squeezed(appendix(ap.check(*results).results, Settings()).files[f"{results[-1].id}.tex"])


PAIRS = [
    (define("R", d), define("R", 2 * d)),
    (define("x", d), x),
    (define("f", lambda v: v + 1)(x), f(x)),
    (descent(0.5)(2), descent(0.25)(2)),
    (descent(0.5)(2), ap.function("w")(2)),
    (c(1), c_1),
    (c(query), c_query),
    (c(1), define("c_1", 3)),
    (ap.real("B_x"), ap.real("Bx")),
    (ap.real("lam"), ap.real("λ")),
    (x, ap.positive("x")),
    (x, fresh("x", Domain.NATURAL, role="turn")),
    (ap.real("pi"), ap.pi),
    (ap.real("heads"), SIZES["heads"]),
    (ap.function("exp")(x), ap.exp(x)),
    (ap.function("sigma")(x), relu(x)),
    (norm(ones(d)), norm(ones(d + N))),
    (norm(ap.exp(zeros(d))), norm(ap.exp(zeros(N)))),
    (norm(zeros(d) + 2), norm(zeros(N) + 2)),
    (norm(ap.identity(d)), norm(ap.identity(N))),
    (norm(ap.gaussian(x, d)), norm(ap.gaussian(x, N))),
    (norm(A * (B @ C)), norm((A * B) @ C)),
    (norm(A * ((B @ C) / 2)), norm(((A * B) @ C) / 2)),
]


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: text(pair[0] < pair[1]))
def test_two_things_do_not_print_alike(pair):
    for whole in (pair[0] < pair[1], pair[1] < pair[0]):
        for printed in (text(whole), Page(Settings(), {}, [whole]).inline(whole).strip("$")):
            left, right = re.sub(r"\\mathrm|\\text|\s", "", printed).split("<")
            assert left != right


def test_one_thing_keeps_one_name():
    g = define("g", lambda v: v**2)
    assert text(g(1) + g(x) + g(N) + descent(x)(2) <= descent(x)(N)) == "g(1) + g(x) + g(N) + w(2) <= w(N)"


def test_check_says_which_is_which():
    claims = {"a": define("R", d) < define("R", 2 * d), "b": forall(ap.Naturals, lambda n: n <= n**2)}
    printed = repr(ap.check(Lemma("l", claims=claims)))
    for part in ("R < R'", "where R = d", "where R' = 2*d", "for all n in Naturals: n <= n^2"):
        assert part in printed


def test_a_slot_is_not_a_parameter():
    s = ap.positive("s")
    result = Theorem("t", ap.MLP({H.s: s * relu(H.one)}), on=H, maps={H.s: s})
    assert "slot.s -> s " in repr(ap.check(result))
    assert r"s^{\prime}\mapstos$" in fragment(result)


def test_indices_and_the_toolkits_letters_give_way():
    t, V = ap.positive("t"), ap.vectors("V", d)
    heads = ap.heads(M, lambda j: Head(query=H.one, key=H.one, value={H.s: c(j) * norm(V) * H.z}))
    tex = fragment(Theorem("heads", Attention(heads, activation="linear"), on=H, heads=M))
    assert r"c_{j^{\prime}}" in tex and r"(\boldsymbol{V}^{\prime}\boldsymbol{h}_{j})" in tex
    loop = ap.Repeat(
        lambda k: ap.MLP({H.s: t * k * relu(H.one)}), L, slots=lambda t, own=t: {H.s: own * t * (t - 1) / 2}
    )
    assert r"forturns$t^{\prime}$" in fragment(Theorem("turns", loop, on=H, layers=L))


def test_a_lent_function_is_shown():
    step = Theorem("step", ap.MLP({H.s: c(1) * f(x) * relu(H.one)}), on=H, maps={H.s: c(1) * f(x)})
    lent = step.at(f=lambda v: 3 * v, c=lambda m: m + 7, x=x + 1)
    tex = fragment(step, Theorem("user", lent, on=H, layers=1))
    assert all(part in tex for part in (r"f(v)\gets3v", r"c_{m}\getsm+7", r"x\getsx+1"))


def test_a_premise_has_its_quantifiers_and_its_constant_is_not_chosen():
    K = ap.positive("K")
    premise = ap.cited("small", f(x) <= K * d, "a book", fixed=[d], exists=[K])
    zero = [{f: lambda v: 0 * v}]
    lemma = Lemma("lemma", given=[x >= 1], premises=[premise], claims={"c": f(x) <= K * d + 1}, instances=zero)
    user = Theorem("user", claims={"c": f(2) <= K * d + 1}, proof=lambda p: p.use(lemma.at(x=2)), instances=zero)
    opening = "with d fixed: for some K > 0: for all x in Reals, f (function): "
    assert opening + "under the hypotheses: f(x) <= K*d" in repr(ap.check(lemma))
    assert opening + "x >= 1 ⇒ f(x) <= K*d" in repr(ap.check(user)[0])
    assert "under(H1)," in fragment(lemma)
    for tex in (fragment(lemma), fragment(user)):
        assert r"With$d$fixed,forsome$K>0$,foreverychoiceof$x\in\mathbb{R}$andafunction$f$" in tex
        assert "K" not in re.search(r"Fix.*?\.", tex)[0] and "Take$K>0$asthepremise``small''provides" in tex


def test_no_two_bounds_share_a_macro():
    bounds = {"step 1.2": 1, "step 12": 2, "α": 3, "β": 4, "b c": 5}
    results = [
        Lemma("a", claims={name: x <= abs(x) + bound for name, bound in bounds.items()}),
        Lemma("a-b", claims={"c": x <= abs(x) + 6, "alone": x <= abs(x) + 7}),
        Lemma("weights", claims={"γ": x <= abs(x) + 8}),
    ]
    files, clashes = appendix(ap.check(*results).results, Settings())
    macros = dict(re.findall(r"providecommand\{\\([A-Za-z]+)\}.*\+ (\d)", files["macros.tex"]))
    assert sorted(macros.values()) == list("12345678") and macros["apABAlone"] == "7"
    assert "apWeights" not in macros and len(clashes) == 7


def test_the_sides_of_a_witness_are_told_apart():
    result = Lemma("l", given=[x > 0], claims={"c": ap.sin(x) >= x, "d": x <= x / 2}, points=[{"x": "3/20000000"}])
    assert "a difference of -5.625" in repr(ap.check(result))
    assert "adifferenceof$-5.625" in (tex := fragment(result)) and r"3/2\cdot" not in tex


def test_a_witness_names_a_bound_variable_as_the_claim_does():
    printed = repr(ap.check(Lemma("l", given=[x > 0], claims={"c": forall(ap.Reals, lambda x: ap.sin(x) <= 0.9)})))
    assert all(part in printed for part in ("for all x2: sin(x2)", ", x2 = ", "there, sin(x2) is"))


def test_a_title_keeps_its_signs():
    assert "U+" not in escape("≈ ∞ ∈ ² → x₁ ℝ ½ ⪯ ± ϵ ℓ ∇ Α ⁻¹ 𝒩 … ≠ ∑ ·")
    assert escape("x²") == r"x\ensuremath{{}^{\text{2}}}"


def test_sympy_neither_frees_nor_captures_an_index():
    j = fresh("j", Domain.POSITIVE_INTEGER)
    for whole, free in (
        (ap.largest(M, lambda m: c(m) * x), "M x"),
        (norm(ap.vector(d, lambda k: k * x)), "d x"),
        (descent(x)(N), "N x"),
        (ap.expectation(lambda o: f(o) * x), "x"),
        (ap.indicator(forall(M, lambda m: c(m) <= 1)), "M"),
        (ap.total(M, lambda j: j) + j, "M j"),
    ):
        assert sorted(map(str, to_sympy(whole).free_symbols)) == free.split()
    assert to_sympy(x - ap.positive("x")) != 0
    assert to_sympy(norm(ones(d)) - norm(ones(N))) != 0
    assert to_sympy(ap.total(M, lambda m: m * x)).doit().subs({"M": 3}) == 6 * sympy.Symbol("x")
