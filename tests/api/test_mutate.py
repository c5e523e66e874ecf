import pytest

import attnproof


@pytest.fixture
def step(write, step_source):
    return write("step.py", step_source.replace(", heads=2, norm=3 * R + 8 * eta", ""))


def test_what_survives_is_slack(cli, step):
    outcome = cli("mutate", step, "--json")
    fates = {each["mutation"]: each["outcome"] for each in outcome.json["mutants"]}
    assert outcome.status == 0
    assert {each["kind"] for each in outcome.json["mutants"]} == {"sign", "head", "gate", "constant", "hypothesis"}
    assert set(fates.values()) == {"refuted", "survived"}
    assert all(
        fate == "refuted"
        for mutation, fate in fates.items()
        if "flipped" in mutation or "dropped" in mutation or "1/100" in mutation
    )
    assert fates["without 'bounded y'"] == fates["layer 1: head 1, K, part 3: gate times 1/2"] == "survived"
    assert fates["without 'bounded x'"] == "refuted"


def test_mutation_exposes_an_unsound_kernel(sabotaged, step):
    """Here every gate on the query token is taken as closed."""
    bug = """
        from attnproof.symbolic.kernel import rules
        from attnproof.symbolic.tactics.context import Context
        honest = Context._inequality
        Context._inequality = lambda self, goal: (
            rules._conclude("identity", goal) if "x_query" in str(goal) and goal.op == "le" else honest(self, goal)
        )
    """
    assert sabotaged(bug, "check", step).status == 0
    outcome = sabotaged(bug, "mutate", step)
    assert outcome.status == 4
    assert "INTERNAL ERROR" in outcome.err


def test_loops_mlps_and_bounds_are_mutated(root):
    found = attnproof.mutate(
        root / "examples" / "linear_attention_gd.py", f"{root}/tests/papers/relu_networks.py::good/hat"
    )
    assert [fate.mutation for fate in found.survivors] == ["layer 1: b1 times -1"]  # the hat is symmetric
    for part in ("repeated L - 1 times", "b1 times -1", "W2, part", "the bound in 'norm'"):
        assert any(part in fate.mutation for fate in found.fates)
