"""A hash of what a function computes with: its code, and the values that it holds or names."""

import hashlib
import pickle
import re
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from attnproof.numeric.forward.transformer import Runnable, is_tensor
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.syntax.location import is_toolkit

_INSTALLED = re.compile(rf"{re.escape(sysconfig.get_path('stdlib'))}|.*\b(site|dist)-packages\b")


def fingerprint(value: object) -> str:
    """The same in a later run of the same program. It cannot see files that the code reads."""
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update), protocol=4).dump(value)
    except Exception:  # what cannot be described is like nothing else
        return uuid.uuid4().hex
    return digest.hexdigest()[:32]


def _is_library(namespace: dict[str, Any]) -> bool:
    name, file = str(namespace.get("__name__")), str(namespace.get("__file__"))
    return is_toolkit(name) or name in sys.builtin_module_names or bool(_INSTALLED.match(file))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner))


def _members(owner: Any) -> dict[str, Any]:
    """Python's own entries hold paths and serial numbers, which differ from run to run."""
    return {
        name: value
        for name, value in getattr(owner, "__dict__", {}).items()
        if not name.startswith("__") or callable(value)
    }


class _Describer(pickle.Pickler):
    """Nothing reads its output. The author's functions, classes and modules go in by value, and libraries by name."""

    def persistent_id(self, obj: Any) -> Any:
        is_set_of_text = type(obj) in (set, frozenset) and all(type(item) is str for item in obj)
        return repr(sorted(obj)) if is_set_of_text else None  # its order changes with the process

    def reducer_override(self, obj: Any) -> Any:
        parts = None if obj is tuple else self._parts(obj)
        return NotImplemented if parts is None else (tuple, (), parts)  # a state may refer back to its owner

    def _parts(self, obj: Any) -> Any:
        match obj:
            case FunctionType():
                named = () if _is_library(obj.__globals__) else _names(obj.__code__)
                used = {name: obj.__globals__[name] for name in named if name in obj.__globals__}
                held = [cell.cell_contents for cell in obj.__closure__ or ()]
                return obj.__qualname__, obj.__code__, obj.__defaults__, obj.__kwdefaults__, held, used, vars(obj)
            case CodeType():
                return obj.co_code, obj.co_consts, obj.co_names
            case ModuleType():
                return obj.__name__ if _is_library(vars(obj)) else _members(obj)
            case type():
                home = sys.modules.get(obj.__module__)
                return obj.__qualname__, *(() if home and _is_library(vars(home)) else (obj.__bases__, _members(obj)))
            case property():
                return (obj.fget,)
            case classmethod():
                return (obj.__func__,)
            case Term():
                return (obj.digest,)
            case Result():
                return obj.id, obj.terms()
            case Runnable():
                return (obj.weights,)
        if is_tensor(obj):  # torch would put in the address of its storage
            return str(obj.dtype), obj.tolist()
        if callable(obj) and hasattr(obj, "__wrapped__"):  # such as a function behind a cache
            return obj.__wrapped__, _members(obj)
        try:
            reduced = obj.__reduce_ex__(4)
        except Exception:  # such as a lock or an open file
            return (type(obj),)
        return reduced if isinstance(reduced, str) else None
