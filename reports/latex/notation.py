"""The names of one result in mathematics. No two things are given one sign, and each such clash is reported."""

import re
from collections.abc import Collection, Mapping
from itertools import count, starmap

from attnproof.symbolic.kernel.logic.terms import Symbol, Term
from attnproof.symbolic.syntax.functions import ELEMENTARY
from attnproof.symbolic.syntax.naming import ANY_INDEX, Look, Names, locals_of
from attnproof.symbolic.syntax.printing import plain_name

from .text import GREEK_NAMES, escape, with_curly_quotes, word

_ACCENTS = {"hat": r"\widehat", "bar": r"\overline", "tilde": r"\widetilde"}
_LETTER, _MARK = "|".join(GREEK_NAMES), "_[A-Za-z0-9]+"
_SYMBOL = re.compile(rf"(?<![\w.\\])((?:{_LETTER})(?:{_MARK})*|[A-Za-z](?:{_MARK})+)(?![\w-]|\.\w)")
_OPERATORS = (*ELEMENTARY, "max", "min", "relu")


def conventional(name: str, bold: bool = False) -> tuple[str, list[str], str]:
    """The letter, the subscripts and the superscript: `B_x` and `Bx`, `w_star`, `w_hat`, `lam`, `x2`."""
    primes, name = name.count("'"), name.replace("'", "")
    if word(name).startswith(r"\mathrm"):
        name = re.sub(r"^([A-Z])([a-z])$|^([^\W\d_]+)(\d+)$", lambda m: "_".join(filter(None, m.groups())), name)
    base, *rest = filter(None, name.split("_"))
    letter = word(base)
    letter = f"\\boldsymbol{{{letter.strip()}}}" if bold and not letter.startswith((r"\mathrm", r"\text")) else letter
    for accent in (part for part in rest if part in _ACCENTS):
        letter = f"{_ACCENTS[accent]}{{{letter.strip()}}}"
    above = r"\star " * ("star" in rest) + r"\prime " * (primes + rest.count("prime"))
    return letter, [word(part).strip() for part in rest if part not in (*_ACCENTS, "star", "prime")], above.strip()


def look(tex: str) -> Look:
    """What is seen of a sign, however it is typed."""
    bare = re.sub(r"\\(mathrm|text|operatorname)\b|[{} ]", "", tex).replace(r"\var", "\\")
    return tuple(re.split("([_,^])", bare))


def _mark(marks: int, node: Term | None = None) -> str:
    """A prime on a function would be read as its derivative."""
    is_function = (
        node is not None and bool(node.args) and (node.op == "named" or None in getattr(node.data, "ranges", ()))
    )
    return f"[{marks}]" if marks >= (1 if is_function else 3) else r"\prime " * marks


class Notation(Names):
    """A mark is a prime, or a number in square brackets."""

    def __init__(self, own: Mapping[str, str], changing: Collection[str] = ()) -> None:
        """`own` holds the author's signs, and `changing` the slots that a layer writes to."""
        super().__init__()
        self._own, self._changing = own, changing
        self.reserved |= {(name,) for name in _OPERATORS}

    def looks(self, node: Term, name: str, marks: int) -> list[Look]:
        """A function looks like a number, since `f(a + b)` could be a product."""
        role = node.data.role if node.op == "var" else ""
        if node.op == "pi" or role.partition(":")[0] in ("size", "output", "chance"):
            own = r"\pi" if node.op == "pi" else plain_name(node.data).rstrip("_") if role == "size" else ""
            return [look(own + _mark(marks))] * bool(own)
        if role == "slot":
            places = [("i",), ("j",), *[()] * (name in self._changing)]
        elif node.op == "var":
            places = [(ANY_INDEX,) * (0 if None in node.data.ranges else len(node.args))]
        else:
            places = [(), (ANY_INDEX,) * len(locals_of(node))]
        above = _mark(marks, node) + "()" * (node.op == "iterate")
        return [look(self.written(name, bool(node.shape), below, above)) for below in places]

    @property
    def clashes(self) -> list[str]:
        """Those that a setting can mend, since the two things have two names."""
        found = []
        for place, thing in enumerate(self.things):
            earlier = self.holders(self.looks(thing.node, thing.name, 0), self.things[:place]) if thing.marks else []
            if earlier and all(other.name != thing.name for other in earlier):
                both = f"{earlier[0].name} and {thing.name}"
                found.append(f"{both} look alike, so {thing.name} is marked; rename one in [symbols]")
        return list(dict.fromkeys(found))

    def of(self, node: Term, below: tuple[str, ...] = (), above: str = "") -> str:
        thing = self.thing(node)
        return self.written(thing.name, bool(node.shape), below, _mark(thing.marks, node) + above)

    def letter(self, name: str, below: str = "", above: str = "") -> str:
        """A bold letter of the toolkit's own, such as Q or h. It gives way to an author's."""
        letter, subscripts, _ = conventional(name, bold=True)

        def marked(marks: int, *indices: str) -> str:
            return _scripted(letter, ",".join(filter(None, (*subscripts, *indices))), _mark(marks))

        marks = next(n for n in count() if not self.holders([look(marked(n)), look(marked(n, ANY_INDEX))]))
        return _scripted(letter, ",".join(filter(None, (*subscripts, below))), _mark(marks) + above)

    def prose(self, note: str) -> str:
        """Text, with what is plainly a symbol set as one: `eps`, `B_y` or `w_hat`, but not `my_file`."""

        arrays = {thing.name for thing in self.things if thing.node.shape}

        def piece(place: int, part: str) -> str:
            return f"${self.written(part, part in arrays).strip()}$" if place % 2 else escape(part, trim=False)

        plain = with_curly_quotes(note).replace(" <= ", " ≤ ").replace(" >= ", " ≥ ")
        return "".join(starmap(piece, enumerate(_SYMBOL.split(plain))))

    def written(self, name: str, bold: bool = False, below: tuple[str, ...] = (), above: str = "") -> str:
        own = self._own.get(name) or self._own.get(plain_name(Symbol(name)))
        letter, subscripts, superscript = (f"{{{own}}}", [], "") if own else conventional(name, bold)
        return _scripted(letter, ",".join((*subscripts, *below)), f"{superscript} {above}")


def _scripted(letter: str, lower: str, upper: str) -> str:
    if lower and upper.strip() and not upper.replace(r"\prime", "").strip():  # the mark is the letter's, not an index's
        letter, upper = f"{{{letter.strip()}^{{{upper.strip()}}}}}", ""
    scripts = f"_{{{lower}}}" * bool(lower) + f"^{{{upper.strip()}}}" * bool(upper.strip())
    return letter.strip() + scripts if scripts else letter
