"""Chains, steps from named facts, ideas, explicit lemmas, and the report of what a proof can do without."""

import operator
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings, strategies as st

import attnproof
from attnproof import *
from attnproof.symbolic.syntax.printing import text

x, y, z = real("x y z")
d, n, K = sizes("d n K")
u, v = vectors("u v", d)
f = function("f")
RELATIONS = {"<=": operator.le, "<": operator.lt, "=": operator.eq, ">=": operator.ge, ">": operator.gt}


def checked(claim, proof, **arguments):
    return attnproof.check(Lemma("l", claims={"c": claim}, proof=proof, **arguments))[0]


def is_proved(report):
    return str(report.claims[0].verdict) == "proved" and not report.failed_steps


class TestChains:
    def test_a_chain_gives_its_two_ends(self):
        def steps(p):
            ends = p.calc(2 * x * y, ("<=", x**2 + y**2, "a square is not negative"), ("<", x**2 + y**2 + 1))
            assert ends is (2 * x * y < x**2 + y**2 + 1)

        assert is_proved(checked(2 * x * y < x**2 + y**2 + 1, steps))

    def test_a_link_takes_facts_at_points(self):
        grows = forall(Reals, lambda t: f(t) >= t + 1)

        def steps(p):
            p.calc(f(f(x)), (">=", f(x) + 1, at(grows, f(x))), (">=", x + 2, at(grows, x)))

        assert is_proved(checked(f(f(x)) >= x + 2, steps, given=[grows], instances=[{f: lambda t: t + 1}]))

    def test_a_chain_for_all_vectors_under_a_condition(self):
        def steps(p):
            p.calc(
                lambda w: [dot(w, u), ("<=", norm(w) * norm(u)), ("<=", norm(u))],
                over=Vectors(d),
                when=lambda w: norm(w) <= 1,
            )

        assert is_proved(checked(forall(Vectors(d), lambda w: implies(norm(w) <= 1, dot(w, u) <= norm(u))), steps))

    def test_a_chain_of_vectors(self):
        assert is_proved(checked(equal(u + v - v, u), lambda p: p.calc(u + v - v, ("=", 2 * u - u), ("=", u))))

    def test_a_false_link_is_named_though_the_ends_hold(self):
        [failure] = checked(x <= x + 1, lambda p: p.calc(x, ("<=", x + 2), ("<=", x + 1))).failed_steps
        assert "link 2" in failure.note

    @pytest.mark.parametrize(
        "chain", [(x,), (x, y), (x, ("<=", y), (">=", z)), (x, ("!=", y)), (u, ("<=", v)), (x, ("=", u)), (x, ("<=",))]
    )
    def test_what_is_no_chain_is_refused(self, chain):
        with pytest.raises(InputError):
            checked(x <= x + 1, lambda p: p.calc(*chain))

    @settings(max_examples=30)
    @given(st.lists(st.tuples(st.sampled_from(["<=", "<", "="]), st.integers(-1, 2)), min_size=1, max_size=4))
    def test_a_chain_is_shown_exactly_when_each_link_holds(self, links):
        shifts = [0]
        for _, rise in links:
            shifts.append(shifts[-1] + Fraction(rise, 2))
        chain = [(relation, x + shift) for (relation, _), shift in zip(links, shifts[1:], strict=True)]
        holds = all(RELATIONS[relation](*pair) for (relation, _), pair in zip(links, pairwise(shifts), strict=True))
        assert is_proved(checked(x <= x + 1, lambda p: p.calc(x, *chain))) == holds


class TestOnly:
    first, second = x <= y, y <= z

    def test_the_named_facts_suffice(self):
        facts = [self.first, self.second]
        assert is_proved(checked(x <= z, lambda p: p.have(x <= z, only=facts), given=facts))

    @pytest.mark.parametrize("named", [[], [first]])
    def test_the_others_are_hidden(self, named):
        assert checked(x <= z, lambda p: p.have(x <= z, only=named), given=[self.first, self.second]).failed_steps

    def test_a_named_fact_must_be_shown(self):
        assert checked(x <= z, lambda p: p.have(x <= y, only=[x <= y]), given=[x <= z]).failed_steps


class TestProofsAfterStatements:
    def test_the_decorated_name_is_the_result_and_its_docstring_the_idea(self):
        @Lemma("l", claims={"c": x**2 >= 0}).proved_by
        def squares(p):
            """A square
            is not negative."""
            p.have(x * x >= 0)

        assert squares.id == "l" and squares.idea == "A square is not negative."
        assert squares.repaired().idea == squares.idea and squares.repaired(proof=lambda p: None).idea == ""
        with pytest.raises(InputError, match="already has a proof"):
            squares.proved_by(lambda p: None)

    def test_a_repair_may_have_a_proof_of_its_own(self):
        original = Lemma("l", claims={"c": x**2 >= 0}, proof=lambda p: p.have(x > 0), idea="Wrong.")
        repair = original.repaired().proved_by(lambda p: p.have(x * x >= 0))
        assert is_proved(attnproof.check(repair)[0]) and attnproof.check(original)[0].failed_steps
        assert repair.idea == ""


class TestExplicitLemmas:
    lemma = Lemma("triangle", claims={"c": norm(u + v) <= norm(u) + norm(v)}, explicit=True)

    def test_every_symbol_must_be_given(self):
        with pytest.raises(InputError, match="give v="):
            self.lemma.at(u=u)
        with pytest.raises(InputError, match="takes no symbol by its name"):
            checked(x <= x + 1, lambda p: p.use(self.lemma))

    def test_a_length_follows_from_its_vector(self):
        a, b = vectors("a b", 2 * n)
        assert is_proved(checked(norm(a + b) <= norm(a) + norm(b), lambda p: p.use(self.lemma.at(u=a, v=b))))


def test_hints_are_read_when_their_step_is_written():
    hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)

    def steps(p):
        hints = [at(hidden, x)]
        p.have(f(0) + x**2 <= 0, using=lambda: hints)
        hints.clear()

    assert is_proved(checked(f(0) <= -(x**2), steps, given=[hidden], instances=[{f: lambda t: -9}]))


@pytest.mark.parametrize("kind", [iter, set, lambda hints: lambda: (hint for hint in hints)])
def test_hints_may_be_any_iterable(kind):
    hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)
    steps = lambda p: p.have(f(0) + x**2 <= 0, using=kind([at(hidden, x)]))  # noqa: E731
    assert is_proved(checked(f(0) <= -(x**2), steps, given=[hidden], instances=[{f: lambda t: -9}]))


def test_a_function_that_is_only_taken_at_integers_may_be_a_sequence():
    lemma = Lemma("sum", given=[forall(n, lambda t: f(t - 1) >= 0)], claims={"c": total(n, lambda t: f(t - 1)) >= 0})
    z = sequence("z", 1, lambda t, z: z / 2)
    claim = total(n, lambda t: z(t - 1) ** 2) >= 0
    assert is_proved(checked(claim, lambda p: p.use(lemma.at(f=lambda t: z(t) ** 2))))


def test_a_file_that_asks_for_its_own_result_is_refused(cli, write):
    outcome = cli("check", write("a.py", "from attnproof import *\nfind_result(__file__ + '::r')"))
    assert outcome.status == 2 and "still being run" in outcome.err


def test_a_proof_may_be_given_after_a_check():
    lemma = Lemma("l", claims={"c": x <= x + 1})
    assert not attnproof.check(lemma)[0].failed_steps
    assert attnproof.check(lemma.proved_by(lambda p: p.have(x > 0)))[0].failed_steps


@pytest.mark.parametrize(
    "make",
    [
        lambda lemma: lemma.variant(idea=["one", "two"]),
        lambda lemma: lemma.repaired(by=lemma.at(x=y)),
        lambda lemma: attnproof.check(lemma.proved_by(lambda p: p.calc(x, ("<=", x, None)))),
        lambda lemma: find_result("sums/geometric-sum::more"),
    ],
)
def test_a_misused_argument_is_bad_input(make):
    with pytest.raises(InputError):
        make(Lemma("l", claims={"c": x <= x + 1}))


def test_a_result_is_found_by_its_id():
    assert find_result("bai23/thm-C.1").id == "bai23/thm-C.1"
    assert find_result("bai23/prop-F.4").at().result is find_result("bai23/prop-F.4")  # it is in no variable
    for wrong in ("bai23/thm-C.99", "bai23/"):
        with pytest.raises(InputError):
            find_result(wrong)


class TestUnused:
    SOURCE = """
        from attnproof import *
        x = real("x")
        f = function("f")
        grows = forall(Reals, lambda t: f(t) >= t + 1)

        @Lemma("l", given=[grows], claims={"c": f(x) >= x}, instances=[{f: lambda t: t + 1}]).proved_by
        def lemma(p):
            p.have(x**2 + 1 >= 2 * x)
            p.have(f(x) >= x, only=[at(grows, x), at(grows, 7 * x)])
        """

    def test_a_step_that_nothing_needs_is_listed(self, cli, write):
        found = cli("unused", write("paper.py", self.SOURCE), "--json").json
        assert found["steps"] == 2 and ("paper.py:9", None) in [(part["at"], part["hint"]) for part in found["unused"]]

    def test_a_needed_hint_is_kept(self):
        hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)
        steps = lambda p: p.have(f(0) + x**2 <= 0, using=[at(hidden, 5), at(hidden, x)])  # noqa: E731
        lemma = Lemma("l", given=[hidden], claims={"c": f(0) <= -(x**2)}, proof=steps, instances=[{f: lambda t: -9}])
        assert [part.hint for part in attnproof.unused(lemma).parts] == [1]

    def test_a_step_that_only_leads_the_search_is_kept(self):
        W, V = matrices("W", d, d), family("V", K, shape=(d, d))
        zero = forall(K, lambda m: equal(W @ V(m), zeros(d, d)))
        inner = lambda m: mean(n, lambda j: f(m + j) * ((W @ V(m)) @ family("h", n, shape=d)(j)))  # noqa: E731
        steps = [forall(K, lambda m: equal(inner(m), zeros(d))), equal(total(K, inner), zeros(d))]

        def lemma(kept):
            def proof(p):
                if 0 in kept:
                    p.have(steps[0])
                if 1 in kept:
                    p.have(steps[1])

            return Lemma("l", given=[zero], claims={"c": steps[1]}, proof=proof, instances=[{W: zeros(d, d), f: abs}])

        spare = {part.formula for part in attnproof.unused(lemma({0, 1})).parts}
        assert is_proved(attnproof.check(lemma({k for k in (0, 1) if text(steps[k]) not in spare}))[0])

    def test_a_line_in_a_loop_keeps_what_any_of_its_runs_needs(self):
        hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)

        def steps(p):
            for goal in (x**2 + 1 >= 2 * x, f(0) + x**2 <= 0):
                p.have(goal, using=[at(hidden, x)])
            p.have(x**2 + 1 >= 2 * x, only=[x**2 + 1 >= 2 * x])

        lemma = Lemma("l", given=[hidden], claims={"c": f(0) <= -(x**2)}, proof=steps, instances=[{f: lambda t: -9}])
        assert [(part.hint, part.formula) for part in attnproof.unused(lemma).parts] == [(None, "x^2 + 1 >= 2*x")]

    def test_a_step_stays_for_a_draft_that_shares_it(self):
        hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)
        easy = Lemma("easy", given=[hidden], claims={"c": x <= x + 1}, instances=[{f: lambda t: -9}])
        easy.proved_by(lambda p: p.have(f(0) + x**2 <= 0, using=[at(hidden, x)]))
        hard = easy.variant(claims={"c": f(0) <= -(x**2)}).restated("hard")
        assert attnproof.unused(easy).parts and not attnproof.unused(easy, hard).parts

    def test_a_hint_that_is_a_step_is_not_listed(self):
        hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)

        def steps(p):
            p.have(
                x <= x + 1,
                using=[p.have(f(0) + x**2 <= 0, using=[at(hidden, x)])],
            )

        lemma = Lemma("l", given=[hidden], claims={"c": f(0) <= -(x**2)}, proof=steps, instances=[{f: lambda t: -9}])
        assert not attnproof.unused(lemma).parts

    def test_a_step_stays_if_the_code_around_it_needs_it(self):
        hidden = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t)

        def steps(p):
            def needed():
                return p.have(f(0) + x**2 <= 0, using=[at(hidden, x)])

            p.have(x <= x + 1, using=[needed()])
            plain = p.have(x <= x + 2)
            p.have(x <= x + 4, using=[p.have(x <= x + 5)])
            listed = [p.have(x <= x + 3)]
            assert plain.is_formula and listed

        lemma = Lemma("l", given=[hidden], claims={"c": f(0) <= -(x**2)}, proof=steps, instances=[{f: lambda t: -9}])
        assert not attnproof.unused(lemma).parts

    def test_no_line_of_the_library_is_listed_for_a_user(self):
        assert not attnproof.unused(find_result("convex/prox-is-nonexpansive").variant(claims={"c": x <= x})).parts

    def test_a_failing_proof_is_named_and_not_trimmed(self):
        found = attnproof.unused(Lemma("l", claims={"c": x <= x + 1}, proof=lambda p: p.have(x > 0)))
        assert found.passed_over == ["l"] and not found.parts
        assert attnproof.unused(Lemma("l", claims={"c": x > 0}, proof=lambda p: p.have(x > 0))).status == 1


class TestRestating:
    general = Lemma("general", given=[x >= 1], claims={"square": x**2 >= x, "cube": x**3 >= x}, explicit=True)

    def test_a_restatement_rests_on_its_lemma(self):
        [claim] = attnproof.check(self.general.restated("numbered", claims={"1": "cube"}))[0].claims
        assert claim.verdict == "proved" and claim.statement is (x**3 >= x)

    def test_its_failed_step_is_shown_at_the_restatement(self):
        wider = self.general.restated("numbered", given=[x >= 0])
        assert {failure.source for failure in attnproof.check(wider)[0].failed_steps} == {wider.location}

    def test_a_claim_that_is_left_out_is_not_taken(self):
        mixed = Lemma("mixed", claims={"true": x**2 >= 0, "false": x >= 0}, errata={"false": "no"})
        assert is_proved(attnproof.check(mixed.restated("half", claims={"1": "true"}))[0])
        assert mixed.restated("swapped", claims={"false": "true", "2": "false"}).errata == {"2": "no"}

    def test_it_is_defined_by_the_steps_of_its_lemma(self):
        hidden = forall(Reals, lambda t: f(0) >= 2 * x * t - t**2)
        lemma = Lemma("root", given=[hidden], claims={"c": sqrt(f(0)) >= 0}, instances=[{f: lambda t: x**2}])
        lemma.proved_by(lambda p: p.have(f(0) >= 0, using=[at(hidden, x)]))
        assert is_proved(attnproof.check(lemma.restated("numbered"))[0])

    def test_it_is_judged_as_it_is_stated(self):
        assert attnproof.check(self.general.restated("numbered", given=[x >= 0])).verdict == "refuted"

    def test_a_lemma_repairs_what_was_printed(self):
        printed = self.general.restated("printed", given=[], proof=None, errata={"square": "no", "cube": "no"})
        repair = printed.repaired(by=self.general)
        assert (repair.id, repair.repairs) == ("printed/repaired", printed) and attnproof.check(printed, repair).ok

    def test_a_premise_passes_through(self):
        lemma = Lemma("cited", claims={"c": f(x) >= 0}, premises=[cited("known", f(x) >= 0, "a book", exists=[f])])
        assert attnproof.check(lemma.restated("numbered")).verdict == "conditional"

    def test_a_failed_use_lets_no_point_choose_what_the_lemma_provides(self):
        C = positive("C")
        known = cited("known", sin(x) <= C, "a book", exists=[C])
        lemma = Lemma("l", given=[x >= 1], claims={"c": sin(x) <= C}, premises=[known])
        user = Lemma("user", claims={"c": sin(x) <= 2 * C}, proof=lambda p: p.use(lemma))
        assert [each.verdict for each in attnproof.check(user, lemma.restated("wider", given=[]))] == ["unknown"] * 2
        assert attnproof.check(lemma.restated("own", given=[x >= 2], proof=lambda p: None)).verdict == "conditional"
        both = lemma.restated("both", given=[x >= 2], claims={"plain": x >= 0})
        assert not attnproof.unused(both.variant(proof=lambda p: p.use(lemma))).parts

    def test_a_claim_that_the_lemma_lacks_is_refused(self):
        with pytest.raises(InputError, match="no 'fourth'"):
            self.general.restated("numbered", claims={"1": "fourth"})


def test_a_library_lemma_serves_in_another_dimension_and_notation():
    from attnproof.theorems.convex.gradient_descent import gradient_descent_rate

    start, curvature = vectors("start", 2 * n), positive("curvature")
    z = sequence("z", start, lambda t, z: z - z / (curvature + 1))
    values = {"L": lambda v: norm(v) ** 2 / 2, "grad": lambda v: v, "alpha": 1, "beta": curvature + 1}
    rate = gradient_descent_rate.at(**values, w_0=start, w_star=zeros(2 * n))
    claim = forall(Naturals, lambda t: norm(z(t)) ** 2 <= exp(-t / (curvature + 1)) * norm(start) ** 2)
    assert is_proved(checked(claim, lambda p: p.use(rate, "distance")))
