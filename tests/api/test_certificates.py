"""A certificate replays without search, and no change to it gets a false claim accepted."""

import copy
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import attnproof
from attnproof import *
from attnproof.commands import verify as command
from attnproof.loading.targets import resolve
from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.logic.terms import Domain, make, variable
from attnproof.symbolic.kernel.verdicts import Evidence, Problem, Verdict
from attnproof.symbolic.stored import certificates, second_solver
from attnproof.symbolic.stored.certificates import Certified, Rejected, checksum, replayed
from attnproof.symbolic.stored.proofs import steps_of
from attnproof.symbolic.stored.well_formed import require_well_formed

PAPER = """
    from attnproof import *
    x, (d, n), f, B = real("x"), sizes("d n"), function("f"), positive("B")
    u = vectors("u", d)
    halved = sequence("z", u, lambda t, z: z / 2)
    stays = forall(Naturals, lambda t: norm(halved(t)) <= norm(u))
    Lemma("by/induction", claims={"c": norm(halved(n)) <= norm(u)}, proof=lambda p: p.induct(stays))
    bounds = {"sine": sin(x) <= x, "number": log(2) <= 0.7, "log": x / (1 + x) <= log(1 + x)}
    Lemma("by/calculus", given=[x >= 0], claims=bounds)
    Lemma("cited", claims={"c": f(x) + 1 >= 0}, premises=[cited("known", f(x) >= 0, "a book", exists=[f])])
    Lemma("false", claims={"c": x**2 >= x, "undefined": 1 / x**2 > 0}, errata={"c": "no", "undefined": "at 0"})
    Lemma("empty", given=[B < 0], claims={"c": x > 0}, errata={"c": "no point"})
"""


@pytest.fixture
def folder(cli, write, step_source, tmp_path):
    write("paper/lemmas.py", PAPER)
    write("paper/step.py", step_source)
    assert cli("check", "paper", "--certificates", "out").status == 0
    return tmp_path / "out"


def resealed(document):
    return json.dumps(document | {"sha256": checksum(document)})


def test_every_verdict_replays_and_is_stated(cli, folder):
    checked, found = cli("check", "paper", "--json").json, cli("verify", folder, "--json")

    def verdicts(document):
        return {each["id"]: [(c["name"], c["verdict"]) for c in each["claims"]] for each in document["results"]}

    assert found.status == 0 and verdicts(found.json) == verdicts(checked)
    shown = cli("verify", folder).out
    for part in ("sin(x) <= x", "x >= 0", "premise (cited) known: for some f", "witness: x = ", "attention: ReLU"):
        assert part in shown


def test_each_rule_is_replayed():
    a, n = real("a"), sizes("n")
    equation = rules.assume(equal(a, 1))
    each = rules.generalise(a, rules.discharge(a >= 1, rules.arithmetic(a**2 >= a, [rules.assume(a >= 1)], "cad")))
    proofs = [
        rules.detach(rules.specialise(each, term(2)), rules.enclose(term(2) >= 1, {})),
        rules.rewrite(equation, real("h"), real("h") + 1),
        rules.instantiate(rules.fact("circle", a), {a.data: n}),
        rules.induct(n, n >= 1),
        rules.mean_value(exp(a), a, term(0), term(1)),
        rules.admit(assumed("p", a > 0)),
        rules.enclose(exp(a) < 3, {a: (0, 1)}, 9),
        rules.arithmetic(a <= a),
    ]
    text = certificates.to_text(
        "r", [Certified("c", Verdict.PROVED, Problem((), a <= a), Evidence(proofs, example={}))]
    )
    values = certificates.read(json.loads(text)["entries"], certificates._KINDS)
    own = {name for name, rule in vars(rules).items() if getattr(rule, "__module__", "") == rules.__name__}
    assert {step.rule for step in steps_of(*proofs)} == {name for name in own if name[0].islower()} | {"identity"}
    assert [(p.statement, p.hypotheses) for p in values[-1].proofs] == [(p.statement, p.hypotheses) for p in proofs]


def test_nothing_searches_and_no_theorem_file_runs(folder):
    program = """import sys
from attnproof.commands.verify import verify
assert verify(sys.argv[1])
searching = {"tactics", "prover", "sampling", "theorems", "loading"}
print([name for name in sys.modules if searching & set(name.split("."))])"""
    assert subprocess.check_output([sys.executable, "-c", program, folder], text=True) == "[]\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: text.replace('["fraction","2"]', '["fraction","3"]'),
        lambda text: text.replace('"le"', '"lt"', 1),
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"gd-step"', '"other"'),
    ],
)
def test_a_damaged_file_is_rejected(cli, folder, damage):
    file = folder / "gd-step.json"
    file.write_text(damage(file.read_text()))
    outcome = cli("verify", file)
    assert outcome.status == 1 and f"REJECTED {file}" in outcome.out


def test_spaces_and_line_ends_do_not_count(cli, folder):
    file = folder / "false.json"
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert cli("verify", file).status == cli("check", "paper", "--certificates", folder).status == 0


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    x = real("x")
    attnproof.check(
        Lemma("r", given=[x >= 2], claims={"c": x**2 >= 4}), certificates=(out := tmp_path_factory.mktemp("c"))
    )
    return json.loads((out / "r.json").read_text())


@pytest.mark.parametrize(
    ("old", "new"), [(["fraction", "4"], ["fraction", "5"]), (["fraction", "2"], ["fraction", "1"])]
)
def test_a_changed_constant_fails_in_the_kernel_and_not_only_by_its_checksum(small, old, new):
    assert old in small["entries"] and replayed(resealed(small))
    with pytest.raises(Rejected, match=r"entry \d+: |its evidence gives"):
        replayed(resealed(small | {"entries": [new if entry == old else entry for entry in small["entries"]]}))


def test_a_step_without_its_parents_or_a_better_verdict_is_rejected(small, folder):
    orphans = [[*e[:2], [], *e[3:]] if e[:2] == ["proof", "arithmetic"] else e for e in small["entries"]]
    cited = json.loads((folder / "cited.json").read_text().replace('"conditional"', '"proved"'))
    for document in (small | {"entries": orphans}, cited):
        with pytest.raises(Rejected):
            replayed(resealed(document))


def changed(network, **fields):
    """With these fields in its last layer's first sub-layer."""
    layer = network.parts[-1]
    return replace(
        network, parts=(*network.parts[:-1], replace(layer, sublayers=(replace(layer.sublayers[0], **fields),)))
    )


def misleading_problems():
    d, k = sizes("d"), variable("k", Domain.POSITIVE, role="index")
    H = Tokens(token=2, x=Vector(d), y=Vector(d))
    mlp, attention = MLP({H.y: relu(H.x)}), Attention(Head(query=H.x, key=9 * H.x, value={H.y: H.x}))
    one, two, attends = (Theorem("r", each, on=H, layers=9).weights for each in (mlp, [mlp, mlp], attention))
    narrow = replace(one.parts[0].sublayers[0].W1, rows=((),))
    networks = [
        changed(one, W1=narrow, W2=replace(one.parts[0].sublayers[0].W2, columns=((),))),
        changed(attends, heads=(replace(attends.parts[0].heads[0], merged=True),)),
        replace(two, parts=(two.parts[0], replace(two.parts[1], completes=True))),
    ]
    short = make("var", data=vectors("u", 7).data, shape=(term(1),))
    layers = variable("L", Domain.POSITIVE_INTEGER, role="size")
    yield from (Problem((), pi > 0, network) for network in networks)
    yield from (Problem((), k > 0), Problem((), equal(dot(short, short), short[1] ** 2)), Problem((), layers > 0, one))


@pytest.mark.parametrize("problem", misleading_problems())
def test_a_problem_that_would_print_as_another_is_rejected(problem):
    with pytest.raises(Rejected, match=r"shape|identity|attention and then|not declared"):
        replayed(certificates.to_text("r", [Certified("c", Verdict.UNKNOWN, problem, None)]))


def test_every_kind_of_network_is_well_formed(root):
    for result in resolve([root / "tests" / "papers", root / "examples", "bai23/", "ching25/", "improved/"]):
        for claim in result.claims.values():
            require_well_formed(result.problem(claim.formula))


def places(value, path=()):
    yield path
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield from places(value[key], (*path, key))


WORDS = [
    "le",
    "lt",
    "ge",
    "eq",
    "or",
    "not",
    "pow",
    "assume",
    "admit",
    "identity",
    "0",
    "5",
    "-1",
    "1/0",
    "",
    "refuted",
]
PARTS = st.recursive(st.integers(-1, 60) | st.sampled_from([*WORDS, None, True, 0.5, {}]), st.lists, max_leaves=3)


@settings(max_examples=600)
@given(st.data())
def test_whatever_a_changed_certificate_gets_accepted_is_true(small, data):
    document = copy.deepcopy(small)
    for _ in range(data.draw(st.integers(1, 2))):
        *path, last = data.draw(st.sampled_from(list(places(document))[1:]))
        holder = document
        for key in path:
            holder = holder[key]
        holder[last] = data.draw(
            st.integers(0, 60) if type(holder[last]) is int and data.draw(st.booleans()) else PARTS
        )
    try:
        id, claims = replayed(resealed(document))
        command.statement_lines(id, claims)
    except Rejected:
        return
    for claim in (claim for claim in claims if claim.verdict == "proved"):
        points = (dict.fromkeys(claim.problem.claim.free, value) for value in range(-6, 7))
        assert not any(map(claim.problem.is_refuted_by, points))


def test_the_stored_certificates_of_each_version_replay(root):
    found = attnproof.verify(root / "tests" / "stored" / "certificates-format-1")
    assert found and {verdict for each in found.certificates for _, verdict in each.claims} >= {"proved", "refuted"}


def test_a_claim_with_no_proof_is_said_to_be_open(cli, write):
    write(
        "soft.py",
        "from attnproof import *\nn = sizes('n')\nLemma('r', claims={'c': total(n, lambda k: 1 / k**2) <= 2})",
    )
    assert cli("check", "soft.py", "--certificates", "out").status == 3
    assert "nothing to replay: 1 claim" in cli("verify", "out").out


def test_a_stranger_s_file_is_left_alone_and_an_empty_folder_is_no_pass(cli, write):
    file = write("a.py", "from attnproof import *\nLemma('r', claims={'c': pi < 4})")
    own = write("out/r.json", '{"mine": 1}')
    assert cli("check", file, "--certificates", "out").status == 2 and own.read_text() == '{"mine": 1}'
    own.unlink()
    assert cli("verify", "out").status == cli("verify", "missing").status == 2


def test_cvc5_confirms_and_contradicts(folder, monkeypatch):
    pytest.importorskip("cvc5")
    declared = "(declare-const v Real)"
    queries = [f"{declared}(assert (< (* v v) 0.0))", "(no such command)", f"{declared}(assert (> v 0.0))"]
    assert list(second_solver.second_opinions(queries)) == ["confirmed", "undecided", "contradicted"]
    assert attnproof.verify(folder / "gd-step.json").answers["confirmed"]
    monkeypatch.setattr(command, "second_opinions", lambda batch: ["contradicted"] * len(batch))
    assert attnproof.verify(folder / "gd-step.json").status == 1
