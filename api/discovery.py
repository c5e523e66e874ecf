"""Which files in a folder state results. It is decided from their text, so that no other script is run."""

import ast
import keyword
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_KINDS = frozenset({"Theorem", "Proposition", "Lemma", "Corollary", "Result"})
_KIND = re.compile(rf"^({'|'.join(sorted(_KINDS))})$|\b({'|'.join(sorted(_KINDS))})\(")
_METHODS, _CLAIMS = frozenset({"variant", "repaired"}), frozenset({"claims", "maps"})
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
            case ast.Call(ast.Name("exec" | "eval" | "getattr")):
                return any(
                    _KIND.search(str(part.value)) for part in ast.walk(self.tree) if isinstance(part, ast.Constant)
                )
            case ast.Call(called, _, keywords):
                called = called.value if isinstance(called, ast.Subscript) else called
                is_method = getattr(called, "attr", "") in self.attributes | self.returned | _METHODS
                return (
                    is_method or getattr(called, "id", "") in self.returned or any(k.arg in _CLAIMS for k in keywords)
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


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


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

    def _follow(self, module: _Module, path: Path) -> None:
        self._places += _added_folders(module.tree, path)
        for source, level, alias in _imports(module.tree):
            if not level and source.partition(".")[0] == "attnproof":
                found = [_Module(module.tree, True, set(_KINDS))]
            else:
                inner = f"{source}.{alias.name}".strip(".")
                found = [*self._neighbours(source, level, path), *self._neighbours(inner, level, path)]
            for other in found:
                module.uses_toolkit |= other.uses_toolkit
                module.attributes |= other.attributes | other.names
                module.imports |= {alias.asname or alias.name, *(other.imports if alias.name == "*" else ())}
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


def _imports(tree: ast.Module) -> Iterator[tuple[str, int, ast.alias]]:
    """The module, how many dots lead it, and the name that is taken."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((alias.name, 0, alias) for alias in names)
            case ast.ImportFrom(source, names, level):
                yield from ((source or "", level or 0, alias) for alias in names)
            case ast.Call(called, [ast.Constant(str() as name), *_]) if ast.unparse(called).endswith("import_module"):
                yield name, 0, ast.alias("*")


def _added_folders(tree: ast.Module, path: Path) -> list[Path]:
    """The folders that a file may put on `sys.path`: those above it, and those that it names from there."""
    if not any(isinstance(node, ast.Attribute) and ast.unparse(node) == "sys.path" for node in ast.walk(tree)):
        return []
    words = [n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    places = (base / word for base in (*path.parents[:3], Path.cwd()) for word in ("", *words))
    return [Path(os.path.abspath(place)) for place in places if os.path.isdir(place)]


def absolute_imports(path: Path) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        return {source.partition(".")[0] for source, level, _ in _imports(ast.parse(path.read_bytes())) if not level}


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


def states_results(path: Path, folder: Path, *, tell: bool = False) -> bool:
    """Whether importing the file may construct a result. With `tell`, a file that comes close gives a warning."""
    if path.suffix.lower() != ".py" or path.name.startswith(("._", ".#")):  # the last two are editors' own
        return False
    here = Path(os.path.abspath(path))
    module = _Reader([*search_path(here, folder), *here.parents[1:2], Path.cwd()]).module(here)
    if not module.uses_toolkit:
        return False
    at_import = any(map(module.makes, _evaluated(module.tree, at_import=True)))
    holds_tests = _holds_tests(path, module.tree)
    is_script = any(map(_is_main_guard, module.tree.body))
    # A function of its own that makes a result may be called in ways that its text does not show.
    if not holds_tests and (at_import or (not is_script and any(map(module.makes, _evaluated(module.tree))))):
        return True
    guarded = (node for guard in module.tree.body if _is_main_guard(guard) for node in _evaluated(guard))
    if tell and (at_import or any(map(module.makes, guarded))):
        reason = "it holds tests" if at_import else "it makes results only when it is run as a script"
        warnings.warn(f"{path} is not checked: {reason}", PassedOver, stacklevel=1)
    return False


def theorem_files(folder: Path, *, tell: bool = True) -> list[Path]:
    """Links are followed, and each folder is read once."""

    def fail(error: OSError) -> None:
        raise error

    found, seen = list[Path](), {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        inner = sorted((Path(parent, name) for name in folders), key=lambda path: (path.is_symlink(), path))
        folders.clear()
        for path in (path for path in inner if not _is_a_tool_s(path) and path.resolve() not in seen):
            seen.add(path.resolve())
            folders.append(path.name)
        found += (Path(parent, name) for name in sorted(names) if states_results(Path(parent, name), folder, tell=tell))
    return found


def _is_a_tool_s(folder: Path) -> bool:
    is_built = folder.parent.name == "build" and re.fullmatch(r"lib(\..*)?|bdist\..*", folder.name)
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return bool(_TOOLS.fullmatch(folder.name) or is_built or is_environment)
