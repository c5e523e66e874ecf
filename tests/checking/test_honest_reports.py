"""What is said of a claim, a premise or a simulation holds in the unusual cases too."""

from fractions import Fraction

import numpy as np
import pytest

import attnproof
from attnproof import *


def test_a_strict_inequality_that_is_always_a_tie_does_not_pass_as_tested():
    assert attnproof.check(Lemma("r", claims={"c": sin(pi * sizes("N")) > 0})).verdict in ("refuted", "unknown")


def test_a_symbol_that_a_lent_premise_fixes_is_declared(cli, write):
    file = write(
        "paper.py",
        """
        from attnproof import *
        p, C = positive("p C")
        known = cited("k", (C * p >= 1) & (C >= 1), "a book", exists=[C], fixed=[p])
        lemma = Lemma("l", premises=[known], claims={"c": C >= 1})
        result = Lemma("r", claims={"c": C + 1 >= 2}, proof=lambda s: s.use(lemma.at(C=C)))
        """,
    )
    shown = cli("show", f"{file}::r")
    assert shown.status == 0 and "with p > 0 fixed" in shown.out


def simulation(draw=lambda rng, mu: rng.normal(mu, 1, 500), control=None, batches=2):
    return Simulation("s", draw, (-0.2, 0.2), control or {"mu": 1}, [{"mu": 0}], batches)


@pytest.mark.parametrize("changes", [{"control": {"nu": 1}}, {"batches": 2.5}])
def test_a_simulation_that_cannot_run_is_bad_input(changes):
    with pytest.raises(InputError):
        simulate(simulation(**changes), jobs=1)


def test_masked_draws_are_not_counted_as_if_they_were_there():
    with pytest.raises(InputError):
        simulate(simulation(lambda rng, mu: np.ma.masked_greater(rng.normal(mu, 1, 500), 0)), jobs=1)


def test_a_named_lock_is_tested_where_no_theorem_file_is_left(cli, pytester, write):
    own = write("gone.py", "from attnproof import *\nLemma('gone', claims={'c': positive('a') > 0})")
    lock = pytester.path / "own.lock"
    assert cli("lock", own, "--file", lock).status == 0
    own.unlink()
    pytester.makepyfile(test_other="def test_one(): assert True")
    pytester.runpytest_subprocess(pytester.path, f"--attnproof-lock={lock}").assert_outcomes(passed=1, failed=1)


def test_a_bound_variable_is_not_taken_for_the_parameter_that_prints_like_it(tmp_path):
    d = sizes("d")
    w = vectors("W_k", d)

    def lemma(other):
        claim = forall(Vectors(d), lambda W_k: dot(W_k, other(W_k)) <= norm(W_k) * norm(other(W_k)))
        return Lemma("r", claims={"c": claim})

    attnproof.lock(lemma(lambda own: w), file=tmp_path / "a.lock")
    assert attnproof.diff(lemma(lambda own: own), file=tmp_path / "a.lock").status == 1


def test_a_tautology_is_not_tighter(tmp_path):
    B = positive("B")
    attnproof.lock(Lemma("r", claims={"c": log(1 + B) <= B}), file=tmp_path / "a.lock")
    assert attnproof.diff(Lemma("r", claims={"c": log(1 + B) <= log(B + 1)}), file=tmp_path / "a.lock").status


def test_a_restatement_in_a_folder_is_checked(cli, write):
    write(
        "paper/a.py", "from attnproof import *\nx = real('x')\nown = Lemma('a', given=[x >= 1], claims={'c': x >= 0})"
    )
    write("paper/b.py", "from a import own\nwider = own.restated('b', given=[])")
    assert cli("check", "paper").status == 1


class TestNetworksAtValues:
    (d, N, K), B = sizes("d N K"), positive("B")
    u = vectors("u", d)
    H = Tokens(train=N, query=1, x=Scalar(), y=Scalar(query=0))

    def scaled(self, factor, *given, **more):
        return Theorem("r", MLP({self.H.y: factor * relu(self.H.x)}), on=self.H, given=given, layers=1, **more)

    def test_compare_keeps_an_array_that_is_given(self):
        found = attnproof.compare(self.scaled(self.u[1]), self.scaled(self.B, self.B <= 2), d=1, u=[5])
        assert found["norm"].smaller == "B is never larger (proved)"

    @pytest.mark.parametrize("needs", [norm(u) + 2 <= B, sqrt(B - 2) <= 5])
    def test_a_sweep_leaves_out_what_no_value_can_meet(self, needs):
        found = attnproof.compare(self.scaled(self.B, needs), self.scaled(1), over=("B", 0.1, 10))
        assert 2 <= min(x for x, _ in found.sweep) < 3

    def test_a_token_that_does_not_exist_admits_nothing(self):
        model = build(self.scaled(1, self.H.train[self.K].x <= 1), N=2, K=1)
        assert model.admits([[0, 0]], [[0, 0]], [0])
        with pytest.raises(InputError, match="no value"):
            build(model.result, N=2, K=5)

    @pytest.mark.parametrize(
        ("bound", "x", "admitted"), [("1e-400", 0, False), ("1e-400", 1, True), ("1e400", 1, False)]
    )
    def test_a_parameter_beyond_floats_is_still_met(self, bound, x, admitted):
        model = build(self.scaled(1, self.H.x >= self.B), N=2, B=Fraction(bound))
        assert bool(model.admits([[x, x]], [[0, 0]], [x])) == admitted

    def test_a_tie_that_rounding_hides_is_not_strict(self):
        model = build(self.scaled(1, self.H.query.x * self.B > 0.3), N=1, B="0.1")
        assert not model.admits([[0]], [[0]], [3]) and model.admits([[0]], [[0]], [3.001])

    def test_one_of_several_minimisers_refuses_no_prompt(self):
        lowest = minimises(self.u, lambda v: (v[1] - self.H.query.x) ** 2)
        model = build(self.scaled(1, lowest, self.u[self.d] >= 1), N=1, d=2)
        assert model.admits([[0]], [[0]], [1]).unchecked

    def test_a_negative_depth_is_not_compared(self):
        H = self.H
        steps = Repeat(MLP({H.y: relu(H.x)}), ceil(log(1 / self.B)), slots=lambda t: {H.y: H.y + t * relu(H.x)})
        with pytest.raises(InputError, match="break"):
            attnproof.compare(Theorem("deep", steps, on=H, heads=0), self.scaled(1), N=1, B=10)

    def test_a_weight_that_floats_would_lose_is_not_exported(self, tmp_path):
        with pytest.raises(InputError, match="too small"):
            build(self.scaled(self.B), N=1, B=Fraction("1e-400")).export(tmp_path / "w.safetensors")

    def test_diff_notices_a_new_position_and_a_first_attention(self, tmp_path):
        def result(attends=False, **more):
            H = Tokens(token=self.N, x=Scalar(), y=Scalar(value=0), **more)
            layer = Attention(Head(query=H.x, key=H.x, value={H.y: H.x})) if attends else MLP({H.y: relu(H.x)})
            return Theorem("r", layer, on=H, layers=1)

        attnproof.lock(result(), file=(file := tmp_path / "a.lock"))
        later = result(one=Constant(1)), result(p=Position()), result(attends=True)
        assert [attnproof.diff(each, file=file).status for each in later] == [0, 1, 1]

    def test_centred_data_has_the_sum_0(self):
        y = np.random.default_rng(0).normal(size=(200, 5))
        data, whole = (y, y - y.mean(1, keepdims=True), y[:, 0]), total(self.H.train, lambda j: j.y)
        zero, above = (build(self.scaled(1, h), N=5).admits(*data).prompts for h in (equal(whole, 0), whole > 0))
        assert zero.all() and not above.any()

    def test_a_loaded_network_takes_its_data_in_the_same_order(self, tmp_path):
        H = Tokens(train=2, test=2, a=Scalar(), b=Scalar())
        model = build(Theorem("r", MLP({H.a: relu(H.b)}), on=H, layers=1))
        model.export(tmp_path / "w.safetensors")
        assert (
            list(attnproof.load(tmp_path / "w.safetensors").inputs)
            == list(model.inputs)
            == ["a", "b", "a_test", "b_test"]
        )

    def test_diff_notices_weights_that_come_to_depend_on_a_parameter(self, tmp_path):
        attnproof.lock(self.scaled(1, self.B <= 2), file=tmp_path / "a.lock")
        assert attnproof.diff(self.scaled(self.B, self.B <= 2), file=tmp_path / "a.lock").status == 3

    def test_a_bound_beyond_floats_can_be_built(self):
        assert build(self.scaled(1, error=lambda out: -out.prediction <= 2**self.N), N=1100).claimed_error == np.inf


def test_outputs_that_a_lock_could_not_tell_apart_are_refused(tmp_path):
    H = Tokens(a=2, a_b=2, y=Scalar(), b_y=Scalar())
    with pytest.raises(InputError, match="out_a_b_y"):
        attnproof.lock(Theorem("r", MLP({H.y: relu(H.y)}), on=H, layers=1), file=tmp_path / "a.lock")


def test_a_witness_with_no_values_is_no_empty_display(cli, write, tmp_path):
    write("a.py", "from attnproof import *\nLemma('a', claims={'c': log(2) <= 0.69}, errata={'c': 'rounded'})")
    assert cli("report", "a.py", "-o", "out").status == 0
    assert "At the point" not in (tmp_path / "out" / "a.tex").read_text()


def test_a_file_that_only_mentions_the_toolkit_is_left_alone(cli, write):
    write("a.py", "from attnproof import *\nLemma('a', claims={'c': log(2) <= 1})")
    notes, macros = write("notes.md", "about attnproof-lock"), write("out/macros.tex", "% not Written by attnproof")
    assert cli("lock", "a.py", "--file", notes, "--prune").status == cli("report", "a.py", "-o", "out").status == 2
    assert (notes.read_text(), macros.read_text()) == ("about attnproof-lock", "% not Written by attnproof")


@pytest.mark.parametrize(("steps", "status"), [(120, 0), (20_000, 2)])
def test_an_unrolled_recurrence_is_checked_or_refused(sabotaged, write, steps, status):
    loop = f"e = real('a')\nfor _ in range({steps}):\n    e = relu(e) / 2 + 1"
    file = write("a.py", f"from attnproof import *\n{loop}\nLemma('a', claims={{'c': e >= 0}})")
    assert sabotaged("", "check", file).status == status


RESULT = "from attnproof import *\nLemma('a', claims={'c': pi < 4})\n"


@pytest.mark.parametrize(
    ("own", "options"),
    [
        ('def f():\n    """\n    >>> 1\n    2\n    """', ["--doctest-modules"]),
        ("def verify_it():\n    raise ValueError", ["-o", "python_functions=verify_*"]),
        ("def fails():\n    raise ValueError\ntest_a = fails", []),
    ],
)
def test_the_plugin_keeps_the_other_tests_of_a_theorem_file(pytester, own, options):
    file = pytester.makepyfile(paper=RESULT + own)
    pytester.runpytest(file, *options).assert_outcomes(passed=1, failed=1)


def test_a_file_cannot_skip_itself_or_silence_the_notes(cli, write):
    write("skips/a.py", RESULT + "import pytest\npytest.importorskip('no_such_module')")
    assert cli("check", "skips").status == 2
    write("quiet/a.py", "import warnings\nwarnings.filterwarnings('ignore')\n" + RESULT)
    write(
        "quiet/b.py", RESULT.replace("'a'", "'b'") + "if __name__ == '__main__':\n    Lemma('c', claims={'c': pi < 3})"
    )
    assert "b.py is not checked as a script" in cli("check", "quiet").err


def test_one_file_s_draft_is_checked_if_another_keeps_it(cli, write):
    make = "@functools.cache\ndef make():\n    return Lemma('bad', claims={'c': pi < 3})"
    write("paper/h.py", f"import functools\nfrom attnproof import *\n{make}")
    write("paper/a.py", "from h import *\ngood = make().variant(id='good', claims={'c': pi < 4})")
    write("paper/b.py", "from h import *\nbad = make()")
    assert cli("check", "paper").status == 1


def test_diff_notices_a_premise_that_is_taken_at_more_points(tmp_path):
    x, f = real("x"), function("f")
    known = assumed("p", f(x) <= 1, exists=[f])
    narrow = Lemma("r", given=[x >= 1], claims={"c": f(x) <= 2}, premises=[known])
    attnproof.lock(narrow, file=tmp_path / "a.lock")
    assert attnproof.diff(narrow.variant(given=[]), file=tmp_path / "a.lock").status == 3
