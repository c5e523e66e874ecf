"""Weaken any part of a result, and `diff` notices; rewrite it with the same meaning, and it does not object."""

from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings, strategies as st

import attnproof as ap
from attnproof.reports.lock import changes, serial as files
from attnproof.reports.lock.entries import entry
from attnproof.symbolic.checking.records import ClaimReport, ResultReport

d, N = ap.sizes("d N")
B = ap.positive("B")


@dataclass(frozen=True)
class Parts:
    """A result, in the parts that can be weakened. Its verdict is taken as given, since no part changes that."""

    form: str
    slack: int = 0
    strict: bool = True
    space: object = ap.Reals
    count: object = N + 1
    conjuncts: int = 2
    guarded: bool = False
    scale: int = 2
    start: int = 1
    domain: object = ap.real
    hypotheses: int = 1
    tokens: object = N
    slot: object = ap.Scalar
    exact: bool = True
    fixed: bool = True
    alternative: bool = False
    respelt: bool = False

    def report(self):
        x, C = self.domain("x"), ap.positive("C")
        H = ap.Tokens(item=self.tokens, y=self.slot(), z=ap.Scalar(value=0))
        size = ap.define("size", lambda u: self.scale * u**2)
        w = ap.sequence("w", self.start, lambda t, w: w * x)

        def bound(out, u, t):
            quantity = size(x + u) + w(t) ** 2 + (out.item[1].z ** 2 if self.form == "output" else 0)
            limit = (B + B if self.respelt else 2 * B) / t + self.slack
            small, large = (-limit, -quantity) if self.form == "lower" else (quantity, limit)
            if self.respelt != (self.form == "lower"):
                core = large > small if self.strict else large >= small
            else:
                core = small < large if self.strict else small <= large
            core = core | (x >= 7) if self.alternative else core
            both = [core, ap.exp(x) >= 1 + x][: self.conjuncts]
            whole = both[0] if len(both) == 1 else both[1] & both[0] if self.respelt else both[0] & both[1]
            return ap.implies(u >= 1, whole) if self.guarded else whole

        def claim(out):
            return ap.forall(self.space, lambda u: ap.forall(self.count, lambda t: bound(out, u, t)))

        premise = ap.assumed("moment", ap.real("v") ** 2 <= C, fixed=[C] * self.fixed)
        result = ap.Theorem(
            "r",
            ap.MLP({H.z: ap.relu(H.y)}),
            on=H,
            given=[abs(x) <= B, B <= 3][: self.hypotheses],
            layers=ap.exactly(1) if self.exact else 1,
            error=claim,
            premises=[premise],
        )
        verdict, used = ap.Verdict.CONDITIONAL, tuple(result.premises)
        return ResultReport(
            result, [ClaimReport(c.name, verdict, c.formula, premises=used) for c in result.claims.values()]
        )


WEAKER = {
    "slack": 1, "strict": False, "space": ap.Naturals, "count": N, "conjuncts": 1, "guarded": True, "scale": 1,
    "start": 0, "domain": ap.positive, "hypotheses": 2, "tokens": 1, "slot": lambda: ap.Scalar(shared=True),
    "exact": False, "fixed": False, "alternative": True,
}  # fmt: skip
forms = st.sampled_from(["upper", "lower", "output"])


def status(old, new):
    locked = files.from_text(files.to_text({"r": entry(old.report())}), "the lock")
    return changes.diff(locked, [new.report()]).status


def weakened(form, names):
    return Parts(form, **{name: WEAKER[name] for name in names})


@pytest.mark.parametrize("part", WEAKER)
@settings(max_examples=3)
@given(forms, st.sets(st.sampled_from(sorted(WEAKER)), max_size=4), st.booleans())
def test_a_weaker_part_is_noticed(part, form, others, respelt):
    old = weakened(form, others - {part, "tokens"})  # with one token, shared data is any data
    assert status(old, replace(old, respelt=respelt, **{part: WEAKER[part]})) != 0


@settings(max_examples=15)
@given(forms, st.sets(st.sampled_from(sorted(WEAKER)), max_size=4))
def test_the_same_meaning_is_no_regression(form, others):
    old = weakened(form, others)
    assert status(old, replace(old, respelt=True)) == 0


@pytest.mark.parametrize(
    "part",
    ["slack", "strict", "space", "count", "conjuncts", "guarded", "domain", "hypotheses", "exact", "alternative"],
)
def test_a_stronger_part_is_no_regression(part):
    assert status(weakened("output", [part]), Parts("output")) == 0


x = ap.real("x")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (abs(x) <= B, B <= B),
        (abs(x) <= 2 * B, abs(x) <= abs(x) + B),
        (abs(x) <= 2 * B, B <= 2 * B),
        (x**2 >= 0, B >= 0),
        (ap.equal((x + B) ** 2, x**2 + 2 * x * B + B**2), ap.equal((x + B) ** 2, (B + x) ** 2)),
        (ap.equal(ap.total(N, lambda j: 2 * j), N * (N + 1)), ap.total(N, lambda j: 2 * j) <= N * (N + 1)),
        (x <= B, ap.implies(x <= B, x <= B)),
        (B - x >= 0, abs(B - x) >= 0),
        (B <= 2 * B, 2 * B <= 6 * B),
        (ap.log(1 + B) <= 2 * B, B <= 2 * B),
        (ap.total(N, lambda j: j) <= 2 * N * N, N * N <= 2 * N * N),
        (x * B <= x**2 + B**2, (x**2 + B**2) / 2 <= x**2 + B**2),
        (3 <= ap.pi, 3 <= x * 0 + 3.1),
        (2 * N <= 2**N, ap.implies(2 * N <= 2**N, 2 * N <= 2**N)),
        (x * ap.positive("pi") <= B * ap.positive("pi"), x * ap.positive("pi") <= B * ap.pi),
        (ap.function("exp")(x) >= 0, ap.exp(x) >= 0),
        ((x + B) ** 2 + (x - B) ** 2 <= 2 * x**2 + 2 * B**2, B + B <= 2 * B),
        (ap.mean(N, lambda k: x) <= x + B, B >= 0),
        (x <= B + ap.define("R", B / 10), x <= B + ap.positive("R")),
        (x <= B + ap.define("g", lambda t: t / 10)(B), x <= B + ap.function("g")(B)),
        *((x <= ap.define(n, 2 * B), x <= ap.define(n, 200 * B)) for n in ("i_", "norm_", "copy", "out_query_y")),
        (ap.relu(x - B) <= 0, ap.relu(x - 200 * B) <= 0),
        (ap.relu(x - B) <= B, ap.relu(x - 200 * B) <= B),
        (B >= ap.relu(x - B), B >= ap.relu(x - 200 * B)),
        (ap.indicator(x <= B) >= 1, ap.indicator(x <= 100 * B) >= 1),
        (ap.implies(x <= 1, ap.relu(x - 1) <= 0), ap.implies(x <= 1, ap.relu(x - 9) <= 0)),
    ],
)
def test_a_claim_that_says_less_is_never_as_strong(old, new):
    def report(claim):
        result = ap.Lemma("r", given=[abs(x) <= B, N >= 1], claims={"c": claim})
        return ResultReport(result, [ClaimReport("c", ap.Verdict.PROVED, claim)])

    assert changes.diff({"r": entry(report(old))}, [report(new)]).status != 0


def test_an_abbreviation_may_have_the_name_of_a_weight():
    def report(factor):
        H = ap.Tokens(item=N, y=ap.Scalar())
        layer = ap.MLP({H.y: ap.positive("eta") * ap.relu(H.y)})
        return ap.check(ap.Theorem("r", layer, on=H, layers=ap.define("eta", factor * N)))[0]

    found = changes.diff({"r": entry(report(1))}, [report(200)])
    assert found.status == 1 and "200*N" in repr(found)
