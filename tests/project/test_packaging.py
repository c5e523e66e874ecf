"""A wheel, and an install from git, run in a folder that has packages of its own called `theorems` and `reports`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def clone(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for name in ("api", "symbolic", "numeric", "theorems", "reports"):
        shutil.copytree(root / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, folder)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all"],
    ):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy(clone, tmp_path, write, step_source, way):
    source, site = f"git+{clone.as_uri()}", tmp_path / "site"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, clone)
        (source,) = tmp_path.glob("*.whl")
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        source,
    )
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"attnproof", "bin"}

    for package in ("theorems", "reports", "symbolic"):
        write(f"work/{package}/__init__.py", "")
    write("work/theorems/step.py", step_source)
    # With -S the editable install is out of sight, and only the libraries are borrowed.
    paths = os.pathsep.join((str(site), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")))
    options = {"cwd": tmp_path / "work", "env": os.environ | {"PYTHONPATH": paths}}
    command = (sys.executable, "-S", "-m", "attnproof")
    results = json.loads(run(*command, "check", "bai23/thm-H.1/read-out", "theorems/", "--json", **options))["results"]
    assert [(result["id"], result["verdict"]) for result in results] == [
        ("bai23/thm-H.1/read-out", "proved"),
        ("gd-step", "proved"),
    ]
    assert "wrote" in run(*command, "report", "theorems/", "-o", "out", **options)
