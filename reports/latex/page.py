"""What the parts of one fragment share: its notation, its printer, its numbered lines and its links to others."""

from collections.abc import Iterable, Mapping, Sequence

from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.evaluate import index_limit
from attnproof.symbolic.kernel.logic.substitution import expand
from attnproof.symbolic.kernel.logic.terms import Term, subterms
from attnproof.symbolic.kernel.networks.layout import Slot
from attnproof.symbolic.kernel.networks.network import layers_of
from attnproof.symbolic.networks.tokens import placeholder
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.naming import Thing, any_use
from attnproof.symbolic.syntax.tidy import readable, with_abbreviations

from ..display.parts import defined_things
from . import lines
from .formulas import EQUALS, Latex
from .notation import Notation, look
from .settings import Settings
from .text import identifier, listed
from .widths import width

INLINE = 0.42  # of the line: a longer formula is displayed


def _changing_slots(result: Result | None) -> set[str]:
    if result is None or result.construction is None:
        return set()
    network = result.construction.network
    return {network.layout.slots[row].name for layer in layers_of(network.parts) for row in layer.written}


def _is_open(formula: Term) -> bool:
    """Whether a formula that is listed after this one could be read as a part of it."""
    while formula.op == "forall":
        formula = formula.args[0] if index_limit(formula) is None else formula.args[0].args[1]
    return formula.op in ("implies", "or")


class Page:
    def __init__(
        self, settings: Settings, labels: Mapping[str, str], terms: Sequence[Term], result: Result | None = None
    ) -> None:
        """`terms` are those of the statement, whose names come first."""
        self.settings, self._labels, self.room = settings, labels, settings.ems
        self.notation, self._defined = Notation(settings.symbols, _changing_slots(result)), set[Thing]()
        self._terms = terms
        self.slots: list[Term] = []  # what an action reads: each slot, or the number that it always holds
        self.tags: dict[Term, str] = {}
        self.ops = {node.op for node in subterms(*map(expand, terms))}
        self.has_relu = "relu" in self.ops or bool(result and result.construction)
        relu = settings.symbols.get("relu", "")
        self.notation.reserved.update([look(relu)] * bool(relu))
        self.notation.meet(*terms, *map(any_use, result.symbols if result else ()))
        defined_things(self.notation, *terms)
        self.notation.meet(*map(placeholder, result.tokens.layout.slots if result and result.tokens else ()))
        if not relu and self.has_relu and not self.notation.holders([look(r"\sigma")]):
            self.notation.reserved.add(look(relu := r"\sigma"))
        self.latex = Latex(self.notation, 0.55 * self.room, relu or r"\mathrm{relu}")

    def newly_defined(self, *terms: Term) -> list[Term]:
        """The abbreviations and sequences in these terms that the caller is the first to define."""
        new = [thing for thing in defined_things(self.notation, *terms) if thing not in self._defined]
        self._defined.update(new)
        return [thing.node for thing in new]

    def slot(self, slot: Slot) -> str:
        return self.notation.of(placeholder(slot))

    def equation(self, head: Term, value: Term) -> str:
        return EQUALS.join(self.latex.sides(head, value))

    def derived(self, value: Term) -> Term:
        """A term that the toolkit worked out, with the author's abbreviations put back."""
        return readable(with_abbreviations(value, self._terms))

    def tex(self, formula: Term | str) -> str:
        return formula if isinstance(formula, str) else self.latex(formula)

    def _each(self, formulas: Sequence[Term | str]) -> list[str]:
        """Formulas that are listed together, with brackets where the reach of one would be in doubt."""
        with self.notation.scope():
            return [
                self.latex.bracket(self.tex(f)) if formulas[1:] and isinstance(f, Term) and _is_open(f) else self.tex(f)
                for f in formulas
            ]

    def is_short(self, formula: Term | str) -> bool:
        tex = lines.unbroken(lines.compact(self.tex(formula)))
        return width(tex, small=True) <= INLINE * self.room and r"\frac{\frac" not in tex

    def inline(self, formula: Term | str) -> str:
        return f"${lines.breakable(self.tex(formula))}$"

    def display(self, *formulas: Term | str, end: str = ".", tag: str = "") -> str:
        return "\n" + lines.display(self._each(formulas), self.room, end, tag) + "\n"

    def math(self, *formulas: Term | str, end: str = ".") -> str:
        """In the sentence if that is short enough, and otherwise displayed. It brings its own space or line break."""
        each = self._each(formulas)
        if len(each) <= 3 and all(map(self.is_short, each)):
            return " " + listed(map(self.inline, each)) + end + " " * (end != ".")
        return self.display(*each, end=end)

    def numbered(self, formula: Term, tag: str, end: str = ".") -> str:
        parts = conjuncts([formula]) or [formula]
        self.tags |= dict.fromkeys((formula, *parts), tag)
        return self.display(*parts, end=end, tag=tag)

    def cited(self, formulas: Iterable[Term]) -> str:
        """Such as "(H1) and (3)"."""
        tags = {self.tags[formula] for formula in formulas if formula in self.tags}
        return listed(f"({tag})" for tag in sorted(tags, key=lambda tag: (tag.isdigit(), len(tag), tag)))

    def link(self, id: str) -> str:
        """A paper may input one fragment without the others, so a missing label falls back on the id."""
        return f"\\apLink{{{self._labels[id]}}}{{{identifier(id)}}}" if id in self._labels else identifier(id)
