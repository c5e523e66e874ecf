"""What a certificate states, read from the very terms that the kernel judged."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from attnproof.symbolic.checking.records import Witness
from attnproof.symbolic.kernel.logic.terms import Symbol, Term, free_symbols
from attnproof.symbolic.kernel.networks.measures import measures
from attnproof.symbolic.kernel.networks.network import Network, layers_of, weight_terms
from attnproof.symbolic.kernel.networks.sublayers import Architecture, AttentionWeights
from attnproof.symbolic.kernel.verdicts import Verdict, is_output, is_size
from attnproof.symbolic.stored.certificates import OPEN, Rejected, Replayed
from attnproof.symbolic.syntax.naming import any_use
from attnproof.symbolic.syntax.printing import Text

from .parts import defined_things
from .terminal import Line, abridged, definition_lines, layout_lines, parameter_lines, quantified_text, witness_lines


def statement_lines(id: str, claims: Sequence[Replayed]) -> list[Line]:
    """Claims that follow each other share their setting."""
    heading = max((claim.verdict for claim in claims), key=lambda verdict: verdict.rank)
    groups = groupby(claims, lambda claim: (claim.problem.hypotheses, claim.problem.network))
    try:
        return [Line(f"{id}  {heading}", heading), *(line for _, group in groups for line in _group(list(group)))]
    except Exception:  # a part that the kernel had no need to look at
        raise Rejected("what it states is malformed") from None


def _kind(text: Text, attention: Architecture) -> str:
    divided = f", divided by {text(attention.normaliser)}" if isinstance(attention.normaliser, Term) else ""
    return attention.activation.title + ", causal" * attention.causal + ", masked" * bool(attention.hidden) + divided


def _network_lines(text: Text, network: Network) -> Iterator[str]:
    sublayers = (each for layer in layers_of(network.parts) for each in layer.sublayers)
    kinds = {_kind(text, each.architecture) for each in sublayers if isinstance(each, AttentionWeights) and each.heads}
    yield f"attention: {'; '.join(sorted(kinds)) or 'none'}"
    for name, (value, exact) in measures(network).items():
        yield f"{name}: {'at most ' * (not exact)}{abridged(value, text)}"
    parameters = filter(_is_declared, free_symbols(*weight_terms(network.parts)))
    yield f"the weights depend on: {' '.join(map(text.name, parameters)) or 'nothing'}"


def _is_declared(symbol: Symbol) -> bool:
    return symbol.role not in ("index", "turn", "chance") and not is_output(symbol) and not is_size(symbol)


def _claim_lines(text: Text, claim: Replayed, symbols: Sequence[Symbol]) -> Iterator[Line]:
    note = "  (nothing to replay)" * (claim.verdict in OPEN)
    yield Line(f"    {claim.name}  {claim.verdict}{note}  {text(claim.problem.claim)}", claim.verdict)
    for premise in sorted(claim.premises, key=lambda premise: (premise.name, premise.statement.key)):
        said = quantified_text(text, premise, symbols, under_hypotheses=False)
        yield Line(
            f"        premise ({premise.kind}) {premise.name}: {said}" + f" [{premise.source}]" * bool(premise.source)
        )
    if claim.witness:
        yield from (Line(f"        {line}") for line in witness_lines(text, Witness(claim.witness)))
    elif claim.verdict == Verdict.ILL_POSED:
        yield Line("        no point meets the hypotheses, or a term has no value")


def _group(claims: Sequence[Replayed]) -> Iterator[Line]:
    hypotheses, network = claims[0].problem.hypotheses, claims[0].problem.network
    terms: list[Term] = [*hypotheses, *(claim.problem.claim for claim in claims)]
    if network is not None:
        terms += (
            network.layout.tokens,
            network.layout.dimension,
            *(content.body for content in network.start.values()),
        )
        terms += weight_terms(network.parts)
    symbols = list(filter(_is_declared, free_symbols(*terms)))
    provided = {symbol for claim in claims for premise in claim.premises for symbol in premise.exists}
    text = Text(*map(any_use, symbols), *(claim.problem.claim for claim in claims))
    text.names.meet(*terms)
    defined_things(text.names, *terms)
    stated = [line for claim in claims for line in _claim_lines(text, claim, symbols)]
    parts = {
        "Tokens": list(layout_lines(text, network.layout, network.start)) if network else [],
        "Network": list(_network_lines(text, network)) if network else [],
        "Hypotheses": list(map(text, hypotheses)),
    }
    opening = {
        "For all": parameter_lines(text, (symbol for symbol in symbols if symbol not in provided)),
        "For some, as a premise provides": parameter_lines(text, (symbol for symbol in symbols if symbol in provided)),
        "Where": definition_lines(text, *terms),
    }
    for title, lines in (opening | parts).items():
        yield from (Line(f"  {title}"), *(Line(f"    {line}") for line in lines)) if lines else ()
    yield from (Line("  Claims"), *stated)
