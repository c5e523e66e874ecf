"""Every result that a file constructs is checked, each with its own neighbours; and no other script is run."""

import sys
import types

import pytest

import attnproof

OPENING = 'from attnproof import *\nx = real("x")\n'
FALSE = 'Lemma("bad", claims={"c": x**2 >= 1})'


@pytest.fixture
def checked(cli, write):
    def run(**files):
        write("paper/good.py", OPENING + 'good = Lemma("good", claims={"c": x**2 >= 0})')
        for name, text in files.items():
            write(f"paper/{name}", text)
        outcome = cli("check", "paper", "--json")
        return {result["id"]: result["verdict"] for result in outcome.json["results"]}, outcome.err

    return run


@pytest.mark.parametrize(
    "body",
    [
        FALSE,
        f"r = {FALSE}\nr = None",
        f"r = {{'a': [({FALSE},)]}}",
        f"class Section:\n    r = {FALSE}",
        f"def make():\n    {FALSE}\nmake()",
        f"exec({FALSE!r}, {{'Lemma': Lemma, 'x': x}})",
        'import functools\nL = functools.partial(Lemma, "bad")\nL(claims={"c": x**2 >= 1})',
        'from attnproof import Lemma as L\nL("bad", claims={"c": x**2 >= 1})',
        f"made = []\n@made.append\ndef make(): return {FALSE}\n[each() for each in made]",
        f"kept = [[{FALSE}]]\nkept[0][0].at(x=1)",
    ],
)
def test_however_it_is_stored(checked, body):
    assert checked(**{"a.py": OPENING + body})[0] == {"bad": "refuted", "good": "proved"}


@pytest.mark.parametrize(
    "name", ["t_test.py", "test_power.py", "setup.py", "build/a.py", ".old/a.py", "A.PY", "a.b/c.py"]
)
def test_whatever_its_file_is_called(checked, name):
    assert checked(**{name: f"{OPENING}def test_statistic(z): return z\n{FALSE}"})[0]["bad"] == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        f"from prelude import *\n{FALSE}",
        "import makers\nmakers.outer()",
        "from makers import outer as make\nmake()",
        "from parts.deep import Book\nBook().page()",
        "from makers import table\ntable['a']()",
        "import parts.deep\nlist(map(lambda kind: kind().page(), [parts.deep.Book]))",
        "from makers import closed\nclosed()",
        "import sys\nsys.path.insert(0, __file__.replace('a.py', 'parts'))\nimport deep\ndeep.Book().page()",
        "import importlib\nimportlib.import_module('makers').outer()",
        "import os, makers\nos.chdir('/')\nmakers.outer()",
        "import makers, threading\nthread = threading.Thread(target=makers.outer)\nthread.start()\nthread.join()",
        "from prelude import *\ndef steps(p):\n    import prelude\n" + FALSE[:-1] + ", proof=steps)",
    ],
)
def test_whatever_it_imports(checked, text):
    makers = f"from prelude import *\ndef inner(): return {FALSE}\ndef outer(): return inner()"
    makers += "\ndef section(): return lambda: inner()\nclosed = section()\ntable = {}\ntable.update(a=inner)"
    deep = "from makers import inner\nclass Book:\n    def page(self): return inner()"
    files = {"prelude.py": OPENING, "makers.py": makers, "parts/deep.py": deep, "a.py": text}
    assert checked(**files)[0]["bad"] == "refuted"


def test_links_are_followed_once(checked, write, tmp_path):
    write("elsewhere/a.py", OPENING + FALSE)
    checked()
    for link, target in (("far", "elsewhere"), ("loop", "paper"), ("again.py", "paper/good.py")):
        (tmp_path / "paper" / link).symlink_to(tmp_path / target)
    assert checked()[0] == {"bad": "refuted", "good": "proved"}


def test_a_neighbour_may_have_the_name_of_a_standard_module_or_of_a_folder(checked):
    lemma = OPENING + "from sched import K\ndef steps(p):\n    from . import sched\n"
    lemma += 'Lemma("v%d", claims={"c": x**2 >= K}, proof=steps)'
    files = {f"v{k}/{name}": text for k in (0, 1) for name, text in (("sched.py", f"K = {k}"), ("a.py", lemma % k))}
    assert checked(**files, **{"v1.py": OPENING})[0] == {"good": "proved", "v0": "proved", "v1": "refuted"}


def test_each_folder_has_its_own_neighbours(checked, monkeypatch, tmp_path):
    earlier = types.ModuleType("common")
    earlier.BOUND, earlier.__file__ = -1, str(tmp_path / "common.py")
    monkeypatch.setitem(sys.modules, "common", earlier)
    lemma = OPENING + 'from common import BOUND\nLemma("v%d", claims={"c": x**2 >= BOUND})'
    files = {
        f"v{k}/{name}": text for k in (0, 1) for name, text in (("common.py", f"BOUND = {k}"), ("a.py", lemma % k))
    }
    assert checked(**files)[0] == {"good": "proved", "v0": "proved", "v1": "refuted"}
    assert sys.modules["common"] is earlier


def test_what_is_passed_over_is_named(checked):
    found, notes = checked(
        **{
            "draft.py": OPENING + FALSE + '.variant(id="final", claims={"c": x**2 >= -1})',
            "test_twin.py": f"{OPENING}twin = {FALSE}\ndef test_twin(): assert not check(twin)",
            "script.py": f"{OPENING}if __name__ == '__main__':\n    check({FALSE})",
            "plot.py": "from good import good, Result\ndef plot(r: Result): pass\nraise SystemExit(plot(good))",
            "options.py": "import attnproof, argparse\nraise SystemExit(argparse.Namespace(variant=1).variant)",
            "old.py": "'''\nfrom 2019\n'''\nprint 'Lemma(x)'",
            "build/lib/good.py": OPENING + FALSE,
        }
    )
    assert found == {"final": "proved", "good": "proved"}
    assert all(
        part in notes
        for part in ("the draft bad", "test_twin.py is not checked", "script.py is not checked", "plot.py")
    )


@pytest.mark.parametrize("guard", ["__name__ == '__main__' and True", "__name__ in ('__main__', '__mp_main__')"])
def test_any_guard_for_scripts_is_named(checked, guard):
    assert "script.py is not checked" in checked(**{"script.py": f"{OPENING}if {guard}:\n    {FALSE}"})[1]


@pytest.mark.parametrize("change", ["base += [x >= 0]", "alias = base; alias.append(x >= 0)", "restrict()"])
def test_a_file_does_not_get_the_hypotheses_of_its_sibling(checked, change):
    common = OPENING + "base = [x <= 1]\ndef restrict(): base.append(x >= 0)"
    lemma = 'from common import *\n%s\nLemma("%s", given=base, claims={"c": x**2 <= 1})'
    found, _ = checked(**{"common.py": common, "a.py": lemma % (change, "a"), "b.py": lemma % ("", "b")})
    assert (found["a"], found["b"]) == ("proved", "refuted")


def test_a_folder_may_be_named_like_a_file(checked):
    assert checked(**{"x.py/a.py": OPENING + FALSE})[0]["bad"] == "refuted"


def test_a_star_brings_the_submodules_that_a_package_lists(checked):
    files = {"lib/__init__.py": "__all__ = ['h']", "lib/h.py": f"{OPENING}def make(): return {FALSE}"}
    assert checked(**files, **{"t.py": "from lib import *\nh.make()"})[0]["bad"] == "refuted"


def test_a_result_in_slots_is_no_draft(checked):
    holder = f"class Kept:\n    __slots__ = ('r',)\nkept = Kept()\nkept.r = {FALSE}\n"
    final = 'kept.r.variant(id="final", claims={"c": x**2 >= -1})'
    assert checked(**{"a.py": OPENING + holder + final})[0]["bad"] == "refuted"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.py": "from makers import *\nmake(0)", "b.py": "from makers import *\nmake(1)"}, "two results have the id"),
        ({"a.py": "from makers import *\nmake(0)\nmake(1)"}, "two results have the id"),
        ({"a.py": "from makers import *\nmake(0"}, "SyntaxError"),
        (
            {"c.py": "", "h.py": "import c", "s/c.py": "", "s/a.py": "import h, makers\nmakers.make(0)"},
            "not its neighbour",
        ),
    ],
)
def test_what_cannot_be_checked_fails_the_run(cli, write, files, message):
    makers = OPENING + 'def inner(c): return Lemma("l", claims={"c": x**2 >= c})\ndef make(c): return inner(c)'
    for name, text in {"makers.py": makers, **files}.items():
        write(f"paper/{name}", text)
    outcome = cli("check", "paper")
    assert outcome.status == 2 and message in outcome.err


def test_a_function_that_runs_later_imports_its_own_neighbour(write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("common.py", "ETA = 100")
    write("paper/common.py", "ETA = 1")
    text = 'H = Tokens(query=1, y=Scalar())\ndef defaults():\n    import common\n    return {"x": common.ETA}\n'
    write("paper/a.py", OPENING + text + 'Lemma("l", MLP({H.y: x * relu(H.y)}), on=H, layers=1, defaults=defaults)')
    assert attnproof.build("paper").sizes["norm"] == 2


def test_no_targets_is_not_the_catalogue():
    for nothing in ([], types.ModuleType("empty")):
        with pytest.raises(attnproof.InputError):
            attnproof.check(nothing)
