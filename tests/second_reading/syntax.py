"""Programs as data. A variable is an object, and its name is only what the product will be told.

An expression is a number, a `Var`, or a tuple that starts with its operator:

    arithmetic   + - * / @ abs relu dot indicator, ("square", v), ("ones", n), ("item", v, k), ("member", c, k)
    hidden unit  ("unit", u), which is a relu in an MLP
    binders      (total | mean | largest | forall | vector | stack, over, Fn)
    named        ("define", name, value), ("call", name, Fn, argument), ("sequence", name, start, Fn, turn)
    formulas     <= < equal & implies, ("given", Lent)
    of a token   ("slot", token, slot), ("position", token), ("index", token)
    tokens       HAND, a Var, ("token", side, class, k), ("only", side, class)
    token sets   ("class", side, class), ("all", side), ("union", a, b), ("prefix", set, token)

A side is "H" for the input and "out" for the output.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

HAND = ("hand",)  # the token at hand, which `H.x` reads
SETS = ("class", "all", "union", "prefix")
SIZES = ("layers", "heads", "width", "dimension", "norm")


@dataclass(eq=False)
class Var:
    name: str
    kind: str = "bound"  # or "slot", or the call that declares the parameter, such as "sizes"
    shape: tuple = ()


class Fn(NamedTuple):
    params: tuple
    body: Any


class Slot(NamedTuple):
    var: Var
    call: str  # Scalar, Vector, Rows, Constant or Position
    shared: bool = False
    bound: Any = None
    fixed: tuple = ()  # (class or "value", an expression or a Fn of the token)


class Tokens(NamedTuple):
    classes: tuple  # (name, count)
    slots: tuple


class Head(NamedTuple):
    query: tuple
    key: tuple
    value: tuple  # (target, action)
    merged: bool = False  # then the keys are whole slots


class Heads(NamedTuple):
    count: Any
    member: Fn


class Settings(NamedTuple):
    activation: str
    normaliser: Any
    masks: tuple  # each is "causal", a token set, or ("dict", (key, token set), ...)


class Attention(NamedTuple):
    written_for: Tokens
    settings: Settings
    heads: tuple


class MLP(NamedTuple):
    written_for: Tokens
    adds: tuple  # (target, expression)


class Layer(NamedTuple):
    attention: Any
    mlp: Any


class Transformer(NamedTuple):
    parts: tuple


class Parallel(NamedTuple):
    parts: tuple


class Entry(NamedTuple):
    """What a map says of one slot: in every token if `key` is None, and otherwise in those of that set."""

    slot: Var
    key: Any
    value: Any  # an expression, or a Fn of the token


class Stated(NamedTuple):
    layer: Any
    entries: tuple = ()


class Repeat(NamedTuple):
    times: Any
    body: Fn
    slots: Any = None  # a Fn from the turn to entries


class Lent(NamedTuple):
    network: Any
    on: Tokens
    at: tuple = ()  # (parameter, value)
    maps: tuple = ()
    sizes: tuple = ()  # its own claims, which may be false


class Claim(NamedTuple):
    name: str  # "map", a size, or a name of its own for a formula
    content: Any  # entries, a bound, or the formula
    exactly: bool = False


class Program(NamedTuple):
    parameters: tuple
    on: Tokens
    network: Any
    given: tuple
    claims: tuple  # about the network
    facts: tuple  # about the prompt alone
    instance: Any  # a Lent, whose `.sizes` are compared, or None


def op(node):
    return node[0] if type(node) is tuple and node and isinstance(node[0], str) else None


def walk(node):
    yield node
    if isinstance(node, tuple):
        for child in node:
            yield from walk(child)


def mentions(node, wanted):
    return any(child is wanted for child in walk(node))


def rebuild(node, children):
    return tuple(children) if type(node) is tuple else type(node)(*children)


def substitute(node, values, read=None):
    """Every binder is made anew, so nothing is captured. `read(slot)` replaces the slots of the token at hand."""
    if isinstance(node, Var):
        return values.get(node, node)
    if not isinstance(node, tuple) or node is HAND:
        return node
    if isinstance(node, Fn):
        fresh = tuple(Var(p.name) for p in node.params)
        return Fn(fresh, substitute(node.body, values | dict(zip(node.params, fresh, strict=True)), read))
    if read and op(node) == "slot" and node[1] is HAND:
        return read(node[2])
    return rebuild(node, (substitute(child, values, read) for child in node))


def apply(function, *arguments):
    return substitute(function.body, dict(zip(function.params, arguments, strict=True)))


def plain(node):
    """The same thing without `Stated`, lending and `define`."""
    if not isinstance(node, tuple) or node is HAND or op(node) == "given":
        return node
    if isinstance(node, Stated):
        return plain(node.layer)
    if isinstance(node, Lent):
        return substitute(plain(node.network), dict(plain(node.at)))
    if op(node) == "define":
        return plain(node[2])
    if op(node) == "call":
        return apply(plain(node[2]), plain(node[3]))
    return rebuild(node, map(plain, node))


def class_names(tokens):
    return [name for name, _ in tokens.classes]


def fixed_value(slot, name):
    fixed = dict(slot.fixed)
    return fixed.get(name, fixed.get("value"))


def data_of(tokens):
    """(slot, class, suffix of its name) for each array of data. Shared data has no class."""
    for slot in tokens.slots:
        free = [name for name in class_names(tokens) if slot.call != "Position" and fixed_value(slot, name) is None]
        if slot.shared and free:
            yield slot.var, None, ""
        else:
            yield from ((slot.var, name, f"_{name}" if place else "") for place, name in enumerate(free))
