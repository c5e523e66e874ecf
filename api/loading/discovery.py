"""Which files in a folder state results. It is decided from their text, so that no other script is run."""

import ast
import keyword
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeGuard

_KINDS = frozenset({"Theorem", "Proposition", "Lemma", "Corollary", "Result"})
_KIND = re.compile(rf"^({'|'.join(sorted(_KINDS))})$|\b({'|'.join(sorted(_KINDS))})\(")
CHANGES_PATH = re.compile(rb"\bsys\.path\b|\bfrom sys import .*\bpath\b|\baddsitedir\b")
_IMPORTERS = ("import_module", "importorskip", "__import__")
_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")
_METHODS, _CLAIMS = frozenset({"variant", "repaired", "restated"}), frozenset({"claims", "maps"})
# Other programs' folders, which hold libraries and copies.
_TOOLS = re.compile(
    r"\.(git|hg|svn|venv|tox|nox|eggs|history|ipynb_checkpoints|\w+_cache)|__pycache__|__MACOSX|node_modules|site-packages"
)


class PassedOver(UserWarning):
    """Something that looks like a result is not checked, for a reason that the docs give."""


def search_path(file: Path, folder: Path) -> list[Path]:
    """Where a file's imports are looked for: beside it, in the folder that is checked, and above its packages."""
    root = Path(os.path.abspath(folder))
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return [Path(os.path.abspath(file.parent)), Path(os.path.abspath(folder)), root]


@dataclass
class _Module:
    tree: ast.Module
    uses_toolkit: bool = False  # directly or through a neighbour
    names: set[str] = field(default_factory=set)  # of makers: what makes a result when it is called
    attributes: set[str] = field(default_factory=set)  # of the makers in other modules and in classes
    returned: set[str] = field(default_factory=set)  # what a maker has returned, which may be a maker too
    imports: set[str] = field(default_factory=set)

    def makes(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name, ast.Load()):
                return name in self.names
            case ast.Attribute(owner, name):
                is_module = ast.unparse(owner) in self.imports
                return (
                    name in self.attributes
                    if is_module
                    else name in _METHODS and ast.unparse(owner).rpartition(".")[2] in self.returned
                )
            case ast.FunctionDef(decorator_list=decorators):
                return any(ast.unparse(each).rpartition(".")[2] in self.returned for each in decorators)
            case ast.Call(ast.Name("exec" | "eval" | "getattr")):
                return any(
                    _KIND.search(str(part.value)) for part in ast.walk(self.tree) if isinstance(part, ast.Constant)
                )
            case ast.Call(called, _, keywords):
                is_computed = isinstance(called, ast.Call | ast.Subscript)  # as `type(result)(...)` is
                called = called.value if isinstance(called, ast.Subscript) else called
                is_method = getattr(called, "attr", "") in self.attributes | _METHODS or (
                    isinstance(called, ast.Attribute)
                    and called.attr in self.returned
                    and ast.unparse(called.value) in self.imports
                )
                return (
                    is_method
                    or getattr(called, "id", "") in self.returned
                    or (is_computed and any(k.arg in _CLAIMS for k in keywords))
                )
        return False


def _evaluated(node: ast.AST, *, at_import: bool = False) -> Iterator[ast.AST]:
    """Without annotations and `isinstance`, which only name a class."""
    yield node
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance":
        return
    for name, value in ast.iter_fields(node):
        is_later = name == "body" and (isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or _is_main_guard(node))
        if name not in ("annotation", "returns") and not (at_import and is_later):
            children = (
                child for child in (value if isinstance(value, list) else [value]) if isinstance(child, ast.AST)
            )
            yield from (inner for child in children for inner in _evaluated(child, at_import=at_import))


def _is_main_guard(node: ast.AST) -> TypeGuard[ast.If]:
    return isinstance(node, ast.If) and ast.unparse(node.test) in _GUARDS


def _for_scripts(tree: ast.Module) -> Iterator[ast.stmt]:
    """What stands under any test for `__main__`, however it is written."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and "'__main__'" in (test := ast.unparse(node.test)):
            yield from (
                node.orelse if re.search(r"(!=|not in) \W*__main__|__main__' !=|^not \W*__name__", test) else node.body
            )


class _Reader:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places, self._read = list(places), dict[Path, _Module]()

    def module(self, path: Path) -> _Module:
        if path not in self._read:
            code = path.read_bytes()
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._follow(self._read.setdefault(path, _Module(ast.parse(code))), path)
            except (SyntaxError, ValueError, RecursionError):
                self._read[path] = self._guessed(code.replace(b"\0", b"").decode(errors="replace"), path)
        return self._read[path]

    def _guessed(self, code: str, path: Path) -> _Module:
        """A file that does not parse is run if it looks like a theorem file, so that its error is shown."""
        imports = re.findall(r"^\W*(?:from|import)\s+(\w+)", code, re.MULTILINE)
        calls = re.findall(r"\b(\w+)\s*\(", code)
        forms = (("from {0} import *", imports), ("{0}(), other.{0}()", calls))
        valid = (
            form.format(n) for form, names in forms for n in names if n.isidentifier() and not keyword.iskeyword(n)
        )
        module = self._read[path] = _Module(ast.parse("\n".join(valid)))
        self._follow(module, path)
        return module

    def _neighbours(self, name: str, level: int, importer: Path) -> Iterator[_Module]:
        parts = name.split(".") if name else []
        for place in importer.parents[level - 1 : level] if level else (importer.parent, *self._places):
            stem = place.joinpath(*parts)
            for path in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
                if path.is_file():
                    yield self.module(path)
                    return

    def _with_exports(self, tree: ast.Module, path: Path) -> Iterator[tuple[str, int, ast.alias]]:
        """A star also imports the submodules that a package lists in `__all__`."""
        for source, level, alias in _imports(tree):
            yield source, level, alias
            for package in self._neighbours(source, level, path) if alias.name == "*" else ():
                lists = (part for part in package.tree.body if ast.unparse(part).startswith("__all__"))
                names = (node.value for part in lists for node in ast.walk(part) if isinstance(node, ast.Constant))
                yield from ((source, level, ast.alias(name)) for name in names if isinstance(name, str))

    def _follow(self, module: _Module, path: Path) -> None:
        self._places += _added_folders(module.tree, path)
        for source, level, alias in self._with_exports(module.tree, path):
            if not level and source.partition(".")[0] == "attnproof":
                found = [_Module(module.tree, True, set(_KINDS))]
            else:
                inner = f"{source}.{alias.name}".strip(".")
                outer = source.partition(".")[0]
                found = [each for name in (source, inner, outer) for each in self._neighbours(name, level, path)]
            for other in found:
                module.uses_toolkit |= other.uses_toolkit
                module.attributes |= other.attributes | other.names
                module.imports |= {
                    alias.asname or alias.name,
                    alias.name.partition(".")[0],
                    *(other.imports if alias.name == "*" else ()),
                }
                for ours, theirs in ((module.names, other.names), (module.returned, other.returned)):
                    ours |= (
                        theirs if alias.name == "*" else {alias.asname or alias.name} if alias.name in theirs else set()
                    )
                module.returned |= other.returned if alias.name == source else set()
        before = -1
        while module.uses_toolkit and before < (
            before := len(module.names) + len(module.attributes) + len(module.returned)
        ):
            self._spread(module)

    def _spread(self, module: _Module) -> None:
        """A function that makes a result is a maker too, and so is another name for a maker."""
        functions = (node for node in ast.walk(module.tree) if isinstance(node, ast.FunctionDef))
        is_registry = any(node.decorator_list and node.name in module.names for node in functions)
        for node in ast.walk(module.tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and any(map(module.makes, _evaluated(node))):
                module.names.add(node.name)
                module.attributes.add(node.name)
            elif isinstance(node, ast.Expr | ast.Assign) and (holder := _filled(node)):
                module.names |= {holder} if is_registry or _hands_on(module, node.value) else set()
            elif (
                isinstance(node, ast.Assign | ast.AnnAssign) and node.value and any(map(module.makes, _evaluated(node)))
            ):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names = module.names if _hands_on(module, node.value) else module.returned
                names |= {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}


def _filled(statement: ast.AST) -> str:
    """The container that a statement puts something in."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add" | "update" | "setdefault"))):
            return name
        case ast.Assign([ast.Subscript(ast.Name(name))]):
            return name
    return ""


def _imports(tree: ast.AST) -> Iterator[tuple[str, int, ast.alias]]:
    """The module, how many dots lead it, and the name that is taken."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((alias.name, 0, alias) for alias in names)
            case ast.ImportFrom(source, names, level):
                yield from ((source or "", level or 0, alias) for alias in names)
            case ast.Call(called, [ast.Constant(str() as name), *_]) if ast.unparse(called).endswith(_IMPORTERS):
                yield name, 0, ast.alias("*")


def _added_folders(tree: ast.Module, path: Path) -> list[Path]:
    """The folders that a file may put on `sys.path`: those above it, and those that its words lead to from there."""
    if not CHANGES_PATH.search(ast.unparse(tree).encode()):
        return []
    texts = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and isinstance(n.value, str))
    words = {each for text in texts for each in (text, text.strip("/")) if each not in ("", "/", "..")}
    found = dict.fromkeys((*path.parents[:3], Path.cwd()))
    for _ in range(3):
        places = (os.path.abspath(base / word) for base in found for word in sorted(words))
        found |= dict.fromkeys([Path(place) for place in places if os.path.isdir(place)])
    return list(found)


def late_imports(path: Path) -> set[str]:
    """Those inside functions, with "." for a relative one."""
    functions = (node for node in ast.walk(_parsed(path)) if isinstance(node, ast.FunctionDef | ast.Lambda))
    return {"." if level else source.partition(".")[0] for node in functions for source, level, _ in _imports(node)}


def _parsed(path: Path) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(path.read_bytes())


def absolute_imports(path: Path) -> set[str]:
    return {source.partition(".")[0] for source, level, _ in _imports(_parsed(path)) if not level}


def _hands_on(module: _Module, value: ast.expr) -> bool:
    """Whether a value holds a maker itself, as `partial(Lemma, ...)` does, and not only what a maker returned."""
    if isinstance(value, ast.Lambda):
        return any(map(module.makes, _evaluated(value)))
    if isinstance(value, ast.Call) and (module.makes(value) or module.makes(value.func)):
        return False
    inner = (child.value if isinstance(child, ast.keyword) else child for child in ast.iter_child_nodes(value))
    return module.makes(value) or any(_hands_on(module, child) for child in inner if isinstance(child, ast.expr))


def _holds_tests(path: Path, tree: ast.Module) -> bool:
    """By its name and its text. A theorem about a statistical test may have such a name too."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name.startswith("test"))
    checks = (re.search(r"\bassert|\bpytest\.", ast.unparse(function)) for function in functions)
    return path.stem == "conftest" or bool(re.fullmatch(r"test_.*|.*_test", path.stem) and any(checks))


class Sighting(NamedTuple):
    """What a file's text shows."""

    is_run: bool = False  # importing it may construct a result
    is_doubtful: bool = False  # it is not run, and yet uses the toolkit
    remark: str = ""  # on results of its own that are passed over


def sighting(path: Path, folder: Path) -> Sighting:
    if path.suffix.lower() != ".py" or path.name.startswith(("._", ".#")):  # the last two are editors' own
        return Sighting()
    here = Path(os.path.abspath(path))
    module = _Reader([*search_path(here, folder), *here.parents[1:2], Path.cwd()]).module(here)
    if not module.uses_toolkit:  # as far as its text shows
        calls = (
            ast.unparse(node.func).rpartition(".")[2] for node in ast.walk(module.tree) if isinstance(node, ast.Call)
        )
        return Sighting(is_doubtful=not _KINDS.isdisjoint(set(calls) - {"Result"}))
    if _holds_tests(path, module.tree):
        at_import = any(map(module.makes, _evaluated(module.tree, at_import=True)))
        return Sighting(remark=f"{path} is not checked: it holds tests" * at_import)
    guards = list(filter(_is_main_guard, module.tree.body))
    is_guarded = any(module.makes(node) for part in _for_scripts(module.tree) for node in _evaluated(part))
    # A function that makes a result counts, since it may be called in ways that the text does not show.
    is_run = any(module.makes(node) for part in module.tree.body if part not in guards for node in _evaluated(part))
    is_run |= any(module.makes(node) for guard in guards for part in guard.orelse for node in _evaluated(part))
    remark = f"{path} is not checked as a script, so neither is what it makes only then" * is_guarded
    return Sighting(is_run, not is_run and not remark, remark)


def not_run(doubtful: Sequence[Path]) -> str:
    return f"not run, since no code that makes a result was seen in them: {', '.join(map(str, doubtful))}"


def python_files(folder: Path) -> Iterator[Path]:
    """Links are followed, and each folder is read once."""

    def fail(error: OSError) -> None:
        raise error

    seen = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        inner = sorted((Path(parent, name) for name in folders), key=lambda path: (path.is_symlink(), path))
        folders.clear()
        for path in (path for path in inner if not is_a_tool_s(path) and path.resolve() not in seen):
            seen.add(path.resolve())
            folders.append(path.name)
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".py"))


def is_a_tool_s(folder: Path) -> bool:
    is_built = folder.parent.name == "build" and re.fullmatch(r"lib(\..*)?|bdist\..*", folder.name)
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return bool(_TOOLS.fullmatch(folder.name) or is_built or is_environment)
