"""Each operator, activation and cache has one home, and every back end follows it."""

import ast
import importlib
import math
import re
from fractions import Fraction

import numpy as np
import pytest
import sympy

import attnproof
from attnproof import (
    Attention,
    Head,
    Scalar,
    Term,
    Theorem,
    Tokens,
    Vector,
    build,
    dot,
    exp,
    mean,
    real,
    relu,
    sizes,
    term,
)
from attnproof.reports.latex.page import Page
from attnproof.reports.latex.settings import Settings
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.logic.calculus import derivative
from attnproof.symbolic.kernel.logic.normal import canonical
from attnproof.symbolic.kernel.logic.operators import COORDINATEWISE, OPERATORS
from attnproof.symbolic.kernel.logic.terms import make
from attnproof.symbolic.kernel.networks.activations import Activation
from attnproof.symbolic.sampling.floats import Floats
from attnproof.symbolic.syntax.functions import FORMS
from attnproof.symbolic.syntax.printing import source, text
from attnproof.symbolic.syntax.sympy_terms import to_sympy

LIBRARIES = ("probability", "convex", "matrices", "sums", "approximation", "samples", "attention")
x, y = real("x y")
POINT = {x.data: Fraction(7, 5), y.data: Fraction(3, 4)}


def in_floats(value, shift=0.0):
    return float(
        np.ravel(Floats({s: np.array([float(v) + shift * (s == x.data)]) for s, v in POINT.items()}).value(value))[0]
    )


def sample(op):
    return make(op, *(x, y)[: OPERATORS[op].arity or 2])


def test_the_two_tables_have_the_same_operators():
    assert FORMS.keys() == COORDINATEWISE


@pytest.mark.parametrize("op", sorted(COORDINATEWISE))
def test_every_back_end_gives_an_operator_the_same_value(op):
    value = in_floats(whole := sample(op))
    exact = term(Fraction(value))
    assert holds(abs(whole - exact) <= term(1) / 10**9, POINT) is True
    assert math.isclose(in_floats(canonical(whole)), value)
    converted = to_sympy(whole)
    assert math.isclose(
        converted.subs({s: sympy.Rational(POINT[real(s.name).data]) for s in converted.free_symbols}), value
    )
    if OPERATORS[op].slope:
        assert math.isclose(in_floats(derivative(whole, x)), (in_floats(whole, 1e-7) - value) / 1e-7, rel_tol=1e-4)


def test_every_operator_is_printed_in_its_own_way():
    samples = [sample(op) for op in COORDINATEWISE]
    for printed in (text, source, lambda whole: Page(Settings(), {}, [whole]).latex(whole)):
        assert len(set(map(printed, samples))) == len(samples)


@pytest.mark.parametrize("claim", ["abs(tanh(x)) < 1", "tanh(-x) = -tanh(x)", "tanh(x) * x >= 0"])
def test_an_operator_that_is_only_in_the_tables_is_proved_with(claim):
    assert attnproof.prove(claim).verdict == "proved"
    assert attnproof.prove("tanh(x) <= 0.99").verdict == "refuted"


def test_a_new_activation_needs_no_other_change():
    d, N = sizes("d N")
    H = Tokens(token=N, x=Vector(d), y=Scalar())
    layer = Attention(Head(query=H.x, key=H.x, value={H.y: H.y}), activation=Activation("kernel", "exponential", "exp"))

    def result(function):
        return Theorem("t", layer, on=H, maps={H.y: H.y + mean(H.token, lambda j: function(dot(H.x, j.x)) * j.y)})

    assert [attnproof.check(result(each)).verdict for each in (exp, relu)] == ["proved", "refuted"]
    model, rng = build(result(exp), d=2, N=3), np.random.default_rng(0)
    data = {name: rng.normal(size=(4, *shape)) for name, shape in model.inputs.items()}
    assert np.allclose(model.forward(**data), model.forward(literal=True, **data))


def sources(root, *folders):
    return [path for folder in folders for path in (root / folder).rglob("*.py")]


def test_only_the_kernel_touches_its_caches(root):
    files = sources(root, "symbolic", "numeric", "reports", "api", "theorems")
    touching = [path for path in files if re.search(r"(?<!self)\._kept\b|kernel\.memo", path.read_text("utf-8"))]
    assert touching and all(path.is_relative_to(root / "symbolic" / "kernel") for path in touching)


def test_no_paper_imports_a_scalar_parameter_from_a_library(root):
    imported = [
        getattr(importlib.import_module(node.module), name.name, None)
        for path in sources(root, "theorems/bai23", "theorems/ching25", "theorems/improved")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ImportFrom) and set(node.module.split(".")[2:3]) & set(LIBRARIES)
        for name in node.names
    ]
    assert imported and not [
        each for each in imported if isinstance(each, Term) and each.is_variable and not each.shape
    ]
