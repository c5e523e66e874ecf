"""What a network is proved to output, as a hypothesis on a random prediction."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from ..kernel.errors import InputError
from ..kernel.logic.substitution import substitute, unfold
from ..kernel.logic.terms import Lambda, Operand, Symbol, Term, conjunction, implies, term
from ..kernel.networks.layout import cell_symbol
from ..kernel.networks.network import weight_terms
from ..kernel.verdicts import speaks_of_network
from ..networks.instances import Instance
from ..syntax.language import forall, index
from ..syntax.probability import Outcomes
from .results import Guarantee, Result


def guarantee(
    network: Callable[..., Instance[Result]],
    claim: str,
    output: Callable[..., Mapping[str, Operand]],
    partial: Collection[str] = (),
) -> Guarantee:
    """For all outcomes where the network's hypotheses hold, its claim holds of `output`: the last token, by slot.

    A statement under this hypothesis holds for every such predictor, and so for the network. That needs each
    slot to be free to vary with every outcome; the author vouches for the `partial` slots, which ignore some.
    """
    results: list[Result] = []

    def at(*outcomes: Term) -> Term:
        found = network(*outcomes)
        instance = found if isinstance(found, Instance) else Instance(found, {})
        result = instance.result
        results.append(result)
        if not (
            result.construction and result.tokens and claim in result.claims and result.tokens.layout.classes[-1].single
        ):
            raise InputError(f"{result.id} has no claim '{claim}' about a network that ends in one query token")
        weights = frozenset[Symbol]().union(*(part.free for part in weight_terms(result.construction.network.parts)))
        if any(
            outcome.data in value.free for s, value in instance.bindings.items() if s in weights for outcome in outcomes
        ):
            raise InputError(f"the weights of {result.id} cannot depend on the outcome")
        layout, values = result.tokens.layout, output(*outcomes)
        variables = [unfold(term(value)) for value in values.values()]
        for name, value in zip(values, variables, strict=True):
            own = (
                value.op == "var" and value.data.role == "random" and [v.data for v in variables].count(value.data) == 1
            )
            if not own or (name not in partial and not set(outcomes) <= set(value.args)):
                raise InputError(f"the slot {name} must be a random variable of its own, at all of the outcomes")
        last = {
            cell_symbol(layout.classes[-1], slot, "output"): Lambda((index("i"),), term(values[slot.name]))
            for slot in layout.slots
            if slot.name in values
        }
        promised = substitute(result.claims[claim].formula, {**instance.bindings, **last})
        if speaks_of_network(promised):
            raise InputError(f"claim '{claim}' of {result.id} speaks of more than the slots {', '.join(values)}")
        needs = (substitute(hypothesis.formula, instance.bindings) for hypothesis in result.hypotheses)
        return implies(conjunction((*instance.domains.values(), *needs)), promised)

    at.__wrapped__ = network  # type: ignore[attr-defined]
    return Guarantee(forall(Outcomes, at), results[0], claim)
