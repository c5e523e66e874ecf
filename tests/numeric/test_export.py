"""Exported weights, run by a forward pass that shares no code with the toolkit, solve ridge regression."""

import json
import os
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

import attnproof
from attnproof.system.files import require_own

AT = "d=2,N=3,lam=1/3,alpha=0,beta=1,Bx=1,By=1,Bw=2,eps=1e-6"


def run_definition_b1(path, X, y, query):
    with safe_open(path, "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        schedule = json.loads(file.metadata()["schedule"])
    (N, d), D = X.shape, tensors["layers.0.Q"].shape[-1]
    tokens = np.zeros((N + 1, D))
    tokens[:, :d], tokens[:N, d], tokens[:, D - 2], tokens[:N, D - 1] = np.vstack([X, query]), y, 1, 1
    for k in schedule:
        heads = zip(*(tensors[f"layers.{k}.{name}"] for name in "QKV"), strict=True)
        tokens = tokens + sum(
            np.maximum((tokens @ Q.T) @ (tokens @ K.T).T, 0) @ (tokens @ V.T) for Q, K, V in heads
        ) / (N + 1)
    return tokens[N, d]


def problems():
    rng = np.random.default_rng(1)
    X, y = load_diabetes(return_X_y=True)
    yield X[:200], y[:200], X[200], 0.005, 1e-6
    yield rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=4), 0.0, 1e-8
    yield rng.normal(size=(3, 7)), rng.normal(size=3), rng.normal(size=7), 0.5, 1e-4


@pytest.mark.parametrize(("X", "y", "query", "lam", "eps"), list(problems()))
def test_exported_weights_match_scikit_learn(cli, X, y, query, lam, eps):
    N, d = X.shape
    w = Ridge(alpha=N * lam, fit_intercept=False, solver="svd").fit(X, y).coef_
    spectrum = np.linalg.eigvalsh(X.T @ X / N)
    parameters = {
        "d": d, "N": N, "lam": lam, "alpha": max(spectrum[0], 0), "beta": spectrum[-1], "eps": eps,
        "Bx": np.linalg.norm([*X, query], axis=1).max(), "By": np.abs(y).max(), "Bw": 2 * np.linalg.norm(w),
    }  # fmt: skip
    at = ",".join(f"{name}={value}" for name, value in parameters.items())
    assert cli("export", "bai23/thm-C.1", "--at", at, "-o", "w.safetensors").status == 0
    assert abs(run_definition_b1("w.safetensors", X, y, query) - w @ query) <= eps
    assert abs(run_definition_b1("w.safetensors", X, -y, query) - w @ query) > eps

    data, model = (X[None], y[None], query[None]), attnproof.build("bai23/thm-C.1", **parameters)
    assert model.admits(*data)
    assert abs(model.predict(*data)[0] - w @ query) <= eps
    assert abs(attnproof.load("w.safetensors").predict(*data)[0] - w @ query) <= eps


def test_a_repeated_layer_is_stored_once(cli):
    cli("export", "bai23/thm-C.1", "--at", AT, "-o", "w.safetensors")
    with safe_open("w.safetensors", "numpy") as file:
        shapes = {name: file.get_tensor(name).shape for name in file.keys()}  # noqa: SIM118
        metadata = file.metadata()
    assert shapes == {f"layers.{k}.{name}": (3 - k, 7, 7) for k in (0, 1) for name in "QKV"}
    assert json.loads(metadata["schedule"]) == [0] * 111 + [1]  # ceil(8 log 1e6) steps
    assert json.loads(metadata["read_out"]) == {"token": 3, "rows": {"2": "1"}}
    assert [slot["name"] for slot in json.loads(metadata["layout"])["slots"]] == ["x", "y", "w", "one", "t"]


def test_a_family_of_heads_takes_lists(cli):
    at = "d=1, N=2, M=2, eta=1, Bx=1, By=1, Bw=1, a=[1/2, -1/2], b=[-0.5, 0.5], e=[0, 0], c=[2, -2]"
    assert cli("export", "bai23/prop-I.1", "--at", at, "-o", "w.safetensors").status == 0
    tokens = attnproof.load("w.safetensors").forward([[[1], [0.5]]], [[1, -1]], [[1]], w=[[0.5]])
    assert np.allclose(tokens[0, 2], 0.4375)


@pytest.mark.parametrize(
    ("target", "at", "message"),
    [
        ("bai23/thm-C.9", AT, "did you mean bai23/thm-C."),
        ("bai23/prop-F.2", "d=1", "no network"),
        ("bai23/", AT, "name one"),
        ("bai23/thm-C.1", AT.replace(",eps=1e-6", ""), "needs the parameter eps"),
        ("bai23/thm-C.1", AT + ",gamma=1", "no parameter 'gamma'"),
        ("bai23/thm-C.1", AT + ",d=3", "twice"),
        ("bai23/thm-C.1", AT.replace("d=2", "d=2.5"), "d must be a positive integer"),
        ("bai23/thm-C.1", AT.replace("d=2", "d=1e9"), "limit"),
        ("bai23/thm-C.1", AT.replace("Bx=1", "Bx=-1"), "Bx must be a positive number"),
        ("bai23/thm-C.1", AT.replace("Bx=1", "Bx=nan"), "Bx"),
        ("bai23/thm-C.1", AT.replace("Bx=1", "Bx=1/0"), "Bx must be a finite"),
        ("bai23/thm-C.1", AT.replace("Bx=1", "Bx=1,5"), "cannot read Bx"),
        ("bai23/thm-C.1", AT.replace("alpha=0", "alpha=2"), "needs alpha <= beta"),
        ("bai23/thm-C.1", AT.replace("eps=1e-6", "eps=1"), "needs eps < "),
        ("bai23/thm-C.1", AT.replace("lam=1/3", "lam=0"), "needs alpha + lam > 0"),
        ("bai23/thm-C.1", AT.replace("lam=1/3", "lam=1e-30"), "limit"),
    ],
)
def test_bad_requests_get_one_message_and_no_file(cli, tmp_path, target, at, message):
    outcome = cli("export", target, "--at", at, "-o", "w.safetensors")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_other_files_are_left_alone(cli, write):
    paper = write("paper.tex", "my paper")
    assert cli("export", "bai23/thm-C.1", "--at", AT, "-o", paper).status == 2
    assert cli("export", "bai23/thm-C.1", "--at", AT, "-o", "missing/w.safetensors").status == 2
    assert paper.read_text() == "my paper"


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "not exported by attnproof"),
        ({"format": "attnproof-weights", "version": "99"}, "upgrade"),
        ({"format": "attnproof-weights", "version": "1"}, "damaged"),
    ],
)
def test_foreign_files_do_not_load(tmp_path, metadata, message):
    save_file({"w": np.zeros(1)}, tmp_path / "w.safetensors", metadata or None)
    with pytest.raises(ValueError, match=message):
        attnproof.load(tmp_path / "w.safetensors")


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}, {"format": "attnproof-weights", "version": "99"}])
def test_export_replaces_only_what_it_wrote(cli, tmp_path, metadata):
    save_file({"trained": np.ones(9)}, path := tmp_path / "w.safetensors", metadata)
    (tmp_path / "link").symlink_to(path)
    os.mkfifo(tmp_path / "pipe")
    before = path.read_bytes()
    for name in (path, "link", "pipe", "."):
        assert cli("export", "bai23/thm-C.1", "--at", AT, "-o", name).status == 2
    assert path.read_bytes() == before
    assert [cli("export", "bai23/thm-C.1", "--at", AT, "-o", "own").status for _ in range(2)] == [0, 0]


def test_a_file_that_cannot_be_read_is_named(tmp_path, write, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    path = write("appendix.tex", "mine")
    monkeypatch.setattr(type(path), "open", refuse)
    with pytest.raises(attnproof.InputError, match=r"cannot read .*appendix.tex: Permission denied"):
        require_own(path, "mark")


def put(*path):
    """A change to a file's tensors or documents. The last argument is the new value, or a function of the old."""

    def change(parts):
        *outer, last, value = path
        place = reduce(getitem, outer, parts)
        place[last] = value(place[last]) if callable(value) else value

    return change


@pytest.mark.parametrize(
    "change",
    [
        put("tensors", "layers.0.Q", lambda Q: Q[:, :-1, :-1].copy()),
        put("tensors", "layers.0.V", lambda V: V[:, :1].copy()),
        put("tensors", "layers.0.K", lambda K: np.concatenate([K, K])),
        put("tensors", "layers.0.K", lambda K: K[0]),
        put("tensors", "layers.0.Q", lambda Q: Q + np.nan),
        put("tensors", "layers.0.Q", lambda Q: Q.astype(int)),
        put("tensors", "layers.0.W2", np.ones((5, 2))),
        put("tensors", "layers.7.Q", np.ones((1, 5, 5))),
        lambda parts: parts["tensors"].update({"layers.0.W1": np.ones((2, 5)), "layers.0.W2": np.ones((5, 3))}),
        lambda parts: parts["tensors"].pop("layers.0.V"),
        put("schedule", 0, -1),
        put("schedule", -1, 0),
        put("architecture", 0, "activation", "gelu"),
        put("architecture", 0, "divisor", "0"),
        put("architecture", 0, "divisor", None),
        put("architecture", 0, "divisor", ["1"]),
        put("architecture", 0, "causal", "false"),
        put("architecture", 0, "merged", []),
        put("layout", "dimension", 9),
        put("layout", "classes", 0, "stop", 1),
        put("layout", "slots", 0, "shape", [2]),
        put("layout", "slots", 0, "holds", lambda holds: holds[:1]),
        put("layout", "slots", -1, "holds", 0, {"fixed": [["1", "1"]]}),
        put("read_out", "rows", {"-1": "1"}),
        put("read_out", "token", 0),
    ],
)
def test_parts_that_do_not_fit_together_do_not_load(root, tmp_path, change):
    with safe_open(root / "tests" / "stored" / "ridge-format-2.safetensors", "numpy") as file:
        metadata, tensors = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    documents = {name: json.loads(metadata[name]) for name in ("schedule", "layout", "architecture", "read_out")}
    change(documents | {"tensors": tensors})
    save_file(tensors, tmp_path / "w", metadata | {name: json.dumps(each) for name, each in documents.items()})
    with pytest.raises(attnproof.InputError, match="is damaged"):
        attnproof.load(tmp_path / "w")


def test_a_file_of_format_1_still_loads(root):
    model = attnproof.load(root / "tests" / "stored" / "ridge-format-1.safetensors")
    assert model.predict([[[1, 0], [0, 1], [0, 0]]], [[1, -1, 0]], [[0.6, 0]])[0] == pytest.approx(0.3, abs=1e-6)


def test_a_file_of_format_2_still_loads(root):
    model = attnproof.load(root / "tests" / "stored" / "ridge-format-2.safetensors")
    assert model.predict([[[1], [1]]], [[1, 1]], [[1]])[0] == pytest.approx(0.5, abs=0.01)


def test_a_trace_that_nobody_could_read_is_refused_at_once(cli):
    outcome = cli("trace", "bai23/thm-C.1", "--at", "d=200,N=400")
    assert outcome.status == 2 and "20,000 numbers" in outcome.err


def test_admits_never_passes_a_hypothesis_that_it_cannot_check():
    bounds = {"d": 1, "K": 2, "Nt": 2, "Nv": 1, "alpha": 0, "beta": 1, "Bx": 1, "By": 1, "Bw": 2}
    model = attnproof.build("bai23/thm-M.2/repaired", **bounds, lam=[1, 2], eps=0.1, gamma=0.1)
    data = {name: np.full((1, *shape), 0.5) for name, shape in model.inputs.items()}
    found = model.admits(**data)
    assert found.prompts.all() and "w_ridge" in found.unchecked.values()
    with pytest.raises(attnproof.InputError, match="needs w_ridge"):
        bool(found)
    assert not model.admits(**data | {"x_query": [[2.0]]})
