"""What a premise only says to exist is nobody else's to choose: neither another premise's, nor a hypothesis's."""

from collections.abc import Collection, Iterator, Sequence

from .evaluate import index_limit
from .logic.operators import Sign
from .logic.substitution import unfold
from .logic.terms import Symbol, Term, subterms
from .rules import Premise


def misuse(hypotheses: Sequence[Term], premises: Collection[Premise]) -> tuple[Symbol, Premise] | None:
    """A symbol that a premise provides and that something else restricts, if there is one."""
    left = sorted((premise for premise in premises if premise.fixed), key=lambda p: (p.name, p.statement.key))
    restricted = restricted_by(hypotheses, frozenset[Symbol]().union(*(premise.fixed for premise in left)))

    def clashes(premise: Premise) -> list[Symbol]:
        others = [other for other in premises if _cited(other) is not _cited(premise)]
        depending = (other.fixed for other in others if other in left)
        # A premise for all values of the symbol would read as one about the value that is provided.
        general = (_cited(other).free - other.fixed for other in others)
        return sorted(premise.exists & restricted.union(*depending, *general), key=lambda symbol: symbol.name)

    while left:  # the last to choose is a premise on whose choice no other depends
        last = next((premise for premise in left if not clashes(premise)), None)
        if last is None:
            return clashes(left[0])[0], left[0]
        left.remove(last)
    return None


def _cited(premise: Premise) -> Term:
    return premise.statement if premise.citation is None else premise.citation


def restricted_by(hypotheses: Sequence[Term], fixed: frozenset[Symbol]) -> frozenset[Symbol]:
    """The symbols of the hypotheses. One such as N >= C*d is left out, since a large N meets it whatever C is."""
    parts = [part for hypothesis in hypotheses for part in _conjuncts(hypothesis)]

    def can_be_met(formula: Term) -> bool:
        return any(
            symbol not in fixed
            and all(
                (symbol, side) in _bounded(part)
                for part in parts
                if symbol in part.free and not _counts_data(symbol, part)
            )
            for symbol, side in _bounded(formula)
        )

    return frozenset[Symbol]().union(*(part.free for part in parts if not can_be_met(part)))


def _counts_data(symbol: Symbol, formula: Term) -> bool:
    """Whether it says the same of each of N tokens, which their data can meet whatever N is."""
    if formula.op != "forall" or (limit := index_limit(formula)) is None or limit.data != symbol:
        return False
    body = formula.args[0].args[1]
    uses = (node for node in subterms(body) if formula.bound[0] in node.args)
    return symbol not in body.free and all(node.op == "var" and None not in node.data.ranges for node in uses)


def _conjuncts(formula: Term) -> list[Term]:
    return [piece for part in formula.args for piece in _conjuncts(part)] if formula.op == "and" else [formula]


def _bounded(formula: Term) -> Iterator[tuple[Symbol, str]]:
    """The parameters that meet this inequality when they are large enough, or small enough."""
    if formula.op in ("le", "lt", "ge", "gt"):
        small, large = map(unfold, formula.args if formula.op in ("le", "lt") else reversed(formula.args))
        if large.is_variable and large.data not in small.free:
            yield large.data, "large"
        has_room = not small.sign or (large.sign == Sign.POSITIVE and not small.integer)
        if small.is_variable and small.data not in large.free and has_room:
            yield small.data, "small"
